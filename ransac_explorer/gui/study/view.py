"""The Study view: which method, up to how many outliers?"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QProgressBar, QPushButton, QScrollArea, QSizePolicy, QSplitter

from ransac_explorer.core.parameters import in_form_words
from ransac_explorer.core.settings import Settings
from ransac_explorer.gui.panels.notice import Notice
from ransac_explorer.gui.panels.widgets import card, column, holder, label, row, tip
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.study.live import LiveStudy, Snapshot
from ransac_explorer.gui.study.pictures import picture_of
from ransac_explorer.gui.study.plan_panel import OWN, PlanPanel
from ransac_explorer.gui.study.tables import Tables
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.view import View
from ransac_explorer.gui.window import Window
from ransac_explorer.state.state import State
from ransac_explorer.study.charts import Chart
from ransac_explorer.study.report import failure_lines

_SIDEBAR, _GAP = 272, 6
_CHART_WIDTHS = (660, 330)


class StudyView(View):
    """It runs while it is on show, and pauses behind another view so as not to slow that one."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        self.main_window = window
        self.live = LiveStudy(window.runner, "Studying", self)
        self.panel, self.tables, self.notice = PlanPanel(), Tables(), Notice()
        self.large, self.small = Plot(), [Plot(header_lines=1) for _ in range(3)]
        self.about, self.count = label(kind="muted", wrap=True), label(kind="muted")
        self.message = label(wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setMargin(120)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.bar = QProgressBar(textVisible=False)
        self.stopper = QPushButton("Stop")
        self.stopper.setToolTip(tip("Finished runs are kept, and are not run again."))
        self.saver = QPushButton("Save…")
        self.saver.setToolTip(tip("Write results.csv, the figures and a report to a folder."))
        self._state: State | None = None  # the Fit view's, as of the study on show
        self._drawn: Snapshot | None = None
        self._names: list[str] = []  # of the charts, in the order of the plots
        self._paused = False
        self._offers_stop = True  # what the button says, which lags a little behind a stop
        self._arrange()
        self.panel.changed.connect(self._start)
        self.live.changed.connect(self._show)
        self.stopper.clicked.connect(self._stop_or_resume)
        self.saver.clicked.connect(self._choose_folder)
        self._fit_document().changed.connect(self._follow_fit_view)
        for place, plot in enumerate(self.small, 1):
            plot.setToolTip(tip("Click to show this chart large."))
            plot.clicked.connect(partial(self._enlarge, place))

    def plots(self) -> dict[str, Plot]:
        return dict(sorted(super().plots().items(), key=lambda entry: entry[1] is not self.large))

    def save(self, folder: Path) -> None:
        from ransac_explorer.gui.study.saving import save_study

        if self.live.snapshot is not None:
            save_study(self.main_window, self.live.snapshot, folder)

    def showEvent(self, event: Any) -> None:
        if self._state is None or self._is_outdated():
            self._start()
        elif self._paused:
            self.live.resume()
        self._paused = False
        if not event.spontaneous():
            self.setFocus()

    def hideEvent(self, event: Any) -> None:
        if not event.spontaneous():  # a minimised window goes on
            self._paused = self.live.running
            self.live.stop()

    def _arrange(self) -> None:
        progress = card(self.bar, row(self.count, None, self.stopper, self.saver), spacing=7)
        self._sidebar = QScrollArea(widgetResizable=True)
        self._sidebar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._sidebar.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._about = card(self.about, title="How it is scored")
        self._sidebar.setWidget(holder(column(self.panel, progress, self._about, None, spacing=_GAP)))
        stage = card(self.large, self.message, self.notice, margin=7)
        stage.layout().setStretch(0, 1)  # type: ignore[union-attr]
        self._cards = [card(plot, margin=3) for plot in self.small]
        for frame in self._cards:
            frame.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self._side = holder(column(*self._cards, spacing=_GAP))
        self._table_card = card(self.tables, margin=7)
        charts, page, columns = QSplitter(), QSplitter(Qt.Orientation.Vertical), QSplitter()
        for splitter, widgets, sizes, stretches in (
            (charts, (stage, self._side), _CHART_WIDTHS, (2, 1)),
            (page, (charts, self._table_card), (480, 180), (3, 1)),
            (columns, (self._sidebar, page), (_SIDEBAR, 1280 - _SIDEBAR - 3 * _GAP), (0, 1)),
        ):
            splitter.setHandleWidth(_GAP)
            splitter.setChildrenCollapsible(False)
            for place, widget in enumerate(widgets):
                splitter.addWidget(widget)
                splitter.setStretchFactor(place, stretches[place])
            splitter.setSizes(sizes)
        self.splitters = {"charts": charts, "page": page, "columns": columns}
        self.parts = {"sidebar": self._sidebar, "plots": self._side, "table": self._table_card}
        layout = row(columns)
        layout.setContentsMargins(_GAP, 0, _GAP, 0)
        self.setLayout(layout)
        themes.changed.connect(self._rescale)
        self._rescale()

    def _rescale(self) -> None:
        self._sidebar.setMinimumWidth(round(_SIDEBAR * themes.current.scale))
        self._sidebar.setMaximumWidth(round(1.6 * _SIDEBAR * themes.current.scale))

    def _fit_document(self) -> Any:
        return self.main_window.view_named("Fit").document

    def _is_outdated(self) -> bool:
        return self.panel.study.value == OWN and self._state is not self._fit_document().state

    def _follow_fit_view(self) -> None:
        if self.isVisible() and self._is_outdated():
            self._start()

    def _start(self) -> None:
        self._state = self._fit_document().state
        self.live.open(self.panel.maker(self._state))

    def _stop_or_resume(self) -> None:
        if self._offers_stop:
            self.live.stop()
        else:
            self.live.resume()

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "A folder for the study's results"):
            self.save(Path(folder))

    def _enlarge(self, place: int, *_: float) -> None:
        if self._drawn is not None:
            self._names[0], self._names[place] = self._names[place], self._names[0]
            self._draw(self._drawn.charts)

    def _show(self) -> None:
        snapshot, running = self.live.snapshot, self.live.running
        done, total = (0, 0) if snapshot is None else (snapshot.done, snapshot.total)
        self.bar.setRange(0, total or 1)
        self.bar.setValue(done)
        self.count.setText(f"{done:,} of {total:,} runs" if total else "")
        self._offers_stop = running
        self.stopper.setText("Stop" if running else "Resume")
        self.stopper.setVisible(running or done < total)
        self.saver.setEnabled(done > 0)
        if snapshot is None:
            self._show_nothing(in_form_words(self.live.error, Settings) or "Preparing the study…")
            return
        failed = len(snapshot.results.failures)
        stage = "finished" if snapshot.complete else "running" if running else "stopped"
        parts = [snapshot.study.title, f"{done:,} of {total:,} runs"]
        if failed:
            parts.append(f"{failed:,} failed")
        self.set_status(" · ".join([*parts, stage]))
        if snapshot is self._drawn:
            return
        if self._drawn is None or snapshot.study is not self._drawn.study:
            self.panel.show_study(snapshot.study)
            self.about.setText(snapshot.study.about)
        if set(self._names) != set(snapshot.charts):
            if (len(self._names) == 2) != (len(snapshot.charts) == 2):  # a pair shares the width
                self.splitters["charts"].setSizes([550, 440] if len(snapshot.charts) == 2 else _CHART_WIDTHS)
            self._names = list(snapshot.charts)
        self._drawn = snapshot
        self.notice.tell([in_form_words(line, Settings) for line in failure_lines(snapshot.results)])
        self.tables.show_tables(snapshot.tables)
        for part in (self._about, self._table_card, self.large):
            part.show()
        self.message.hide()
        self._draw(snapshot.charts)

    def _show_nothing(self, message: str) -> None:
        self._drawn = None
        self.set_status("")
        self.notice.clear()
        for part in (self._about, self._table_card, self._side, self.large):
            part.hide()
        self.message.setText(message)
        self.message.show()

    def _draw(self, charts: dict[str, Chart]) -> None:
        main, *others = (charts[name] for name in self._names)
        self.large.show_picture(picture_of(main))
        explained = {(series.label, series.tone) for series in main.series}
        self._side.setVisible(bool(others))
        for place, (plot, frame) in enumerate(zip(self.small, self._cards, strict=True)):
            frame.setVisible(place < len(others))
            if place < len(others):
                # The large chart's legend serves for the small ones.
                series = [
                    replace(one, label="") if (one.label, one.tone) in explained else one
                    for one in others[place].series
                ]
                plot.show_picture(picture_of(replace(others[place], series=series, caption="")))
