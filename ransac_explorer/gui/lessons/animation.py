"""Exporting the timeline as an animated GIF.

The GUI thread takes one picture of a step at a time, and a worker thread does all the rest.
"""

import io
import queue
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QRect, Qt, QTimer
from PySide6.QtGui import QImage

from ransac_explorer.core.atomic import check_destination, write_bytes
from ransac_explorer.core.run import Run
from ransac_explorer.formats.project import source_path
from ransac_explorer.gui.exporting.dialogs import ask_destination
from ransac_explorer.gui.panels.timeline import Stage
from ransac_explorer.gui.runner import Job
from ransac_explorer.gui.window import Window
from ransac_explorer.gui.workspace import Workspace

WIDEST = 1280
_IN_FULL, _SAMPLED = 6, 20  # steps of a long stage: the first few are all filmed, then a sample of the rest
_MOST_SLOW = 6  # steps filmed of a slow stage
# How long a picture stays, in milliseconds: one of the first steps, a sampled one, a slow one, and the last.
_READ, _GLIMPSE, _LINGER, _REST = 700, 160, 1100, 2600
_PALETTE_PICTURES = 6
_POLL_MILLISECONDS = 4
_MOST_WAITING = 4


def storyboard(stages: Sequence[Stage]) -> list[tuple[int, int]]:
    """The steps to film, each with how long it stays. A long stage begins slowly and gathers pace."""
    shots, first = [], 0
    for stage in stages:
        if stage.slow:
            steps = np.linspace(0, stage.steps - 1, min(stage.steps, _MOST_SLOW)).round()
        else:
            opening = min(stage.steps, _IN_FULL)
            steps = np.r_[np.arange(opening), np.geomspace(opening, stage.steps, _SAMPLED + 1).round() - 1]
        for step in np.unique(steps).astype(int).tolist():
            shots.append((first + step, _LINGER if stage.slow else _READ if step < _IN_FULL else _GLIMPSE))
        first += stage.steps
    return [*shots[:-1], (first - 1, _REST)]


def encode_gif(samples: Sequence[QImage], pictures: Iterator[QImage], milliseconds: list[int]) -> bytes:
    """One palette, chosen from `samples`, serves every picture, so that only what changes is stored."""
    from PIL import Image

    size = samples[0].size()
    size = size.scaled(min(size.width(), WIDEST), size.height(), Qt.AspectRatioMode.KeepAspectRatio)

    def colours_of(picture: QImage) -> np.ndarray:
        scaled = picture.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
        packed = scaled.convertToFormat(QImage.Format.Format_RGB32)
        return np.frombuffer(packed.constBits(), np.uint32).reshape(size.height(), -1) & 0xFFFFFF

    palette = _palette(np.concatenate([colours_of(sample).ravel() for sample in samples]))
    # Pillow's own look-up drops each channel's low bits, which would tint the white behind a plot.
    nearest = np.full(1 << 24, len(palette), np.uint8)

    def frame_of(picture: QImage) -> Image.Image:
        colours = colours_of(picture)
        new = np.unique(colours[nearest[colours] == len(palette)])
        nearest[new] = ((palette**2).sum(axis=1) - 2 * _channels(new) @ palette.T).argmin(axis=1)
        frame = Image.fromarray(nearest[colours])
        frame.putpalette(palette.astype(np.uint8).tobytes())
        return frame

    frames, output = map(frame_of, pictures), io.BytesIO()
    next(frames).save(output, "GIF", save_all=True, append_images=frames, duration=milliseconds, loop=0)
    return output.getvalue()


def _channels(colours: np.ndarray) -> np.ndarray:
    return (colours[:, None] >> np.array([16, 8, 0], np.uint32) & 0xFF).astype(np.int32)


def _palette(pixels: np.ndarray) -> np.ndarray:
    """The commonest colours exactly, and a spread of the rest. One entry is left for "unchanged"."""
    from PIL import Image

    colours, counts = np.unique(pixels, return_counts=True)
    common = _channels(colours[np.argsort(-counts)[:48]])
    spread = Image.fromarray(_channels(colours).astype(np.uint8)[None]).quantize(200).getpalette()
    return np.unique(np.vstack([common, np.reshape(spread or [], (-1, 3))]), axis=0).astype(np.int32)


class Animation(QObject):
    """Films the current view by stepping its real timeline, which it then puts back."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._film: _Film | None = None
        self.action = window.add_action("Lessons", "Export the timeline as a &GIF…", self._ask)
        window.view_changed.connect(lambda: self.action.setEnabled(isinstance(window.view, Workspace)))

    def export(self, path: Path) -> None:
        if (view := self._filmable()) is not None:
            self._film = _Film(view, path)

    def _ask(self) -> None:
        if self._filmable() and (path := ask_destination(self._window, "Export a GIF", ("gif",), "timeline")):
            self.export(path)

    def _filmable(self) -> Workspace | None:
        view = self._window.view
        if self._film is not None and self._film.job.running:
            self._window.say("A GIF is being made already.")
        elif isinstance(view, Workspace) and view.document.result is not None and view.timeline.n_steps > 1:
            return view
        else:
            self._window.complain("There is no finished fit with steps to film.")
        return None


class _Film(QObject):
    def __init__(self, view: Workspace, path: Path) -> None:
        super().__init__(view)
        self._view, self._state, self._place = view, view.document.state, view.timeline.place
        steps, self._milliseconds = map(list, zip(*storyboard(view.timeline.track.stages), strict=True))
        # The palette is needed first, so a few steps from all along the timeline are taken ahead.
        self._to_take = [*steps[:: -max(1, len(steps) // _PALETTE_PICTURES)], *steps[-4:], *steps]
        self._total, self._taken = len(self._to_take), queue.SimpleQueue[QImage]()
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._take_one)
        window = view.main_window
        self.job: Job = window.runner.start(
            lambda run: self._write(path, run),
            lambda _: window.say(f"Wrote {path}"),
            ended=self._ended,
            label="Making the GIF",
        )
        window.closed.connect(self._timer.stop)
        self._timer.start()

    def _write(self, path: Path, run: Run) -> None:
        def pictures() -> Iterator[QImage]:
            left = self._total
            while left:
                run.check()
                with suppress(queue.Empty):
                    yield self._taken.get(timeout=0.02)
                    left -= 1

        source, stream = source_path(self._state), pictures()
        check_destination(path, source)
        samples = [next(stream) for _ in range(self._total - len(self._milliseconds))]
        content = encode_gif(samples, stream, self._milliseconds)
        run.check()
        write_bytes(path, content, source)

    def _take_one(self) -> None:
        view, window = self._view, self._view.main_window
        if view.document.state is not self._state or not view.isVisible():
            self.job.stop()
            self._put_back()
            window.complain("No GIF was written, since the fit or the view was changed while it was filmed.")
        elif view.timeline.step != self._to_take[0] or view.timeline.playing:
            view.timeline.go(self._to_take[0])
        # A step's picture is made by a job with no label.
        elif all(job.label for job in window.runner.jobs) and self._taken.qsize() < _MOST_WAITING:
            left = (
                0
                if view.sidebar.isHidden()
                else view.sidebar.mapTo(view, view.sidebar.rect().topRight()).x() + 1
            )
            self._taken.put(view.grab(QRect(left, 0, view.width() - left, view.height())).toImage())
            del self._to_take[0]
            self.job.share = 1 - len(self._to_take) / self._total
            if not self._to_take:
                self._put_back()

    def _put_back(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._view.timeline.set_place(self._place)

    def _ended(self) -> None:
        self._put_back()
        self.deleteLater()
