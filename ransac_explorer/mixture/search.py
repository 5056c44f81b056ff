"""The contest. It decides only which candidates get time; the evidence alone decides which one wins."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from ransac_explorer.consensus.starts import Start
from ransac_explorer.mixture.candidate import Candidate
from ransac_explorer.mixture.field import Field
from ransac_explorer.mixture.likelihoods.constant import Constant
from ransac_explorer.mixture.likelihoods.protocol import Likelihood
from ransac_explorer.mixture.moves import Moves
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.models.protocol import Family

_FIRST_STEPS, _MOST_STAGES = 3, 24
_SETTLED, _SETTLED_A_ROW = 0.1, 2e-4  # nats: a step that gains fewer ends a refinement
_SAME = 1.0  # nats by which two routes to one answer may differ
_CLOSE = 5.0  # nats behind that chance alone can explain
_REACH, _REACH_A_ROW = 15.0, 0.3  # nats behind that another noise model or fault may yet make up
_STIFF_DOF = 8.0  # of a curve that starts from one small model's rows


class Search:
    """Successive halving over the starts, then a local search from the leaders."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.field, self.n_rows = sample, Field(sample), len(sample.y)
        self._enough = _SETTLED + _SETTLED_A_ROW * self.n_rows
        self._reach = _REACH + _REACH_A_ROW * self.n_rows
        self._finished: list[Candidate] = []
        self._trusted: set[str] = set()
        self._expanded: list[Candidate] = []

    @property
    def entries(self) -> list[Candidate]:
        """The finished candidates that may win."""
        return [entry for entry in self._finished if self.field.admits(entry)]

    def run(self, starts: list[Start]) -> Candidate:
        """Race the quickest families and improve their leaders; then let the others take over."""
        leaders: list[Candidate] = []
        for family in self.field.racing:
            leaders += self._race(self.field.sizes(family, self.n_rows), starts, leaders)
        self._improve_all(leaders)
        for family in self.field.families:
            self._take_over(family, starts)
        return best_of(self.entries)

    def run_in_detail(self, starts: list[Start], winner: Candidate) -> Candidate:
        """Race the sizes that can follow features a few rows wide."""
        self._finished.append(winner)
        self._improve_all(self._race(self.field.detailed, starts, [], detailed=True))
        return best_of(self.entries)

    def _take_over(self, family: Family, starts: list[Start]) -> None:
        """Give `family` the rows, the noise and the faults that have done best so far."""
        guide, bar = best_of(self._finished), self._bar(family)
        sizes = self.field.sizes(family, guide.n_good)
        if not sizes or (family in self.field.racing and guide.family.name == family.name):
            return
        # A more flexible family may keep the rows that its guide had to reject.
        trusting = [
            entry for entry in self._finished if entry.trusting and entry.evidence > bar - self._reach
        ]
        guides = dict.fromkeys([guide, best_of(trusting if trusting and family.races else [guide])])
        runners = [item.with_family(size) for item in guides for size in sizes]
        runners += [runner for size in sizes for runner in self._unguided(size, starts[-1])]
        best = best_of(self._settle(runner, np.inf, 1) for runner in runners)
        if family.races and family not in self.field.racing and self.field.offered == {family.name}:
            self._improve_all(self._race([best.family], starts, [guide]))
        elif self._settle(best, bar, 1).evidence > bar - _CLOSE - family.growth * best.fit.dof:
            self._improve(best, bar, first_stage=1)  # its noise and faults have just been chosen

    def _unguided(self, family: Family, everything: Start) -> Iterator[Candidate]:
        """Among few rows, a guide of the wrong shape keeps the bad ones and rejects the steep ones."""
        sample = self.sample
        if not everything.plain or not (start := self._trimmed(family, everything)):
            return
        if not start.rows[sample.rows].all():
            yield Candidate(sample, family, start, self._even_noise(start.noise), _STIFF_DOF)
        if self.field.first_noise:
            yield Candidate(sample, family, everything, self.field.first_noise, _STIFF_DOF)

    def _trimmed(self, family: Family, everything: Start) -> Start | None:
        if not (found := family.trimmed_fit(self.sample.data)):
            return None
        rows = found[0] if self.sample.most_outliers > 0 else everything.rows
        return replace(everything, name="rows of a trimmed fit", rows=rows, noise=found[1])

    def _even_noise(self, deviation: float) -> Likelihood:
        return Constant(self.sample.given_variance or max(deviation**2, self.sample.least))

    def _bar(self, family: Family) -> float:
        """The evidence to beat. A family that is only a guide sets no bar for one that may win."""
        rivals = self.entries if family.name in self.field.offered else self._finished
        return max((entry.evidence for entry in rivals), default=-np.inf)

    def _race(
        self, sizes: list[Family], starts: list[Start], guides: list[Candidate], detailed: bool = False
    ) -> list[Candidate]:
        """A few steps from each start. Keeps the two best, the best from trials, and the most inclusive."""
        runners = [runner for size in sizes for runner in self._begin(size, starts, detailed)]
        runners += [best_of(guides).with_family(size) for size in sizes if guides]
        for _ in range(_FIRST_STEPS):
            runners = _distinct([self._settle(runner, np.inf, 1) for runner in runners])
        ranked = sorted(runners, key=lambda runner: -runner.evidence)
        inclusive = max(ranked, key=lambda runner: runner.fit.dof * (1 - runner.outlier_share) ** 4)
        consensual = best_of([runner for runner in runners if not runner.start.plain] or runners)
        return list(dict.fromkeys([*ranked[:2], consensual, inclusive]))

    def _begin(self, family: Family, starts: list[Start], detailed: bool) -> Iterator[Candidate]:
        sample = self.sample
        # Local trials and least squares can follow every wiggle, so their curves start flexible.
        flexible_dof = max(self.n_rows / 3 if detailed else 2.5 * self.n_rows**0.5, _STIFF_DOF)
        if (outline := sample.outline) and starts[-1].plain:
            start = replace(starts[-1], name="rows near the series' outline", rows=outline.near)
            noise = self._even_noise(outline.noise)
            dof = flexible_dof if detailed else min(flexible_dof, self.n_rows / 6)
            if self.field.outlined:
                yield Candidate(sample, family, start, noise, dof, self.field.outlined)
            if not family.from_trials:
                yield Candidate(sample, family, start, noise, dof)
                starts = starts[-1:]
        if starts[-1].plain and (trimmed := self._trimmed(family, starts[-1])):
            noise = self.field.measured_noise or self._even_noise(trimmed.noise)
            yield Candidate(sample, family, trimmed, noise, flexible_dof)
        for start in starts:
            affordable = max(np.count_nonzero(start.rows[sample.rows]) / (2 if detailed else 3), 3)
            dof = min(flexible_dof if start.votes.trials.local or start.plain else _STIFF_DOF, affordable)
            noise = self._even_noise(start.noise or start.votes.scaled_threshold)
            yield Candidate(sample, family, start, noise, dof)
        if starts[-1].plain and (faults := self.field.suspected) and not detailed:
            rows = starts[-1].rows.copy()
            rows[sample.rows] &= ~np.any([fault.claims(sample.y, sample.warped) for fault in faults], axis=0)
            start = replace(starts[-1], name="rows outside crowded places", rows=rows)
            yield Candidate(sample, family, start, noise, dof, faults)
        if starts[-1].plain and (uneven := self.field.first_noise):
            yield Candidate(sample, family, starts[-1], uneven, min(_STIFF_DOF, self.n_rows / 3))

    def _settle(self, entry: Candidate, bar: float, fewest: int) -> Candidate:
        return entry.settle(self._enough, bar, fewest)

    def _improve_all(self, leaders: list[Candidate]) -> None:
        waiting = sorted(
            leaders, key=lambda entry: (entry.family.name not in self.field.offered, -entry.evidence)
        )
        # Adding a burst can make up any deficit, so each family's best from trials is always improved.
        best = {entry.family.name: entry for entry in reversed(waiting) if not entry.start.plain}.values()
        highest = -np.inf
        for leader in waiting:
            highest = max(highest, self._settle(leader, highest, 0).evidence)
            if leader.evidence > highest - self._reach or leader.trusting or leader in best:
                waiting += self._improve(leader, self._bar(leader.family))

    def _improve(self, entry: Candidate, bar: float, first_stage: int = 0) -> list[Candidate]:
        """Exchange one part at a time while the evidence rises. Returns losers that might still win."""
        self._finish(entry)
        moves, idle, leads = Moves(self.field, self._trusted, self._reach), 0, []
        for stage in islice(cycle(moves.stages), first_stage, _MOST_STAGES):
            if idle == len(moves.stages) or (
                not idle and any(_alike(entry, seen) for seen in self._expanded)
            ):
                break
            if not idle:
                self._expanded.append(entry)
            best = entry
            for move, branch in stage(entry, bar - _CLOSE):
                target = max(best.evidence, bar - 2 * _CLOSE) if self.field.admits_noise(best) else -np.inf
                self._finish(self._settle(branch, target, 2))
                if branch.evidence > entry.evidence + self._enough:
                    moves.allow_again(move)
                if self._rank(branch, 0) > self._rank(best, self._enough):
                    best = branch
                elif branch.trusting and not entry.trusting:
                    leads.append(branch)
            idle = idle + 1 if best is entry else 0
            entry = best
        return leads

    def _finish(self, entry: Candidate) -> None:
        """Least squares gets no entry of its own for an answer that the trials have already led to."""
        earlier = (
            other
            for other in self._finished
            if other.evidence > entry.evidence - _SAME and not other.start.plain
        )
        if not (entry.start.plain and any(_alike(entry, other) for other in earlier)):
            self._finished.append(entry)

    def _rank(self, entry: Candidate, margin: float) -> tuple[bool, float]:
        return self.field.admits_noise(entry), entry.evidence + margin


def _alike(one: Candidate, other: Candidate) -> bool:
    """Whether two candidates are on their way to the same answer."""
    if (
        one is other
        or len(one.faults) != len(other.faults)
        or not 0.6 < one.noise.variance / other.noise.variance < 1 / 0.6
        or (one.family, one.noise.description) != (other.family, other.noise.description)
    ):
        return False
    gaps = one.fit.fitted - other.fit.fitted
    return bool(np.count_nonzero(gaps * gaps > one.variances) <= len(gaps) // 100)


def _distinct(runners: list[Candidate]) -> list[Candidate]:
    """Of the candidates that are heading for one answer, the first that is not clearly behind."""
    kept: list[Candidate] = []
    for runner in runners:
        same = next((place for place, other in enumerate(kept) if _alike(runner, other)), None)
        if same is None:
            kept.append(runner)
        elif runner.evidence > kept[same].evidence + _CLOSE and not runner.start.plain:
            kept[same] = runner
    return kept


def best_of(entries: Iterable[Candidate]) -> Candidate:
    return max(entries, key=lambda entry: entry.evidence)
