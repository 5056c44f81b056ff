"""The status bar: the current view's summary, and whatever is running."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from ransac_explorer.gui.compiling import is_compiling
from ransac_explorer.gui.panels.widgets import Button, OneLine, label
from ransac_explorer.gui.runner import Runner
from ransac_explorer.gui.theme import themes

_QUIET_SECONDS = 0.25  # shorter jobs would only flicker
_POLL_MILLISECONDS = 100


class StatusBar(QStatusBar):
    def __init__(self, runner: Runner) -> None:
        super().__init__(sizeGripEnabled=False)
        self._runner = runner
        self.summary, self.activity = OneLine(), label(kind="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setMaximumWidth(110)
        self.stopper = Button("Stop (Esc)", kind="link")
        self.setContentsMargins(8, 0, 6, 0)
        self.addWidget(self.summary, 1)
        for widget in (self.activity, self.bar, self.stopper):
            self.addPermanentWidget(widget)
        self._poll = QTimer(self, interval=_POLL_MILLISECONDS)
        self._poll.timeout.connect(self._show_activity)
        runner.jobs_changed.connect(self._watch)
        self.messageChanged.connect(self._make_room)
        themes.changed.connect(self._rescale)
        self._rescale()
        self._show_activity()

    def _rescale(self) -> None:
        self.setMinimumHeight(round(14 * themes.current.scale) + 8)  # the stop button's, shown or not

    def _make_room(self, message: str) -> None:
        self.summary.setVisible(not message)

    def _watch(self) -> None:
        if self.bar.isVisible():
            self._show_activity()
        if not self._poll.isActive():
            self._poll.start()

    def _show_activity(self) -> None:
        begun = time.perf_counter() - _QUIET_SECONDS
        jobs = [job for job in self._runner.jobs if job.label and not job.stopped and job.started < begun]
        for widget in (self.activity, self.bar, self.stopper):
            widget.setVisible(bool(jobs))
        if jobs:
            self.activity.setText("Compiling (first run only)…" if is_compiling() else f"{jobs[-1].label}…")
            self.bar.setRange(0, 0 if jobs[-1].share is None else 1000)
            self.bar.setValue(round(1000 * (jobs[-1].share or 0)))
        if not self._runner.jobs:
            self._poll.stop()
