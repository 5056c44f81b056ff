"""Background work for every view. Jobs run on QThreadPools; their callbacks run on the GUI thread."""

import atexit
import platform
import queue
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal, qVersion

from ransac_explorer import __version__
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run, Stopped, core_count
from ransac_explorer.gui.interpreter import serving_windows
from ransac_explorer.gui.pool import PoolExecutor

Work = Callable[[Run], Any]
Callback = Callable[[Any], None]

_MAX_JOBS = 32
_PAUSE_MILLISECONDS = 80
_PROGRESS_SECONDS, _FEW_STEPS = 0.06, 30
_EXIT_SECONDS = 60  # enough for a compilation, which cannot be interrupted


@dataclass(eq=False)
class Job:
    """One piece of background work. After `stop`, none of its callbacks is called but `ended`."""

    label: str = ""
    done: Callback | None = None
    failed: Callable[[str], None] | None = None
    progress: Callback | None = None
    ended: Callable[[], None] | None = None
    essential: bool = False
    running: bool = True
    share: float | None = None  # of the work done, if its reports have `done` and `total`
    started: float = field(default_factory=time.perf_counter)
    flag: threading.Event = field(default_factory=threading.Event)

    def stop(self) -> None:
        self.flag.set()

    @property
    def stopped(self) -> bool:
        return self.flag.is_set()


class Runner(QObject):
    """Starts jobs and delivers what they produce. Use it from the GUI thread only."""

    refused = Signal(str)  # bad input, in a job with no `failed` callback
    crashed = Signal(str)  # a report of an unexpected error
    jobs_changed = Signal()
    _posted = Signal()

    def __init__(self, parent: QObject | None = None, workers: int | None = None) -> None:
        super().__init__(parent)
        self.workers = workers or core_count()
        self.jobs: list[Job] = []
        self._executor = PoolExecutor(self.workers)
        # Jobs wait for the executor, so they have threads of their own.
        self._leaders = PoolExecutor(_MAX_JOBS)
        self._mail: queue.SimpleQueue[tuple[Job, str, Any]] = queue.SimpleQueue()
        self._closed = self._ended = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._borrowed = ExitStack()
        self._borrowed.enter_context(serving_windows())
        # A window may also end unclosed: deleted by its host, or still open when Python exits.
        self._borrowed.callback(atexit.unregister, atexit.register(lambda: self._end(_EXIT_SECONDS)))
        self.destroyed.connect(lambda: self._end(0))

    def start(
        self,
        work: Work,
        done: Callback | None = None,
        *,
        failed: Callable[[str], None] | None = None,
        progress: Callback | None = None,
        ended: Callable[[], None] | None = None,
        label: str = "",
        essential: bool = False,
    ) -> Job:
        """Call `work(run)` in the background, then `done` with its value. `work` must touch no widget.

        `failed` gets the message of a `ValueError` or `OSError`, `progress` each value of `run.report`, and
        `ended` is called last, whatever happened. The status bar shows `label` while the job lasts.
        Neither Esc nor closing the window stops an `essential` job.
        """
        job = Job(label, done, failed, progress, ended, essential)
        if self._closed:
            job.running = False
            return job
        run = Run(self._executor, self.workers, job.flag, self._reporter(job))
        self.jobs.append(job)
        self._leaders.submit(self._perform, job, work, run)
        self.jobs_changed.emit()
        return job

    @property
    def busy(self) -> bool:
        return bool(self.jobs)

    def at_the_end(self, undo: Callable[[], None]) -> None:
        """Call `undo` once the runner is closed and its threads have ended."""
        self._borrowed.callback(undo)

    def stop_all(self) -> None:
        """Stop every job that the user can see, which are those with a label."""
        for job in self.jobs:
            if job.label and not job.essential:
                job.stop()
        self.jobs_changed.emit()

    def close(self, patience: float = 0.7) -> bool:
        """Stop everything, and say whether the threads ended in time. Essential jobs are waited for."""
        while any(job.essential for job in self.jobs):
            time.sleep(0.005)
            self._deliver()
        return self._end(patience)

    def _end(self, patience: float) -> bool:
        if self._ended:
            return True
        self._closed = True
        for job in self.jobs:
            job.stop()
        # In this order, since a job may still hand work to the executor.
        if not (self._leaders.finish(patience) and self._executor.finish(patience)):
            QTimer.singleShot(_PAUSE_MILLISECONDS, lambda: self._end(0))
            return False
        self._ended = True
        self.jobs.clear()
        self._borrowed.close()
        return True

    def _perform(self, job: Job, work: Work, run: Run) -> None:
        try:
            run.check()
            self._post(job, "done", work(run))
        except Stopped:
            self._post(job, "stopped", None)
        except (ValueError, OSError) as error:
            self._post(job, "failed", str(error))
        except MemoryError:
            self._post(job, "failed", "There is not enough memory for this. Use fewer rows or trials.")
        except BaseException as error:
            self._post(job, "crashed", error_report(error))

    def _reporter(self, job: Job) -> Callback:
        due = job.started + _PROGRESS_SECONDS

        def report(value: Any) -> None:
            nonlocal due
            # The engine reports every millisecond or so, and each wake-up takes a core from the trials.
            if isinstance(value, Progress) and value.total > _FEW_STEPS:
                if time.perf_counter() < due:
                    return
                due = time.perf_counter() + _PROGRESS_SECONDS
            self._post(job, "progress", value)

        return report

    def _post(self, job: Job, kind: str, value: Any) -> None:
        if not self._closed:
            self._mail.put((job, kind, value))
            self._posted.emit()

    def _deliver(self) -> None:
        # One letter a wake-up, so that painting and input get their turn however fast they come.
        if self._closed or self._mail.empty():
            return
        job, kind, value = self._mail.get()
        if kind == "progress":
            total = getattr(value, "total", None)
            job.share = value.done / total if total and hasattr(value, "done") else None
            if job.progress is not None and not job.stopped:
                job.progress(value)
            return
        job.running = False
        self.jobs.remove(job)
        try:
            if not job.stopped:
                self._conclude(job, kind, value)
        finally:
            if job.ended is not None:
                job.ended()
            self.jobs_changed.emit()

    def _conclude(self, job: Job, kind: str, value: Any) -> None:
        if kind == "done" and job.done is not None:
            job.done(value)
        elif kind == "failed":
            (job.failed or self.refused.emit)(value)
        elif kind == "crashed":
            self.crashed.emit(value)
            if job.failed is not None:
                job.failed("This stopped on an unexpected error. Your work is intact.")


class Lane(QObject):
    """A series of jobs in which only the newest request matters.

    While requests keep coming, the running job may finish, so that a drag never starves the picture.
    Once they pause, an outdated job is stopped for the newest.
    """

    def __init__(self, runner: Runner, parent: QObject | None = None) -> None:
        super().__init__(parent or runner)
        self._runner = runner
        self._job: Job | None = None
        self._waiting: tuple[Work, Callback | None, dict[str, Any]] | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self.hurry)

    def submit(self, work: Work, done: Callback | None = None, **options: Any) -> None:
        """Takes the arguments of `Runner.start`, except `ended`."""
        self._waiting = work, done, options
        if self._job is None:
            self._advance()
        else:
            self._pause.start()

    @property
    def busy(self) -> bool:
        return self._waiting is not None or (self._job is not None and not self._job.stopped)

    def hurry(self) -> None:
        """Stop the running job if a newer request waits."""
        if self._job is not None and self._waiting is not None:
            self._job.stop()

    def stop(self) -> None:
        self._waiting = None
        if self._job is not None:
            self._job.stop()

    def _advance(self) -> None:
        self._job = None
        self._pause.stop()
        if self._waiting is not None:
            (work, done, options), self._waiting = self._waiting, None
            self._job = self._runner.start(work, done, ended=self._advance, **options)


def error_report(error: BaseException) -> str:
    """What a maintainer needs to find an unexpected error."""
    versions = f"RANSAC Explorer {__version__}, Python {platform.python_version()}, Qt {qVersion()}"
    return f"{versions}, {platform.platform()}\n\n{''.join(traceback.format_exception(error))}"
