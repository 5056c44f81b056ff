"""Running a study's tasks on whatever executor the caller provides."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from itertools import islice

from ransac_explorer.core.run import Run, Stopped
from ransac_explorer.study.base import Study, Task
from ransac_explorer.study.results import ERROR, Key, Measurement, Results

# Enough queued tasks that no worker waits for the thread that hands them out.
_QUEUED_PER_WORKER = 4
_STOP_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class StudyProgress:
    stage: str
    done: int
    total: int


@dataclass(frozen=True)
class RemoteRun(Run):
    """A run whose executor is in other processes, where the stop flag cannot go."""


def run_study(
    study: Study,
    run: Run | None = None,
    finished: dict[Key, Measurement] | None = None,
    keep: Callable[[Measurement], None] | None = None,
) -> Results:
    """Run the tasks that are not in `finished`, adding each record to it and passing it to `keep`.

    The results come back in the order of the tasks, however they were spread over workers. `Stopped` is
    raised when `run.stop` is set; calling again with the same `finished` resumes.
    """
    run = run or Run()
    finished = {} if finished is None else finished
    tasks = {study.key(task.labels): task for task in study.tasks()}
    waiting = [task for key, task in tasks.items() if key not in finished]
    done = len(tasks) - len(waiting)
    run.report(StudyProgress(study.name, done, len(tasks)))
    serial = study.exclusive or run.executor is None
    for record in _in_turn(waiting, run) if serial else _as_completed(waiting, run):
        if keep is not None:
            keep(record)
        finished[study.key(record)] = record
        done += 1
        run.report(StudyProgress(study.name, done, len(tasks)))
    return Results(finished[key] for key in tasks)


def perform(task: Task, run: Run | None = None) -> Measurement:
    """The task's record. Whatever goes wrong in one run is that run's result."""
    try:
        return task.labels | task.work(run or Run())
    except Stopped:
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        return task.labels | {ERROR: f"Failed: {' '.join(cause.split())}"}


def _in_turn(tasks: Iterable[Task], run: Run) -> Iterator[Measurement]:
    for task in tasks:
        run.check()
        yield perform(task, run.serial())


def _as_completed(tasks: Iterable[Task], run: Run) -> Iterator[Measurement]:
    # Not Run.map, which keeps the order: one slow task would idle the workers and hold back finished runs.
    assert run.executor is not None
    inner = None if isinstance(run, RemoteRun) else run.serial()
    queue = iter(tasks)
    pending: set[Future[Measurement]] = set()
    try:
        while True:
            run.check()
            for task in islice(queue, _QUEUED_PER_WORKER * run.workers - len(pending)):
                pending.add(run.executor.submit(perform, task, inner))
            if not pending:
                return
            ready, pending = wait(pending, _STOP_POLL_SECONDS, FIRST_COMPLETED)
            # Good records first, so that none is lost to a neighbour that raises.
            for future in sorted(ready, key=lambda future: future.cancelled() or bool(future.exception())):
                yield future.result()
    finally:
        for future in pending:
            future.cancel()
