"""Turning the large plots while they show a picture in three dimensions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from ransac_explorer.gui.plots.picture import Picture
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.plots.solid import Camera, Turn, seen_by

MOST_TURNED = 250_000  # points that are drawn during a turn; so many already cover the plot
_KEYS, _KEY_ANGLE = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}, 0.1


class Turning(QObject):
    """`ended` asks for the whole picture, where only some of its points were drawn."""

    ended = Signal()

    def __init__(self, view: QWidget, plots: Sequence[Plot]) -> None:
        super().__init__(view)
        self.camera, self._plots = Camera(), plots
        # Moves that arrive during one painting make one turn.
        self._due = QTimer(self, singleShot=True, interval=0)
        self._due.timeout.connect(self._show)
        for plot in plots:
            plot.last_tool = Turn(self.turn, self.ended.emit)
        for key, (right, down) in _KEYS.items():
            step = partial(self._step, right * _KEY_ANGLE, down * _KEY_ANGLE)
            QShortcut(QKeySequence(f"Alt+{key}"), view, step, context=Qt.ShortcutContext.WindowShortcut)

    def turn(self, right: float, down: float) -> None:
        self.camera = self.camera.turned(right, down)
        self._due.start()

    def up_to_date(self, picture: Picture) -> Picture:
        """A picture may have been made before the latest turn."""
        is_stale = picture.solid is not None and picture.solid.camera != self.camera
        return seen_by(self.camera, picture, MOST_TURNED) if is_stale else picture

    def display(self) -> list[float]:
        return [self.camera.azimuth, self.camera.elevation]

    def set_display(self, angles: Any) -> None:
        """Anything but two angles gives the usual view."""
        is_pair = isinstance(angles, list | tuple) and len(angles) == 2
        sound = is_pair and all(isinstance(angle, int | float) and abs(angle) < 7 for angle in angles)
        self.camera = Camera(*angles) if sound else Camera()

    def _step(self, right: float, down: float) -> None:
        if self._plots[0].picture.solid is not None:
            self.turn(right, down)
            self.ended.emit()

    def _show(self) -> None:
        for plot in self._plots:
            if not plot.isHidden() and (picture := self.up_to_date(plot.picture)) is not plot.picture:
                plot.show_picture(picture)
