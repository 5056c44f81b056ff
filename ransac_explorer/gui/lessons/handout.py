"""Exporting a lecture as a web page. A hidden window goes through each lesson, and its plots are captured."""

import io
import queue
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QLayout

from ransac_explorer.core.atomic import PathLike, check_destination, write_text
from ransac_explorer.core.run import Run
from ransac_explorer.gui.exporting.figures import Panel, render
from ransac_explorer.gui.fit.view import RESULTS, FitView
from ransac_explorer.gui.lessons.staging import show_change, teaching_of
from ransac_explorer.gui.study.observed import ObservedBreakdown
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.tuning.map_card import MapCard
from ransac_explorer.gui.window import Window
from ransac_explorer.gui.workspace import Workspace
from ransac_explorer.lessons.changes import Change
from ransac_explorer.lessons.handout import Illustration, Snapshot, handout_html
from ransac_explorer.lessons.lecture import Lecture
from ransac_explorer.lessons.lesson import Lesson

_WIDTH, _HEIGHT, _LOW = 760, 400, 230
_DPI = 144
_POLL_MILLISECONDS = 4


@dataclass(frozen=True, eq=False)
class _Taken:
    """A snapshot before its pictures are rendered, which is work for another thread."""

    lesson: int
    page: int
    caption: str
    panels: list[Panel]
    tables: Any


class HandoutExport(QObject):
    """Starts at once, as a job of `window`. `sources` are more files that it must not replace."""

    ended = Signal()

    def __init__(self, window: Window, lecture: Lecture, path: PathLike, *sources: PathLike | None) -> None:
        super().__init__(window)
        self._lecture, self._path, self._sources = lecture, path, (*sources, *lecture.sources)
        self._hidden = Window(window.hints, window.build_view)
        self._hidden.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self._hidden.layout().setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)  # type: ignore[union-attr]
        fit_view = self._hidden.show_view("Fit")
        self._map = MapCard(fit_view)
        fit_view.plot_row.addWidget(self._map)
        self._map.hide()
        self._observed = ObservedBreakdown(fit_view)
        self._hidden.resize(QSize(1280, 720) * themes.current.scale)
        self._hidden.show()
        self._taken = queue.SimpleQueue[_Taken | Exception | None]()
        self._capturing, self._was_idle = self._capture(), False
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._go_on)
        self.job = window.runner.start(
            self._write, lambda _: window.say(f"Wrote {path}"), ended=self._end, label="Making the web page"
        )
        window.closed.connect(self._end)
        self._timer.start()

    def _go_on(self) -> None:
        """One job's end may start the next from the event loop, so idleness must be seen twice."""
        was_idle = self._was_idle
        self._was_idle = is_idle = not self._hidden.runner.busy
        if was_idle and is_idle:
            self._was_idle = False
            try:
                next(self._capturing, None)
            except Exception as error:  # the job reports it
                self._taken.put(error)

    def _capture(self) -> Iterator[None]:
        """Yields whenever the hidden window has work to finish."""
        lessons = self._lecture.lessons
        for place, lesson in enumerate(lessons):
            view = self._open(lesson)
            for number, page in enumerate(lesson.pages):
                if page.change is None or (number and page.change == Change()):  # no new picture
                    continue
                show_change(view, lesson, page.change)
                yield
                self._observed.measure()
                while self._hidden.runner.busy:  # until it has no more reruns to start
                    yield
                    self._observed.measure()
                self._take(place, number, view)
                timeline = view.timeline
                if number == 0 and lesson.script.walked and timeline.place is not None:
                    for step in _highlights(view):
                        timeline.go(step)
                        yield
                        self._take(place, number, view)
            self.job.share = (place + 1) / len(lessons)
        self._taken.put(None)

    def _open(self, lesson: Lesson) -> Workspace:
        view = self._hidden.show_view(lesson.view_name)
        view.document.open(lesson.project.state, lesson.project.settle)
        view.teach(teaching_of(lesson))
        view.show_only(lesson.script.show)
        self._map.setVisible(lesson.script.tuning is not None)
        self._map.set_display(lesson.script.tuning or {})
        return view

    def _take(self, lesson: int, page: int, view: Workspace) -> None:
        answer = view.document.answer
        if self._hidden.report or answer is None:
            raise RuntimeError(self._hidden.report)
        plots = [plot for plot in view.plots().values() if plot.isVisible()]
        panels = [Panel.of(plot, *size) for plot, size in zip(plots, _sizes(view, plots), strict=True)]
        tables = _tables(view) if isinstance(view, FitView) and answer.result is not None else []
        caption = view.timeline.caption.text() if view.timeline.place is not None else ""
        self._taken.put(_Taken(lesson, page, answer.error or caption, panels, tables))

    def _write(self, run: Run) -> None:
        check_destination(self._path, *self._sources)
        snapshots: list[list[Snapshot]] = [[] for _ in self._lecture.lessons]
        while True:
            run.check()
            with suppress(queue.Empty):
                if (taken := self._taken.get(timeout=0.02)) is None:
                    break
                if isinstance(taken, Exception):
                    raise taken
                pictures = [
                    Illustration(panel.title, _png(panel), 0.99 * panel.width / _WIDTH)
                    for panel in taken.panels
                ]
                snapshots[taken.lesson].append(Snapshot(taken.page, taken.caption, pictures, taken.tables))
        write_text(self._path, handout_html(self._lecture, snapshots), *self._sources)

    def _end(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._hidden.hide()
            self.ended.emit()
            if self._hidden.runner.close(patience=2):
                # Otherwise a thread is still compiling, and must not outlive its runner.
                self._hidden.deleteLater()
                self.deleteLater()


def _tables(view: FitView) -> list[Any]:
    sheet = view.document.result.sheet if view.tab == RESULTS or view.coefficients.isVisible() else None
    return [] if sheet is None else list(sheet.tables())[: None if view.tab == RESULTS else 1]


def _highlights(view: Workspace) -> list[int]:
    """What a reader would miss of the timeline: the rest of the opening trial, and each stage's end."""
    timeline = view.timeline
    stage, first = timeline.stage_of(timeline.step)
    parts = range(timeline.step + 1, timeline.step + stage.parts - (timeline.step - first) % stage.parts)
    steps = {*parts, first + stage.steps - 1, timeline.n_steps - 1}
    return sorted(step for step in steps if step > timeline.step)


def _sizes(view: Workspace, plots: list[Any]) -> list[tuple[int, int]]:
    """Each plot gets about the share of the width that it has in the window, and low ones stay low."""
    if len(plots) == 1:
        return [(_WIDTH, _HEIGHT)]
    if len(plots) == 2:
        share = plots[0].width() / (plots[0].width() + plots[1].width())
        left = round(_WIDTH * min(share, 0.6))
        return [(left, _HEIGHT), (_WIDTH - left, _HEIGHT)]
    return [
        (_WIDTH, _HEIGHT if plot in view.large else _LOW)
        if plot.width() > view.width() / 3
        else (_WIDTH // 2, _LOW)
        for plot in plots
    ]


def _png(panel: Panel) -> bytes:
    """With a palette, which makes it a third of the size."""
    from PIL import Image

    output = io.BytesIO()
    with Image.open(io.BytesIO(render([panel], "png", _DPI))) as image:
        image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
            output, "PNG"
        )
    return output.getvalue()
