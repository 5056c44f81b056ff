"""Each group's fit, kept without its trials, which would fill the memory with thousands of groups."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.catalog import FAMILIES
from ransac_explorer.core.equation import Equation
from ransac_explorer.core.notes import Note
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.fit import fit
from ransac_explorer.groups.helpers import map_with_helpers
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.mixture.verdict import Verdict

_THREADED_FROM = 20_000  # rows in a group: such a fit is mostly kernels, which release the GIL

Job = tuple[Problem, Settings]


@dataclass(frozen=True, eq=False)
class GroupFit:
    """`inputs` have their gaps filled. `noise` is σ, `threshold` t, and `supports` each row's votes."""

    inputs: Floats
    predictor: Predictor
    verdict: Verdict
    noise: float
    threshold: float
    n_parameters: float
    n_trials: int
    supports: Ints
    notes: tuple[Note, ...] = ()


Attempt = GroupFit | str  # the text says why there is no fit


class GroupCache:
    """The last fits, so that an edit in one group refits no other. It changes no result."""

    def __init__(self) -> None:
        self.fits: dict[bytes, Attempt] = {}


def fit_each(jobs: Sequence[Job], run: Run, stage: str, cache: GroupCache | None = None) -> list[Attempt]:
    # The user's regressor can change unseen, so it cannot be part of a key.
    if cache is None or not isinstance(jobs[0][1].model, str | Equation):
        return list(_attempts(jobs, run, stage))
    keys = list(map(_key, jobs))
    known = cache.fits = {key: found for key in keys if (found := cache.fits.get(key))}
    new = {key: job for key, job in zip(keys, jobs, strict=True) if key not in known}
    known.update(zip(new, _attempts(list(new.values()), run, stage), strict=True))
    return [known[key] for key in keys]


def _attempts(jobs: Sequence[Job], run: Run, stage: str) -> Iterator[Attempt]:
    large = sum(problem.n_rows for problem, _ in jobs) >= _THREADED_FROM * len(jobs)
    # A family that the user registered is unknown to another process.
    own_family = any(not type(item).__module__.startswith("ransac_explorer.") for item in FAMILIES.items())
    if large or own_family:
        attempts = run.map(lambda job: _attempt(job, run.serial()), jobs)
    else:
        attempts = map_with_helpers(_attempt, jobs, run)
    for done, attempt in enumerate(attempts, 1):
        run.report(Progress(stage, done, len(jobs)))
        yield attempt


def _attempt(job: Job, run: Run) -> Attempt:
    try:
        result = fit(*job, run)
    except ValueError as error:
        return str(error)
    plan, votes = result.plan, result.votes
    return GroupFit(
        result.problem.inputs, result.predictor, result.verdict, plan.noise, plan.threshold,
        result.rounds[-1].dof, votes.n_trials, votes.point_supports, result.notes,
    )  # fmt: skip


def _key(job: Job) -> bytes:
    problem, settings = job
    digest = hashlib.blake2b(repr((settings, problem.variables, problem.target_variable)).encode())
    for values in (problem.inputs, problem.target, problem.forced, problem.errors, problem.missing):
        digest.update(b"none" if values is None else values.tobytes())
    return digest.digest()


def with_predictor(before: GroupFit, predictor: Predictor, target: Floats) -> GroupFit:
    """The same verdicts beside a curve that has hardly moved."""
    fitted = predictor.predict(before.inputs)
    verdict = replace(before.verdict, variables=predictor.variables, fitted=fitted, residuals=target - fitted)
    return replace(before, predictor=predictor, verdict=verdict)
