"""A study that runs in the background and shows its results as they come."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from ransac_explorer.core.run import Run
from ransac_explorer.gui.runner import Job, Runner
from ransac_explorer.study.base import Study
from ransac_explorer.study.charts import Chart, Table
from ransac_explorer.study.results import Key, Measurement, Results
from ransac_explorer.study.running import StudyProgress, run_study

_REMEMBERED_STUDIES = 12
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 0.3  # seconds between snapshots
_DRAWING_SHARE = 0.1  # the most of the time that making them may take


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A study's results at one moment."""

    study: Study
    results: Results
    total: int
    charts: dict[str, Chart]
    tables: list[Table]

    @property
    def done(self) -> int:
        return len(self.results)

    @property
    def complete(self) -> bool:
        return self.done == self.total


class LiveStudy(QObject):
    """Finished runs are kept by the study's identity, so no change of plan runs them again."""

    changed = Signal()  # `snapshot`, `error` or `running`

    def __init__(self, runner: Runner, label: str, parent: QObject) -> None:
        super().__init__(parent)
        self.snapshot: Snapshot | None = None
        self.error = ""
        self._runner, self._label = runner, label
        self._make: Callable[[], Study] | None = None
        self._job: Job | None = None
        self._restart = False
        # Only the one running job touches these two.
        self._finished: dict[str, dict[Key, Measurement]] = {}
        self._final: tuple[Callable[[], Study], Snapshot] | None = None

    @property
    def running(self) -> bool:
        return self._restart or (self._job is not None and not self._job.stopped)

    def open(self, make: Callable[[], Study]) -> None:
        """Run the study that `make` returns. It is called on a worker thread, and may raise `ValueError`."""
        self._make = make
        self.stop()
        self.resume()

    def resume(self) -> None:
        if self._job is not None:
            self._restart = self._job.stopped
        elif self._make is not None:
            self._restart = False
            work = partial(self._work, self._make)
            self._job = self._runner.start(
                work, progress=self._on_progress, failed=self._fail, ended=self._ended, label=self._label
            )
        self.changed.emit()

    def stop(self) -> None:
        self._restart = False
        if self._job is not None:
            self._job.stop()

    def close(self) -> None:
        """Stop, and show nothing more of this study."""
        self.stop()
        self._make = self.snapshot = None

    def _on_progress(self, snapshot: Snapshot) -> None:
        self.snapshot, self.error = snapshot, ""
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self.snapshot, self.error = None, message

    def _ended(self) -> None:
        final = self._final
        self._final = self._job = None
        if final is not None and final[0] is self._make:
            self.snapshot = final[1]
        if self._restart:
            self.resume()
        else:
            self.changed.emit()

    def _work(self, make: Callable[[], Study], run: Run) -> None:
        study = make()
        identity = json.dumps([study.name, study.identity()])
        finished = self._finished[identity] = self._finished.pop(identity, {})
        if len(self._finished) > _REMEMBERED_STUDIES:
            del self._finished[next(iter(self._finished))]
        keys = [study.key(task.labels) for task in study.tasks()]
        due, pause = 0.0, _FIRST_PAUSE

        def snapshot() -> Snapshot:
            results = Results(finished[key] for key in keys if key in finished)
            return Snapshot(study, results, len(keys), study.charts(results), study.tables(results))

        def show(progress: StudyProgress) -> None:
            nonlocal due, pause
            if (now := time.perf_counter()) >= due:
                run.report(snapshot())
                due = now + max(pause, (time.perf_counter() - now) / _DRAWING_SHARE)
                pause = min(1.5 * pause, _LONGEST_PAUSE)

        try:
            run_study(study, replace(run, progress=show), finished)
        finally:
            self._final = make, snapshot()
