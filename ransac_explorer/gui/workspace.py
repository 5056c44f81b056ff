"""The layout that Fit and Classify share: settings, a large plot over a timeline, and small plots."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QHideEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QButtonGroup, QMenu, QScrollArea, QSizePolicy, QSplitter, QWidget

from ransac_explorer.gui.compiling import is_compiling
from ransac_explorer.gui.document import Answer, Document
from ransac_explorer.gui.panels.notice import Notice
from ransac_explorer.gui.panels.row_pages import Listing
from ransac_explorer.gui.panels.row_table import RowTable
from ransac_explorer.gui.panels.timeline import Timeline
from ransac_explorer.gui.panels.widgets import Button, card, column, holder, restyle, row, tip
from ransac_explorer.gui.plots.marks import Text
from ransac_explorer.gui.plots.plot import Plot, Tool
from ransac_explorer.gui.plots.row_plot import Lasso, RowPlot
from ransac_explorer.gui.plots.wording import Wording
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.view import View
from ransac_explorer.gui.window import Window

HINTS = {
    "pan": "Click a point to select it. Drag to pan, scroll to zoom, double-click to reset.",
    "drag": "Drag a point, and the fit follows.",
    "spray": "Click to add a point, or drag to spray many.",
    "erase": "Rub out points. The file is never changed.",
    "select": "Draw a loop around rows. Right-click to force them in or out.",
    "trial": "Click points to make a trial of your own.",
    "flip": "Click a point to change its label.",
}
PATIENCE_MILLISECONDS = 150  # a fit that takes longer is shown to be under way
_SIDEBAR, _LESSON_SIDEBAR, _SMALL_PLOTS, _GAP = 272, 310, 330, 6


@dataclass(frozen=True)
class Teaching:
    """What a lesson asks of its view: its words, and the rows that it is about.

    Without `notes`, the fit's own remarks are left out, and `chapter` stands in the status bar.
    """

    wording: Wording
    notes: bool
    chapter: str
    selected: tuple[int, ...]


def row_ids(stored: object) -> tuple[int, ...]:
    """The row ids in a stored display. Anything else is passed over, since the file may be damaged."""
    ids = stored if isinstance(stored, list | tuple) else ()
    return tuple(dict.fromkeys(row for row in ids if isinstance(row, int) and abs(row) < 2**63))


class ToolBar(QWidget):
    """One button for each tool, of which one is active. Keys 1, 2, ... pick them."""

    picked = Signal()

    def __init__(self, tools: Mapping[str, Tool | None]) -> None:
        super().__init__()
        self.tools = dict(tools)
        self.buttons = {name: Button(name.capitalize(), name, kind="tool") for name in tools}
        self._group = QButtonGroup(self)
        for key, (name, button) in enumerate(self.buttons.items(), 1):
            button.setCheckable(True)
            QShortcut(QKeySequence(str(key)), button, button.click)
            self._group.addButton(button)
            self.set_unavailable(name, "")
        self.setLayout(row(*self.buttons.values(), spacing=1))
        self.pick("pan")
        self._group.buttonToggled.connect(self.picked)

    @property
    def current(self) -> str:
        return next(name for name, button in self.buttons.items() if button.isChecked())

    def pick(self, name: str) -> None:
        is_usable = name in self.buttons and self.buttons[name].isEnabled()
        self.buttons[name if is_usable else "pan"].setChecked(True)

    def set_unavailable(self, name: str, reason: str) -> None:
        button = self.buttons[name]
        button.setEnabled(not reason)
        button.setToolTip(tip(reason or f"{HINTS[name]} (Key {list(self.buttons).index(name) + 1})"))
        if reason and button.isChecked():
            self.pick("pan")


def _show_names(buttons: Iterable[Button], named: bool) -> None:
    style = Qt.ToolButtonStyle.ToolButtonTextBesideIcon if named else Qt.ToolButtonStyle.ToolButtonIconOnly
    for button in buttons:
        if button.toolButtonStyle() != style:
            button.setToolButtonStyle(style)
            restyle(button)


class _Centre(QSplitter):
    resized = Signal()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.resized.emit()


class Workspace(View):
    """A view of one document. A subclass makes its panels and plots, then calls `arrange`."""

    drawn = Signal()  # each time the plots get new pictures

    document: Document
    timeline: Timeline

    def __init__(self, window: Window, document: Document) -> None:
        super().__init__()
        self.main_window = window
        self.document, self.timeline, self.notice = document, Timeline(), Notice()
        self.teaching: Teaching | None = None
        self._lesson_opened = 0  # the document's count of openings, when the lesson began
        self._waiting_notice: tuple[Sequence[str], bool, Any] | None = None
        document.setParent(self)
        self.show_all = QAction("All rows, however far", self, checkable=True)
        self._waiting = QTimer(self, interval=PATIENCE_MILLISECONDS)
        self._waiting.timeout.connect(self._check_waiting)
        self._waiting.start()
        document.gesture_ended.connect(self._show_waiting_notice)
        document.changed.connect(self._expect_answer)
        document.answered.connect(self._waiting.start)
        document.stopped.connect(self._stopped)
        document.selection_changed.connect(self._keep_lesson_selection)

    def arrange(
        self,
        panels: Sequence[QWidget],
        large: Sequence[RowPlot],
        small: Mapping[str, QWidget],
        tools: Mapping[str, Tool],
        options: Sequence[QWidget],
        listing: Callable[[Answer], Listing],
    ) -> None:
        """`large` plots stand side by side and get the `tools` (named in `HINTS`; pan and select are added).

        `options` go beside the tools, and the keys of `small` become names of parts.
        """
        self.large = list(large)
        self.toolbar = ToolBar({"pan": None, **tools, "select": tools.get("select") or Lasso()})
        self.table = RowTable(self.document, self.main_window.runner, listing)
        self.table_button = Button("Rows", "table", "Show the table of rows (Ctrl+T)", "tool")
        self.table_button.setCheckable(True)
        self.options = holder(row(*options, self.table_button, spacing=4))
        self.panels = column(*panels, None, spacing=_GAP)
        self.sidebar = QScrollArea(widgetResizable=True)
        self.sidebar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.sidebar.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.sidebar.setWidget(holder(self.panels))
        self.plot_row = row(*large, spacing=0)
        self.plot_column = column(row(self.toolbar, None, self.options), self.plot_row, spacing=3)
        self.plot_column.setStretch(1, 1)
        stage = card(self.plot_column, self.notice, self.timeline, margin=7)
        stage.layout().setStretch(0, 1)  # type: ignore[union-attr]
        stage.setMinimumWidth(360)
        self._table_card = card(self.table, margin=7)
        self._centre = _Centre(Qt.Orientation.Vertical)
        self.small = {name: card(plot, margin=2) for name, plot in small.items()}
        for frame in self.small.values():
            frame.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.small_column = column(*self.small.values(), spacing=_GAP)
        small_plots = holder(self.small_column)
        small_plots.setMinimumWidth(230)
        small_plots, columns = self.side_column(small_plots), QSplitter()
        self.splitters = {"columns": columns, "centre": self._centre}
        layouts = (
            (self._centre, (stage, self._table_card)),
            (columns, (self.sidebar, self._centre, small_plots)),
        )
        for splitter, widgets in layouts:
            splitter.setHandleWidth(_GAP)
            splitter.setChildrenCollapsible(False)
            for widget in widgets:
                splitter.addWidget(widget)
        for place, stretch in enumerate((0, 2, 1)):
            columns.setStretchFactor(place, stretch)
        columns.setSizes([_SIDEBAR, 1280 - _SIDEBAR - _SMALL_PLOTS - 4 * _GAP, _SMALL_PLOTS])
        self._centre.setSizes([440, 220])
        layout = row(columns)
        layout.setContentsMargins(_GAP, 0, _GAP, 0)
        self.setLayout(layout)
        self._table_card.hide()
        self.parts |= {"sidebar": self.sidebar, "plots": small_plots, **self.small, "tools": self.toolbar}
        self.parts |= {f"tools.{name}": button for name, button in self.toolbar.buttons.items()}
        self.parts |= {"options": self.options, "rows": self.table_button, "timeline": self.timeline}
        self._own_tools = {plot: plot.tools for plot in self.findChildren(RowPlot)}
        for plot in self._own_tools:
            plot.menu_builders.append(self._add_row_actions)
        self.table.view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.table.view.addActions(self.main_window.row_actions)
        self.far_rows = Button(kind="link")
        self.far_rows.setParent(large[0])
        self.far_rows.clicked.connect(self.show_all.toggle)
        self.show_all.toggled.connect(self._set_show_all)
        large[0].refreshed.connect(self._offer_far_rows)
        self._offer_far_rows()
        self.table_button.toggled.connect(self._table_card.setVisible)
        self.toolbar.picked.connect(self._hand_out_tools)
        self._hand_out_tools()
        self._centre.resized.connect(self.fit_toolbar)
        themes.changed.connect(self._rescale)
        self._rescale()

    def side_column(self, small_plots: QWidget) -> QWidget:
        """What stands to the right of the large plot."""
        return small_plots

    def teach(self, teaching: Teaching | None) -> None:
        self.teaching, self._lesson_opened = teaching, self.document.opened
        self._rescale()
        self._hand_out_tools()
        self.status_changed.emit()
        self.redraw()

    def status_line(self) -> str:
        return self.teaching.chapter if self.teaching and not self.teaching.notes else self.status

    def redraw(self) -> None:
        raise NotImplementedError

    @property
    def wording(self) -> Wording:
        return self.teaching.wording if self.teaching else Wording()

    @property
    def own_support(self) -> int | None:
        """That of the trial made by hand, if there is one."""
        return None

    def let_go(self) -> bool:
        before = self.document.selection.tolist()
        self.document.select([])
        return self.document.selection.tolist() != before

    def _keep_lesson_selection(self) -> None:
        """A stray click must not take away the rows that a lesson speaks of."""
        if self.teaching and self._lesson_opened == self.document.opened and not len(self.document.selection):
            self.document.select(self.teaching.selected)

    def plots(self) -> dict[str, Plot]:
        return dict(sorted(super().plots().items(), key=lambda entry: entry[1] not in self.large))

    def display(self) -> dict[str, Any]:
        shown = {
            "tool": self.toolbar.current,
            "table": self.table_button.isChecked(),
            "all": self.show_all.isChecked(),
        }
        return {**shown, "place": self.timeline.place, "selection": self.document.selection[:1000].tolist()}

    def set_display(self, display: dict[str, Any]) -> None:
        self.toolbar.pick(display.get("tool", "pan"))
        self.table_button.setChecked(bool(display.get("table")))
        self.show_all.setChecked(bool(display.get("all")))
        self.document.select(row_ids(display.get("selection")))
        self.timeline.set_place(display.get("place"))

    def show_only(self, names: Iterable[str] | None) -> None:
        super().show_only(names)
        self._offer_far_rows()
        self.fit_toolbar()

    def tell(
        self,
        messages: Sequence[str],
        error: bool = False,
        action: tuple[str, Callable[[], None]] | None = None,
    ) -> None:
        """Show notes under the plot. During a drag they wait, or the plot would change size under the
        pointer.
        """
        self._waiting_notice = messages, error, action
        if not self.document.in_gesture:
            self._show_waiting_notice()

    def tell_of(self, answer: Answer, action: tuple[str, Callable[[], None]] | None = None) -> None:
        """Call once an answer is drawn, to show its error or its notes and whether it is provisional."""
        if answer.error:
            self.mark(answer.error if self.document.in_gesture else "")
            self.tell([answer.error], True, ("Undo", self.document.undo) if self.document.can_undo else None)
        elif answer.preview:
            self.mark("provisional" if answer.carried_on else "provisional: fitted to a sample")
        else:
            self.mark("")
            skipped = getattr(answer.rows and answer.rows.sample, "summary", str)()
            notes = getattr(answer.result, "notes", ()) if not self.teaching or self.teaching.notes else ()
            if answer.rows is not None and answer.rows.truth is not None:
                # Whoever generated the outliers needs no telling that there are many.
                notes = [note for note in notes if note.code != "many-flagged"]
            self.tell([text for text in (*notes, skipped) if text], action=action)

    def mark(self, text: str) -> None:
        """A few words in the corner of the large plot."""
        self.large[0].overlay("_mark", [Text(text, corner=True)] if text else [])

    def keep_waiting(self) -> None:
        """Called a few times a second while an answer is slow in coming."""
        if is_compiling():
            self.mark("Compiling the fitting code. Only the first run has to wait for this.")
        elif self.document.answer is None or not self.document.answer.preview:
            self.mark("fitting…")

    def fit_toolbar(self) -> None:
        """Hide the buttons' names until the toolbar fits: obvious tools first, then other tools, then
        options.
        """
        tools = self.toolbar.buttons
        plain = [button for name, button in tools.items() if name in ("pan", "erase")]
        others = [button for button in tools.values() if button not in plain]
        groups = plain, others, self.options.findChildren(Button)
        for compact in range(len(groups) + 1):
            for place, group in enumerate(groups):
                _show_names(group, place >= compact)
            needed = self.toolbar.layout().sizeHint().width() + self.options.layout().sizeHint().width()  # type: ignore[union-attr]
            if needed + 22 <= self._centre.width():
                break

    def _expect_answer(self) -> None:
        if not self._waiting.isActive():
            self._waiting.start()

    def _check_waiting(self) -> None:
        if self.document.fitting:
            if self.document.answer is not None and self.document.answer.state is not self.document.state:
                self.table.mark_outdated()
            self.keep_waiting()
        elif self.document.answer is not None:
            self._waiting.stop()

    def _stopped(self) -> None:
        self.mark("stopped: this picture is out of date")
        self.tell(["Stopped before the fit was done."], action=("Fit again", self._fit_again))

    def _fit_again(self) -> None:
        self.tell([])
        self.document.refit()
        self._expect_answer()

    def _set_show_all(self, show_all: bool) -> None:
        for plot in self._own_tools:
            plot.set_show_all(show_all)

    def _offer_far_rows(self) -> None:
        plot, button = self.large[0], self.far_rows
        offered = plot.has_far_rows and (self.shown_parts is None or "far-rows" in self.shown_parts)
        button.setVisible(offered)
        if offered:
            button.setText("frame the inliers" if plot.show_all else "show far rows")
            button.adjustSize()
            button.move(plot.width() - button.width() - 8, plot.height() - button.height() + 2)

    def _show_waiting_notice(self) -> None:
        if self._waiting_notice is not None:
            if self._waiting_notice[1]:
                self.mark("")
            self.notice.tell(*self._waiting_notice)
            self._waiting_notice = None

    def _hand_out_tools(self) -> None:
        tool = self.toolbar.tools[self.toolbar.current]
        self.large[0].set_hint("" if self.teaching else HINTS[self.toolbar.current])  # a lesson has its task
        for plot, own in self._own_tools.items():
            applies = tool is not None and (plot in self.large or isinstance(tool, Lasso))
            plot.tools = [*own, tool] if tool is not None and applies else own

    def _add_row_actions(self, menu: QMenu) -> None:
        menu.addSeparator()
        menu.addActions(self.main_window.row_actions)

    def _rescale(self) -> None:
        self.sidebar.setMinimumWidth(
            round((_LESSON_SIDEBAR if self.teaching else _SIDEBAR) * themes.current.scale)
        )
        self.sidebar.setMaximumWidth(round(1.6 * _SIDEBAR * themes.current.scale))
        self.fit_toolbar()

    def hideEvent(self, event: QHideEvent) -> None:
        self.timeline.pause()
