"""The candidates that differ from a given one in one part: its noise, its faults or its size."""

import math
from collections.abc import Iterator

from ransac_explorer.core.parameters import AUTO
from ransac_explorer.mixture.candidate import Candidate
from ransac_explorer.mixture.faults import FAULTS
from ransac_explorer.mixture.field import Field

# The nats that a noise model must gain on the present residuals, before the curve adapts to it.
_WORTH_TRYING = -4.0
_ADAPTING = 2.0  # how many times its first gain a noise model may bring, once the curve has adapted
_FEW = 0.1  # a share of rejected rows

Branches = Iterator[tuple[object, Candidate]]


class Moves:
    """Each stage yields moves with their candidates. A move is tried once, and again only after it helped.

    Noise levels and faults are rivals for the same rows, so they share a stage. The shape of the noise
    comes last, since an uneven level or a stiff curve would pass for a long tail. A candidate that is out of
    `reach` tries only the noise levels and faults that promise to bring it back.
    """

    def __init__(self, field: Field, trusted: set[str], reach: float) -> None:
        self._reach = reach
        self.field, self.sample, self._trusted = field, field.sample, trusted
        self.stages = (self._levels_and_faults, self._sizes, self._shapes)
        self._made: set[object] = set()

    def allow_again(self, move: object) -> None:
        self._made.discard(move)

    def _is_new(self, move: object) -> bool:
        new = move not in self._made
        self._made.add(move)
        return new

    def _levels_and_faults(self, entry: Candidate, bar: float) -> Branches:
        yield from self._noises(entry, wraps=False, behind=bar - self._reach - entry.evidence)
        if self.sample.most_outliers == 0:
            return
        for kind in filter(self._is_new, FAULTS):
            for fault in kind.proposals(
                entry.expectation.misfit, entry.densities, entry.weights, entry.faults
            ):
                yield kind, entry.with_faults([fault])
        move = entry.trusting, entry.noise.description
        if entry.evidence > bar - self._reach and self._is_new(move):
            if entry.trusting:
                yield move, entry.with_faults(())
            elif self.sample.settings.min_support == AUTO and self._may_trust(entry):
                yield move, entry.with_trust()

    def _may_trust(self, entry: Candidate) -> bool:
        """Taking back many rejected rows leads to least squares from any start, so a family tries it once."""
        if entry.outlier_share < _FEW:
            return True
        new = entry.family.races and entry.family.name not in self._trusted
        self._trusted.add(entry.family.name)
        return new

    def _sizes(self, entry: Candidate, bar: float) -> Branches:
        if entry.evidence + entry.family.growth * entry.fit.dof > bar:
            n_inliers, sample = entry.n_good, self.sample
            for size in filter(
                self._is_new, entry.family.successors(entry.fit, sample.data, sample.settings, n_inliers)
            ):
                yield size, entry.with_family(size)

    def _shapes(self, entry: Candidate, bar: float) -> Branches:
        if entry.evidence > bar - self._reach:
            yield from self._noises(entry, wraps=True)

    def _noises(self, entry: Candidate, wraps: bool, behind: float = 0.0) -> Branches:
        level = round(math.log(entry.noise.variance) / 2)  # a curve that fits far better leaves other noise
        shaped = entry.noise.description if wraps else ""
        moves = [(kind, shaped, level) for kind in self.field.likelihoods if kind.wraps == wraps]
        if not (moves := [move for move in moves if self._is_new(move)]):
            return
        residuals, asked, present = entry.residuals(lenient=True), self.field.asked_noise, None
        for move in moves if residuals.total > 0.5 else ():
            for noise in move[0].proposals(residuals, entry.noise, asked):
                if not (asked or wraps):
                    present = present or entry.noise.learnt(residuals).log_likelihood(residuals)
                    needed = behind / _ADAPTING if behind > 0 else _WORTH_TRYING
                    if noise.log_likelihood(residuals) - present < needed:
                        continue
                yield move, entry.with_noise(noise)
