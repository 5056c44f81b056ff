"""Groups that share some parameters: their fit, and the test of whether the data allow it.

Two steps alternate until they converge. The driver judges each group's rows with the shared values fixed,
and least squares on the inliers then updates those values.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.core.sheet import Coefficient, SharingTest
from ransac_explorer.fit import fit
from ransac_explorer.groups.fits import Attempt, GroupFit, fit_each, with_predictor
from ransac_explorer.groups.form import Form
from ransac_explorer.groups.joint import Joint, Point
from ransac_explorer.groups.moderation import moderated
from ransac_explorer.mixture.likelihoods.protocol import KNOWN
from ransac_explorer.mixture.results import undetermined
from ransac_explorer.models.equation.model import PROFILED_UP_TO, FittedEquation
from ransac_explorer.models.equation.program import WeightedRows

_MOST_ROUNDS = 4
_AT_REST = 0.1  # σ: if no row's fit moves further, the verdicts stand


@dataclass(frozen=True, eq=False)
class Shared:
    attempts: list[Attempt]
    coefficients: tuple[Coefficient, ...] = ()
    test: SharingTest | None = None


@dataclass(frozen=True, eq=False)
class _Accepted:
    """The groups that have a fit, by their place, with their inliers weighed for the joint one."""

    fits: dict[int, GroupFit]
    joint: Joint
    values: Floats
    own_dof: Floats  # the degrees of freedom of each group's noise estimate


class Sharing:
    """Making one checks the settings, and raises `ValueError`."""

    def __init__(self, whole: Problem, parts: Sequence[Problem], settings: Settings, run: Run) -> None:
        self._form = Form.of(settings, whole.variables, whole.target_variable)
        self._shared = np.isin(np.arange(len(self._form.names)), self._form.places(settings.shared))
        self._whole, self._parts, self._run = whole, parts, run
        self._settings = replace(settings, shared=(), wrap=None)

    def fit(self, separate: list[Attempt]) -> Shared:
        """`separate` holds each group's fit alone, which gives the first values and is the test's rival."""
        if not self._shared.any():
            return Shared(separate)
        alone = self._accepted(separate, posed=False)
        if alone is None:  # no group has enough rows alone, but all of them together may
            pooled = fit(self._whole, self._settings, self._run)
            shared = self._form.values(pooled.predictor, posed=False)[self._shared]
            compromise = None
        else:
            compromise = self._solved(alone, np.median(alone.values[:, self._shared], axis=0))
            shared = compromise.shared
        for _ in range(_MOST_ROUNDS):
            attempts = self._held_at(shared)
            if (accepted := self._accepted(attempts, posed=True)) is None:
                return Shared(attempts)
            held, best = accepted, self._solved(accepted, shared)
            shared = best.shared
            if self._rests(held, best):
                break
        found = self._concluded(attempts, held, best)
        return replace(found, test=self._test(alone, compromise, shared)) if alone and compromise else found

    def _held_at(self, shared: Floats) -> list[Attempt]:
        equation = Joint(self._form.program, self._shared, (), self._run).own_program(shared).equation
        settings = replace(self._settings, model=equation)
        return fit_each(
            [(self._form.posed(part), settings) for part in self._parts],
            self._run,
            "Fitting with shared values",
        )

    def _accepted(self, attempts: list[Attempt], posed: bool) -> _Accepted | None:
        fits = {
            place: item
            for place, item in enumerate(attempts)
            if isinstance(item, GroupFit) and item.verdict.inliers.any()
        }
        if not fits:
            return None
        noises = [item.verdict.noise[item.verdict.inliers] for item in fits.values()]
        dof = np.array(
            [
                max(len(noise) - item.n_parameters, 1.0)
                for noise, item in zip(noises, fits.values(), strict=True)
            ]
        )
        levels = np.array([self._level(place, item) for place, item in fits.items()])
        unit = levels.max()  # so that no square overflows
        variances, prior_dof = (levels / unit) ** 2, KNOWN
        if self._noise_is_free:
            variances, prior_dof = moderated(variances, dof)
        groups = []
        for (place, item), noise, factor in zip(
            fits.items(), noises, np.sqrt(variances) * unit / levels, strict=True
        ):
            kept = item.verdict.inliers
            groups.append(
                WeightedRows(
                    self._form.x(item.inputs[kept]), self._parts[place].target[kept], (noise * factor) ** -2.0
                )
            )
        values = np.array([self._form.values(item.predictor, posed) for item in fits.values()])
        return _Accepted(
            fits, Joint(self._form.program, self._shared, groups, self._run), values, dof + prior_dof
        )

    @property
    def _noise_is_free(self) -> bool:
        return bool(self._settings.noise == AUTO)

    def _level(self, place: int, item: GroupFit) -> float:
        """A group's usual σ, or the factor on its known errors."""
        errors = self._parts[place].errors
        noise = item.verdict.noise if errors is None else item.verdict.noise / errors
        return float(np.exp(np.log(noise[item.verdict.inliers]).mean()))

    def _solved(self, accepted: _Accepted, shared: Floats) -> Point:
        return accepted.joint.solve(accepted.joint.at(shared, accepted.values))

    def _rests(self, held: _Accepted, best: Point) -> bool:
        for before, after, rows in zip(held.values, best.values, held.joint.groups, strict=True):
            moves = np.diff(self._form.program.values(np.array([before, after]), rows.x), axis=0)
            if (moves**2 * rows.weights).max() > _AT_REST**2:
                return False
        return True

    def _concluded(self, attempts: list[Attempt], held: _Accepted, best: Point) -> Shared:
        """The final fits. The weights are rescaled to the residuals' variance, for the standard errors."""
        from scipy.special import stdtrit  # slow to import

        n_rows = sum(len(rows.y) for rows in held.joint.groups)
        n_groups, size = best.values.shape
        n_shared = int(self._shared.sum())
        dof = max(n_rows - n_groups * (size - n_shared) - n_shared, 1) if self._noise_is_free else KNOWN
        scale = max(best.cost / dof, 1e-12) if self._noise_is_free else 1.0
        joint = replace(
            held.joint, groups=[replace(rows, weights=rows.weights / scale) for rows in held.joint.groups]
        )
        best = Point(joint, best.values, best.cost / scale)
        reach = float(stdtrit(dof, 0.975))
        errors = np.hypot.reduce(best.shared_root, axis=0, initial=0.0)
        ends = best.shared + np.outer((-reach, reach), errors)
        if not self._form.program.linear.all() and n_rows <= PROFILED_UP_TO:
            ends = np.array(
                [
                    [joint.interval_end(best, place, way) for place in range(n_shared)]
                    for way in (-reach, reach)
                ]
            )
        ends = ends.clip(*self._form.program.limits[:, self._shared])
        own_program = joint.own_program(best.shared)
        attempts = [item if isinstance(item, str) else "Every row is flagged." for item in attempts]
        for group, (place, before) in enumerate(held.fits.items()):
            self._run.check()
            own_dof = float(min(held.own_dof[group], dof))
            model = before.predictor.curve.model
            assert isinstance(model, FittedEquation)
            own = FittedEquation(
                own_program,
                model.units,
                best.values[group, ~self._shared],
                best.own_root(group),
                joint.groups[group],
            )
            model = self._whole_model(
                own, best.values[group], best.root(group), ends, float(stdtrit(own_dof, 0.975))
            )
            predictor = self._form.predictor(before.predictor, model, own_dof)
            notes = (
                *(note for note in before.notes if note.code != "undetermined-parameter"),
                *undetermined(predictor),
            )
            attempts[place] = replace(
                with_predictor(before, predictor, self._parts[place].target),
                n_parameters=size - n_shared + n_shared / n_groups,
                notes=notes,
            )
        numbers = np.vstack([best.shared, errors, ends]).T.tolist()
        return Shared(
            attempts, tuple(Coefficient(name, *row) for name, row in zip(self._names, numbers, strict=True))
        )

    def _whole_model(
        self, own: FittedEquation, values: Floats, root: Floats, ends: Floats, reach: float
    ) -> FittedEquation:
        """A group's own intervals are its profile's, widened by what the shared values leave uncertain."""
        shared, intervals = self._shared, np.empty((2, len(values)))
        added = reach * np.hypot.reduce(root[np.ix_(shared, ~shared)], axis=0, initial=0.0)
        profile = own.concluded(reach).intervals
        assert profile is not None
        intervals[:, shared] = ends
        intervals[:, ~shared] = own.values + [[-1], [1]] * np.hypot(profile - own.values, added)
        return FittedEquation(
            self._form.program, own.units, values, root, None, intervals.clip(*self._form.program.limits)
        )

    @property
    def _names(self) -> tuple[str, ...]:
        return tuple(
            name for name, is_shared in zip(self._form.names, self._shared, strict=True) if is_shared
        )

    def _test(self, alone: _Accepted, compromise: Point, shared: Floats) -> SharingTest | None:
        """The F test of sharing, on the separate fits' inliers, so that a misfit cannot pass as outliers."""
        from scipy.special import fdtrc

        groups, program = alone.joint.groups, self._form.program
        apart = sum(
            float(program.descend(rows, values[None], 100)[1][0])
            for rows, values in zip(groups, alone.values, strict=True)
        )
        together = min(compromise.cost, self._solved(alone, shared).cost)
        spent = len(shared) * (len(groups) - 1)
        left = sum(len(rows.y) for rows in groups) - alone.values.size
        if spent < 1 or (left < 1 and self._noise_is_free):
            return None
        variance, left_dof = (max(apart / left, 1e-12), left) if self._noise_is_free else (1.0, math.inf)
        statistic = max(together - apart, 0.0) / spent / variance
        return SharingTest(
            self._names, statistic, (spent, left_dof), float(fdtrc(spent, min(left_dof, 1e9), statistic))
        )
