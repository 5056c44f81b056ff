"""The Fit view's fourth column, and the commands that open it."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QScrollArea

from ransac_explorer.gui.fit.view import FitView
from ransac_explorer.gui.panels.widgets import Button, column, holder
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.tuning.map_card import MapCard
from ransac_explorer.gui.tuning.pins import PinsCard
from ransac_explorer.gui.tuning.seeds import SeedsCard
from ransac_explorer.gui.window import Window
from ransac_explorer.study.seeds import SEEDS

_LEAST_WIDTH, _USUAL_SHARE = 290, 0.27
_ROOM_FOR_BOTH = 1640


class TunePanel(QScrollArea):
    """In a narrow window it takes the place of the small plots."""

    def __init__(self, window: Window) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._window = window
        self.view: FitView = window.view_named("Fit")
        self.map, self.pins, self.seeds = MapCard(self.view), PinsCard(self.view), SeedsCard(self.view)
        layout = column(self.map, self.pins, self.seeds, None)
        layout.setStretch(0, 1)
        self.setWidget(holder(layout))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.button = Button(
            "Tune", "map", "A map of the settings, pinned fits and other seeds (Ctrl+M)", "tool"
        )
        self.button.setCheckable(True)
        self.view.options.layout().addWidget(self.button)
        self.view.fit_toolbar()
        self.view.parts |= {"tune": self.button}
        self._columns = self.view.splitters["columns"]
        self._columns.addWidget(self)
        self._columns.setStretchFactor(self._columns.indexOf(self), 1)
        self._displaced = False
        self.hide()
        self._toggle = window.add_action("Tune", "&Map, pins and seeds", self._show_or_hide, "Ctrl+M")
        self._toggle.setCheckable(True)
        window.add_action("Tune", "&Pin this fit", self._opening(self.pins.pin), "Ctrl+P")
        window.add_action("Tune", f"Try {SEEDS} &seeds", self._opening(self.seeds.start), "Ctrl+R")
        self.button.toggled.connect(self._opened_or_closed)
        self.verticalScrollBar().rangeChanged.connect(self._reveal_seeds)
        self.view.installEventFilter(self)
        themes.changed.connect(self.arrange)
        window.closed.connect(self._forget_widths)

    def display(self) -> dict[str, Any] | None:
        """What a lesson keeps of the panel; None while it is closed."""
        return self.map.display() if self.button.isChecked() else None

    def set_display(self, display: dict[str, Any] | None) -> None:
        self.pins.clear()
        self.seeds.clear()
        self.button.setChecked(False)
        if display is not None:
            self.map.set_display(display)
            self.button.setChecked(True)

    def arrange(self) -> None:
        """Call this after the view's parts have been shown or hidden."""
        scale, small_plots = themes.current.scale, self.view.parts["plots"]
        self.setMinimumWidth(round(_LEAST_WIDTH * scale))
        if self.button.isChecked() and self.view.width() < _ROOM_FOR_BOTH * scale:
            self._displaced |= not small_plots.isHidden()
            small_plots.hide()
        elif self._displaced:
            self._displaced = False
            self.view.show_only(self.view.shown_parts)
            self._share_width()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and watched is self.view:
            self.arrange()
        return super().eventFilter(watched, event)

    def _reveal_seeds(self, top: int, bottom: int) -> None:
        if self.seeds.spread is not None:
            self.verticalScrollBar().setValue(bottom)

    def _forget_widths(self) -> None:
        """The next window opens without the panel, so widths that made room for it would not suit."""
        if self.button.isChecked():
            self._window.preferences.remove(f"{self.view.name}/columns")

    def _show_or_hide(self) -> None:
        self.button.setChecked(self._window.view is not self.view or not self.button.isChecked())
        self._toggle.setChecked(self.button.isChecked())
        self._window.show_view("Fit")

    def _opening(self, command: Callable[[], None]) -> Callable[[], None]:
        def run() -> None:
            self._window.show_view("Fit")
            self.button.setChecked(True)
            command()

        return run

    def _opened_or_closed(self, is_open: bool) -> None:
        self._toggle.setChecked(is_open)
        self.setVisible(is_open)
        self.arrange()
        self._share_width()

    def _share_width(self) -> None:
        is_open, width = self.button.isChecked(), self.view.width()
        sidebar = 0 if self.view.sidebar.isHidden() else self.view.sidebar.minimumWidth()
        own = max(self.minimumWidth(), round(_USUAL_SHARE * width)) if is_open else 0
        # Small plots that a lesson hides keep their width, since the next lesson may show them.
        yielded = is_open and self.view.parts["plots"].isHidden()
        small = 0 if yielded else round((0.19 if is_open else 0.26) * width)
        self._columns.setSizes([sidebar, width - sidebar - small - own, small, own])
