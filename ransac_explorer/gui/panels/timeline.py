"""Play, step and scrub through the stages of any computation."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from ransac_explorer.gui.panels.controls import Slider
from ransac_explorer.gui.panels.widgets import Button, Choice, OneLine, column, row, tip
from ransac_explorer.gui.theme import themes

SPEEDS = (1, 3, 10, 60, 300, 3000)
_FRAME_MILLISECONDS = 8  # twice a frame, so that no step is missed at 60 a second
_SLOW_STEPS_PER_SECOND, _SLOW_STAGE_SECONDS = 2.0, 5.0
_GAP, _END = 5, 7


@dataclass(frozen=True)
class Stage:
    """A run of like steps. Playback lingers on those of a `slow` stage, however fast the rest go.

    Each thing that happens in it, such as a trial, takes `parts` of the steps.
    """

    name: str
    steps: int = 1
    slow: bool = False
    parts: int = 1


def as_place(stored: object) -> tuple[str, int] | None:
    """Anything but a stage's name and a step stands for the last step."""
    match stored:
        case [str(stage), int(step)]:
            return stage, step
    return None


class Track(Slider):
    """A slider on which each stage has room for its name, however few steps it has."""

    def __init__(self) -> None:
        super().__init__()
        self.stages: list[Stage] = []
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setAccessibleName("Timeline")
        themes.changed.connect(self._rescale)
        self._rescale()

    def _rescale(self) -> None:
        self.setStyleSheet(f"min-height: {round(30 * themes.current.scale)}px; min-width: 120px")

    def _stretches(self) -> list[tuple[float, float]]:
        """The left edge and width of each stage."""
        metrics = QFontMetricsF(themes.current.font(0.84))
        room = self.width() - 2 * _END - _GAP * (len(self.stages) - 1)
        least = [metrics.horizontalAdvance(stage.name) + 4 for stage in self.stages]
        shrink, spare = min(1.0, room / max(sum(least), 1)), max(room - sum(least), 0)
        total = sum(stage.steps for stage in self.stages)
        widths = [
            w * shrink + spare * stage.steps / total for w, stage in zip(least, self.stages, strict=True)
        ]
        return list(zip(accumulate((width + _GAP for width in widths), initial=_END), widths, strict=False))

    def value_at(self, left: float) -> int:
        first = 0
        for stage, (start, width) in zip(self.stages, self._stretches(), strict=True):
            if left < start + width + _GAP / 2:
                return first + min(max(int((left - start) / max(width, 1) * stage.steps), 0), stage.steps - 1)
            first += stage.steps
        return self.maximum()

    def place_of(self, step: int) -> float:
        for stage, (start, width) in zip(self.stages, self._stretches(), strict=True):
            if step < stage.steps:
                return start + width * (step + 0.5) / stage.steps
            step -= stage.steps
        return _END

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint(painter)

    def _paint(self, painter: QPainter) -> None:
        theme = themes.current
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        here, level, half = self.place_of(self.value()), 9 * theme.scale, round(2 * theme.scale)
        reached = self.width() if self.value() == self.maximum() else here
        for stage, (start, width) in zip(self.stages, self._stretches(), strict=True):
            painter.setPen(Qt.PenStyle.NoPen)
            for colour, length in (("border", width), ("accent", min(width, reached - start))):
                painter.setBrush(theme.colour(colour))
                painter.drawRoundedRect(QRectF(start, level - half, max(length, 0), 2 * half), half, half)
            painter.setPen(theme.colour("ink" if start <= here <= start + width else "muted"))
            name, font = theme.fitted(stage.name, theme.font(0.84), width + 2)
            painter.setFont(font)
            painter.drawText(QRectF(start - 2, 0, width + 4, self.height()), _UNDERNEATH, name)
        if self.stages:
            radius = min(6 * theme.scale, 9)
            painter.setPen(QPen(theme.colour("accent"), 2))
            painter.setBrush(theme.colour("accent" if self.hasFocus() else "paper"))
            painter.drawEllipse(QPointF(here, level), radius, radius)


_UNDERNEATH = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom


class Timeline(QWidget):
    """Steps count from 0 across all stages. It rests on the last, which should be the result."""

    moved = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.track, self.caption = Track(), OneLine()
        self.buttons = {
            "first": Button(picture="first", hint="First step (Home)"),
            "back": Button(picture="back", hint="One step back (Page Up)"),
            "play": Button(picture="play", hint="Play or pause (Space)"),
            "on": Button(picture="on", hint="One step on (Page Down)"),
            "last": Button(picture="last", hint="The result (End)"),
        }
        self.speed = Choice({speed: f"{speed}/s" for speed in SPEEDS}, "Steps a second", letters=3)
        self.speed.show_value(10)
        self.speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        transport = row(*self.buttons.values(), spacing=0)
        self.setLayout(column(self.caption, row(transport, self.track, self.speed, spacing=4), spacing=2))
        actions = self.first, self.back, self.toggle, self.forward, self.last
        for button, action in zip(self.buttons.values(), actions, strict=True):
            button.clicked.connect(action)
        for name in ("back", "on"):
            self.buttons[name].setAutoRepeat(True)
        self._clock = QTimer(self, interval=_FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._tick)
        self._ticked = 0.0  # the time of the last tick
        self._owed = 0.0  # steps that are due but not yet taken
        self._until: tuple[int, float] | None = None  # where playing is to end, and its steps a second
        self._wanted: tuple[str, int] | None = None
        self.track.valueChanged.connect(self._track_moved)
        self.track.sliderPressed.connect(self.pause)
        self.set_stages([])

    @property
    def step(self) -> int:
        return self.track.value()

    @property
    def n_steps(self) -> int:
        return sum(stage.steps for stage in self.track.stages)

    @property
    def playing(self) -> bool:
        return self._clock.isActive()

    @property
    def place(self) -> tuple[str, int] | None:
        """The stage's name and the step within it; None on the last step. It outlasts a refit."""
        return self._wanted

    def place_of(self, step: int) -> tuple[str, int] | None:
        if step >= self.n_steps - 1:
            return None
        stage, first = self.stage_of(step)
        return stage.name, step - first

    def stage_of(self, step: int) -> tuple[Stage, int]:
        """The stage that holds a step, and its first step."""
        first = 0
        for stage in self.track.stages[:-1]:
            if step < first + stage.steps:
                return stage, first
            first += stage.steps
        return self.track.stages[-1], first

    def step_of(self, place: Sequence | None) -> int:
        """The nearest step to a place; the last for one in no stage."""
        first = 0
        for stage in self.track.stages:
            if place and stage.name == place[0]:
                return first + min(max(place[1], 0), stage.steps - 1)
            first += stage.steps
        return max(first - 1, 0)

    def set_place(self, place: Sequence | None) -> None:
        """Go to a place, now or as soon as there are stages."""
        self.pause()
        self._wanted = as_place(place)
        self.set_stages(self.track.stages)
        self.moved.emit(self.step)

    def set_stages(self, stages: Sequence[Stage]) -> None:
        """Take the stages of a new result, staying at the same place as far as possible. Emits nothing."""
        self.track.stages = [stage for stage in stages if stage.steps > 0]
        self.track.blockSignals(True)
        self.track.setRange(0, max(self.n_steps - 1, 0))
        self.track.setValue(self.step_of(self._wanted))
        self.track.blockSignals(False)
        self.track.update()
        self.setEnabled(self.n_steps > 1)
        if self.n_steps <= 1:
            self.pause()

    def set_caption(self, text: str) -> None:
        self.caption.setText(text)
        self.caption.setToolTip(tip(text))

    def go(self, step: int) -> None:
        self.pause()
        self.track.setValue(step)

    def first(self) -> None:
        self.go(0)

    def last(self) -> None:
        self.go(self.track.maximum())

    def back(self) -> None:
        self.go(self.step - 1)

    def forward(self) -> None:
        self.go(self.step + 1)

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        elif self.n_steps > 1:
            if self.step == self.track.maximum():
                self.first()
            self._ticked, self._owed = time.perf_counter(), 0.0
            self._clock.start()
            self.buttons["play"].set_picture("pause")

    def play_to(self, step: int, seconds: float) -> None:
        """Play as far as a later step, in about this time."""
        self.pause()
        self.toggle()
        self._until = step, max((step - self.step) / seconds, self.speed.value)

    def pause(self) -> None:
        self._until = None
        self._clock.stop()
        self.buttons["play"].set_picture("play")

    def _track_moved(self, step: int) -> None:
        self._wanted = self.place_of(step)
        self.moved.emit(step)

    def _tick(self) -> None:
        name, within = self.place_of(self.step) or ("", 0)
        stage = next((stage for stage in self.track.stages if stage.name == name), None)
        if stage is None or (self._until and self.step >= self._until[0]):
            self.pause()
            return
        now, speed = time.perf_counter(), self._until[1] if self._until else self.speed.value
        if stage.slow:
            speed = min(speed, max(_SLOW_STEPS_PER_SECOND, stage.steps / _SLOW_STAGE_SECONDS))
        self._owed += (now - self._ticked) * speed
        self._ticked = now
        if self._owed >= 1:
            steps = 1 if stage.slow else min(int(self._owed), stage.steps - within)
            self._owed %= 1
            self.track.setValue(self.step + steps)
