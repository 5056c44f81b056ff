"""Background work for every view. Jobs run on QThreadPools; their callbacks run on the GUI thread."""

import ctypes
import gc
import platform
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, QRunnable, Qt, QThreadPool, QTimer, Signal, qVersion

from ransac_explorer import __version__
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run, Stopped, core_count
from ransac_explorer.gui.compiling import is_compiling

Work = Callable[[Run], Any]
Callback = Callable[[Any], None]

_STACK_BYTES = 8 << 20  # macOS gives a thread 512 KB, which OpenBLAS overflows
_MAX_JOBS = 32
_SWITCH_SECONDS = 0.0005  # painting takes the GIL back hundreds of times a frame
_COLLECT_MILLISECONDS = 250
_PAUSE_MILLISECONDS = 80
_PROGRESS_SECONDS, _FEW_STEPS = 0.06, 30
_RELEASE_SECONDS = 5
# glibc gives each thread a heap and keeps what is freed there, so a long session would only ever grow.
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8
_this_thread = threading.local()


class _Task(QRunnable):
    def __init__(self, function: Callable[[], None]) -> None:
        super().__init__()
        self._function = function
        self.handover = threading.Lock()

    def run(self) -> None:
        if not hasattr(_this_thread, "pinned"):
            # Python drops a foreign thread's state after each call into it, but a pybind11 library that
            # was imported here (parts of scipy, contourpy) goes on using that state, and crashes.
            ctypes.pythonapi.PyGILState_Ensure()
            _this_thread.pinned = True
        self._function()
        del self._function
        # PySide gives the task to Qt only as `start` returns, and leaks one that has ended by then.
        with self.handover:
            pass


class PoolExecutor(Executor):
    """A QThreadPool behind the `concurrent.futures` interface that the engine takes."""

    def __init__(self, workers: int) -> None:
        self.pool = QThreadPool()
        self.pool.setMaxThreadCount(workers)
        self.pool.setStackSize(_STACK_BYTES)
        self.pool.setExpiryTimeout(-1)  # a thread that ended would leave its pinned state behind

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()

        def call() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function(*args, **kwargs))
                except BaseException as error:  # one that escaped run() would reach nobody
                    future.set_exception(error)

        task = _Task(call)
        with task.handover:
            self.pool.start(task)
        return future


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
        self._closed = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        # The collector frees objects on whichever thread wakes it, and Qt's must die on this one.
        self._interpreter = gc.isenabled(), sys.getswitchinterval()
        gc.disable()
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._collector = QTimer(self, interval=_COLLECT_MILLISECONDS)
        self._collector.timeout.connect(self._collect_garbage)
        self._modules = 0
        if _glibc is not None:
            _glibc.mallopt(_M_ARENA_MAX, 1)
        self._used, self._release_due = False, time.monotonic() + _RELEASE_SECONDS
        self._collector.start()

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
        self._used = True
        self._leaders.submit(self._perform, job, work, run)
        self.jobs_changed.emit()
        return job

    @property
    def busy(self) -> bool:
        return bool(self.jobs)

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
        if not self._closed:
            self._closed = True
            self._collector.stop()
            sys.setswitchinterval(self._interpreter[1])
        for job in self.jobs:
            job.stop()
        pools = self._leaders.pool, self._executor.pool
        if not all(pool.waitForDone(round(1000 * patience)) for pool in pools):
            return False
        self.jobs.clear()
        gc.unfreeze()
        if self._interpreter[0]:
            gc.enable()
        return True

    def _collect_garbage(self) -> None:
        if self._modules != len(sys.modules) or is_compiling():
            # Imports and compiled code last for good, and searching them would stall the window.
            self._modules = len(sys.modules)
            gc.freeze()
        counts, limits = gc.get_count(), gc.get_threshold()
        if due := [generation for generation in range(3) if counts[generation] > limits[generation]]:
            gc.collect(max(due))
        if _glibc is not None and self._used and not self.jobs and time.monotonic() > self._release_due:
            self._used, self._release_due = False, time.monotonic() + _RELEASE_SECONDS
            self._leaders.submit(_glibc.malloc_trim, 0)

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
