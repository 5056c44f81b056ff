"""Adding structures one at a time, each from the trials that stand out among the rows still unexplained."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ransac_explorer import theory
from ransac_explorer.consensus.cache import Workspace
from ransac_explorer.consensus.contrast import contrasts
from ransac_explorer.consensus.designs import design_of, is_determined, undetermined
from ransac_explorer.consensus.polls import Poll
from ransac_explorer.consensus.starts import Start, needed_support, point_wise_start
from ransac_explorer.consensus.votes import Votes
from ransac_explorer.consensus.voting import PRETEST_FROM_ROWS, count_best, train_all
from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.parameters import AUTO, chosen
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.settings import MAX_AUTOMATIC_TRIALS, MAX_STRUCTURES, MODEL_WISE
from ransac_explorer.mixture.evidence import price_of_outliers
from ransac_explorer.models.protocol import Family, Trial
from ransac_explorer.structures.joint import Component, Mixture
from ransac_explorer.structures.space import Space

_FEWEST_TRIALS, _TRIALS_FOR_SEVERAL = 208, 2496  # multiples of the batch size
_LOOKED_AT = 24  # trials with the highest contrast
_PROPOSED = 3  # of those, with mostly different rows, that become starts
_PROMISING = 0.5  # a start needs this share of the best trial's contrast
_WORTH_A_LOOK = 3.0  # and at least so many nats
_FIRST_STEPS, _MOST_STEPS, _JOINT_STEPS = 2, 25, 8
_HOPELESS = 25.0  # a start that is so many nats behind after the first steps is dropped
_WIDER_BAND = 4.0  # times the usual widest band; it is tried if no thinner structure is found
_MOST_DUPLICATES = 6  # after so many are rejected, the rows left are taken for the structures' tails
_NO_JUNK = 1e-6  # a count of junk rows that stands for none
_FEW = 0.4  # a smaller share of junk may be just the tails of the noise
_WARPED = 2.0  # the redundancy from which structures are taken to be warped
_SPARE = 2  # structures that are sought beyond those that were asked for
_WIDER = 1.3  # a structure whose σ is so many times the least one may be split
_PART, _MOST_PARTS = 0.6, 4  # the σ of its parts as a share of its own, and their greatest number

Proposals = Callable[[Ints, Votes], Iterator[tuple[Family, Start]]]


class Search:
    """Each structure begins as the first of `families`, from a `trial`, and may become one of the others.

    `further` proposes starts of another kind, for some unexplained rows. `attempt` is the first structure
    that was tried, which stands in where there is none.
    """

    def __init__(
        self,
        workspace: Workspace,
        space: Space,
        families: list[Family],
        trial: Trial,
        further: Proposals | None = None,
    ) -> None:
        self.space, self.settings, self.families, self._further = space, space.settings, families, further
        design = design_of(trial, space.data, self.settings, MAX_AUTOMATIC_TRIALS)
        if not is_determined(design, space.data):
            raise undetermined(design)
        self._workspace, self.trials = workspace, workspace.trials(design)
        self._rows = space.rows
        self.wanted = int(chosen(self.settings.n_structures, MAX_STRUCTURES))
        first = (
            self._needed(chosen(self.settings.outlier_fraction, 0.5))
            if self.wanted == 1
            else _TRIALS_FOR_SEVERAL
        )
        self._train(int(chosen(self.settings.n_trials, first)))
        self._spent = np.zeros(len(self._rows), bool)  # the rows of rejected duplicates
        self._duplicates = 0
        self._whole: set[tuple[int, int]] = set()  # the sizes and widths of structures that would not split
        self.attempt: Component | None = None
        self.poll: Poll
        self._polls: list[Poll] = []

    @property
    def min_support(self) -> int:
        """H, as it was given or chosen."""
        if self.settings.min_support == AUTO:
            return self.poll.automatic_support
        return needed_support(self.settings, self.poll.votes, self.poll.planned)

    def return_to(self, votes: Votes) -> None:
        """Make `poll` the one with these votes. A later look may have counted the trials with another t."""
        self.poll = next((poll for poll in self._polls if poll.votes is votes), self.poll)

    def run(self) -> Mixture:
        mixture = Mixture.of_junk(self.space)
        # Of several, the first to be found need not be the largest.
        sought = self.wanted + _SPARE if self.wanted > 1 else self.wanted
        while len(mixture.components) < sought:
            if larger := self._with_another(mixture) or self._with_one_split(mixture):
                needed = self._needed(1 - larger.components[-1].count / len(self._rows))
                # The trials were counted for a larger structure than this, and may have missed a better one.
                if self.wanted > 1 or not self._train_more(needed):
                    mixture = larger
            elif len(mixture.components) >= self.wanted or not self._train_more(MAX_AUTOMATIC_TRIALS):
                break
        return self._or_without_junk(
            _pruned(mixture, self.wanted) if len(mixture.components) > 1 else mixture
        )

    def _or_without_junk(self, mixture: Mixture) -> Mixture:
        """The mixture, or a rival with no junk if that scores better.

        A structure that began thin may have left much of its own noise to the junk.
        """
        n_rows, size = len(mixture.total), max(len(mixture.components), 1)
        nothing = Mixture.of_junk(self.space)
        if mixture.n_junk < 1 or self.settings.min_support != AUTO or not self.attempt:
            return mixture
        rival: Mixture | None = replace(mixture, n_junk=_NO_JUNK)
        if size == 1:
            start = Start(
                "all rows", self.space.data.usable, self.poll.votes, plain=True, noise=self.space.widest
            )
            rival = replace(nothing, n_junk=_NO_JUNK).with_start(self.families[0], start, math.inf)
        elif mixture.n_junk > _FEW * n_rows:
            return mixture
        if not rival or not _is_sound(rival, -1):
            return mixture
        rival = rival.settled(_JOINT_STEPS)
        if len(rival.components) < size:
            return mixture
        scores = [
            item.evidence - price_of_outliers(item.n_junk, item.n_junk, n_rows) for item in (mixture, rival)
        ]
        return rival if scores[1] > scores[0] and rival.evidence > nothing.evidence else mixture

    def _needed(self, outlier_fraction: float) -> int:
        share, size = min(max(outlier_fraction, 0.0), 0.99), self.trials.design.subset_size
        needed = theory.model_wise_trials(share, size, self.settings.confidence)
        return min(max(needed, _FEWEST_TRIALS), MAX_AUTOMATIC_TRIALS)

    def _train(self, n_trials: int) -> None:
        self._weights = train_all(self.trials, n_trials, self.space.run)

    def _train_more(self, n_trials: int) -> bool:
        if more := self.settings.n_trials == AUTO and n_trials > len(self._weights):
            self._train(min(max(n_trials, 2 * len(self._weights)), MAX_AUTOMATIC_TRIALS))
        return more

    def _with_another(self, mixture: Mixture) -> Mixture | None:
        while self._duplicates < _MOST_DUPLICATES:
            free = (mixture.junk > mixture.total / 2) & ~self._spent if mixture.components else ~self._spent
            larger = self._best_addition(mixture, free, self.space.widest)
            if not (larger or mixture.components):
                larger = self._best_addition(mixture, free, _WIDER_BAND * self.space.widest)
            if not larger:
                return None
            if not _has_duplicate(larger, -1):
                return larger.settled(_JOINT_STEPS) if mixture.components else larger
            new = larger.components[-1]
            # Its rows are the tails of a structure that is there already, or a stretch of it.
            self._spent |= (new.rounds[-1].weights > 0.1) | (free & (new.squares < 4))
            self._duplicates += 1
        return None

    def _with_one_split(self, mixture: Mixture) -> Mixture | None:
        """Structures that run side by side may have been taken for one, which is then wider than the rest."""
        variances = [item.variance for item in mixture.components]
        for place, item in enumerate(() if self.space.given_variance else mixture.components):
            wide = len(variances) == 1 or item.variance > _WIDER**2 * min(variances)
            if not wide or (key := (round(item.count / 4), round(math.log(item.variance)))) in self._whole:
                continue
            self._whole.add(key)
            own = item.rounds[-1].weights > 0.5
            rest = mixture.without(place)
            parts = replace(rest, n_junk=rest.n_junk + item.count)
            width = _PART * item.variance**0.5
            while len(parts.components) < len(rest.components) + _MOST_PARTS and (
                more := self._best_addition(parts, own & (parts.junk > parts.total / 2), 2 * width, width**2)
            ):
                parts = more
            if len(parts.components) > len(variances):
                parts = parts.without_ceilings().settled(_MOST_STEPS)
                larger = len(parts.components) > len(variances) and parts.evidence > mixture.evidence
                if larger and not _has_duplicate(parts, -1):
                    return parts
        return None

    def _best_addition(
        self, mixture: Mixture, free: Mask, widest: float, ceiling: float = math.inf
    ) -> Mixture | None:
        """The mixture with the best structure among the `free` rows, if that raises its evidence."""
        size = len(mixture.components) + 1
        proposals = self._proposals(mixture, free, widest, ceiling < math.inf)
        begun = filter(None, (mixture.with_start(*pair, ceiling) for pair in proposals))
        grown = [item.settled(_FIRST_STEPS, only_last=True) for item in begun]
        for larger in sorted(grown, key=lambda item: -item.evidence):
            if len(larger.components) < size:
                continue
            self.attempt = self.attempt or larger.components[-1]
            if larger.evidence < mixture.evidence - _HOPELESS:
                break
            larger = self._in_best_family(
                larger.settled(_MOST_STEPS, only_last=True), size
            ).with_junk_learnt()
            if (
                len(larger.components) == size
                and larger.evidence > mixture.evidence
                and _is_sound(larger, -1)
            ):
                return larger
        return None

    def _in_best_family(self, mixture: Mixture, size: int) -> Mixture:
        for family in self.families if len(mixture.components) == size else ():
            if family.name != mixture.components[-1].family.name and (
                other := mixture.with_family(size - 1, family)
            ):
                other = other.settled(_MOST_STEPS, only_last=True)
                if len(other.components) == size and other.evidence > mixture.evidence:
                    mixture = other
        return mixture

    def _proposals(
        self, mixture: Mixture, free: Mask, widest: float, thin: bool
    ) -> Iterator[tuple[Family, Start]]:
        settings, family = self.settings, self.families[0]
        if np.count_nonzero(free) < min(self.trials.design.subset_size + 2, len(free)):
            return
        gains, thresholds = self._contrasts(free, widest)
        ranked = np.argsort(-gains, kind="stable")[:_LOOKED_AT]
        first = not mixture.components and not thin
        if first:
            self.poll = self._polled(float(thresholds[ranked[0]]))
            self._polls.append(self.poll)
        votes = self.poll.votes
        self.space.run.report(
            Progress("Finding structures", 0, 2, votes.model_supports, votes.point_supports)
        )
        if first and settings.method != MODEL_WISE:
            given = settings.min_support != AUTO
            start = point_wise_start(votes, self.min_support)
            yield family, replace(start, noise=votes.scaled_threshold / 2, notes=start.notes if given else ())
            if given:
                return
        ranked = ranked[
            (gains[ranked] >= max(_PROMISING * gains.max(), _WORTH_A_LOOK)) | (first & (ranked == ranked[0]))
        ]
        for members, threshold in self._distinct_sets(ranked, thresholds[ranked], free):
            rows = np.zeros(self.space.data.n_rows, bool)
            rows[self._rows] = members
            yield family, Start("consensus set that stands out most", rows, votes, noise=threshold / 2)
        if self._further and not thin:
            yield from self._further(self._rows[free], votes)

    def _distinct_sets(self, ranked: Ints, thresholds: Floats, free: Mask) -> Iterator[tuple[Mask, float]]:
        if not len(ranked):
            return
        view, taken, count = self.trials.view_of(self._rows), np.zeros(len(free), bool), 0
        predicted = self.trials.design.model.predict_trials(self._weights[ranked], view.x)  # type: ignore[arg-type]
        for members, threshold in zip(
            (abs(predicted - view.y) <= thresholds[:, None]) & free, thresholds, strict=True
        ):
            if count < _PROPOSED and np.count_nonzero(members & taken) < np.count_nonzero(members) / 2:
                taken, count = taken | members, count + 1
                yield members, float(threshold)

    def _contrasts(self, free: Mask, widest: float) -> tuple[Floats, Floats]:
        space = self.space
        reach = space.finest_threshold, max(widest, space.finest_threshold)
        if space.given_variance:
            threshold = theory.distance_threshold(space.given_variance**0.5, self.settings.inlier_probability)
            reach = threshold, threshold
        gains, thresholds = contrasts(
            self.trials, self._weights, self._rows[free], reach, space.across, space.run
        )
        return gains, np.full(len(gains), reach[1]) if space.given_variance else thresholds

    def _polled(self, threshold: float) -> Poll:
        trials, weights = self.trials, self._weights
        pretest = bool(chosen(self.settings.pretest, trials.width >= PRETEST_FROM_ROWS))
        return self._workspace.remember(
            (Search, trials.design, len(weights), threshold, pretest),
            lambda: Poll(
                count_best(trials, weights, threshold, pretest, self.space.run), len(weights), False, pretest
            ),
        )


def _is_sound(mixture: Mixture, place: int) -> bool:
    item = mixture.components[place]
    return mixture.space.is_structure(item.fit.model, item.variance**0.5, item.rounds[-1].weights)


def _has_duplicate(mixture: Mixture, place: int) -> bool:
    own = mixture.components[place]
    return any(
        own.lies_in(other) or other.lies_in(own)
        for other in mixture.without(place % len(mixture.components)).components
    )


def _pruned(mixture: Mixture, most: int) -> Mixture:
    """Without the structures that later ones have left nothing to explain, and any beyond the `most`."""
    mixture = mixture.settled(_MOST_STEPS)
    while len(mixture.components) > 1 and (fewer := _with_one_fewer(mixture, len(mixture.components) > most)):
        mixture = fewer.settled(_MOST_STEPS)
    return mixture


def _with_one_fewer(mixture: Mixture, needed: bool) -> Mixture | None:
    """On warped surfaces a structure must gain more, since it may be a mere patch of another."""
    places, warped = range(len(mixture.components)), mixture.redundancy > _WARPED
    fewer = [mixture.without(place).with_junk_learnt() for place in places]
    needless = [not _is_sound(mixture, place) or _has_duplicate(mixture, place) for place in places]
    ranked = sorted(places, key=lambda place: (needless[place], fewer[place].evidence), reverse=True)
    for place in ranked if warped else ranked[:1]:
        rest = fewer[place].settled(_MOST_STEPS if warped else _JOINT_STEPS)
        price = mixture.components[place].price * (rest.redundancy - 1) if warped else 0.0
        if needed or needless[place] or rest.evidence > mixture.evidence - price:
            return rest
    return None
