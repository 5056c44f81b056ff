"""ROLAM by the guarded rule: find the labels to distrust, then place the boundaries without them.

There is one output for each pair of classes, and the classes count equally. A row has one weight, from its
leave-one-out error against its closest rival. So a wrong label is dropped from every pair at once, and
cannot lower its own error by pulling the fit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.classify.models import LinearModel, class_pairs
from ransac_explorer.classify.pair_kernels import fit_pairs
from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.classify.training import Examples, Step, Training, median_model
from ransac_explorer.classify.weighting import GUARDED_SCALE, Weighting
from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run

MAX_ROUNDS = 15
SEARCH_ROWS = 4000
_SETTLED = 2e-3  # mean change of a weight
_TRIALS, _TRIAL_BUDGET = 16, 1e8  # the budget is in multiplications a round
_START_SHARE = 1 / 3
_CLEARLY_BETTER, _CLEARLY_WORSE = 3.0, 1.3  # standard errors
_FINALISTS = 3
_FAR_ERROR = 2.75  # well beyond the rival's target
_EVERY_ROW = "Start: a fit to every row, with the classes balanced"
_FADE, _SHARPENING_ROUNDS = 0.15, 4  # a row this far beyond its target keeps half its weight
_TAIL = 3.7  # median absolute deviations, or 2.5 standard deviations
_FAR = 3.0  # no class explains an output beyond this


@dataclass(frozen=True, eq=False)
class _Round:
    model: LinearModel
    errors: Floats
    ridge: float


class _Fitter:
    """Weighted fits to examples that are in class order, with their features held within `limits`."""

    def __init__(
        self, examples: Examples, settings: ClassifierSettings, run: Run, limits: Floats | None = None
    ) -> None:
        self.examples, self.run = examples, run
        self.weighting = Weighting(settings.weight_function)
        self.bounds = np.concatenate([[0], np.cumsum(examples.counts)])
        self._features = examples.features if limits is None else examples.features.clip(*limits)
        self._ridge = -1.0 if settings.ridge == AUTO else float(settings.ridge)
        self._balance = examples.shares * len(examples)

    def rows_of(self, label: int) -> slice:
        return slice(self.bounds[label], self.bounds[label + 1])

    def fit(self, weights: Floats, leave_out: bool = True) -> _Round:
        self.run.check()
        for label in (np.add.reduceat(weights, self.bounds[:-1]) < 1e-6).nonzero()[0].tolist():
            weights = weights.copy()
            weights[self.rows_of(label)] = 1e-3  # a class is never given up whole
        weights = weights * self._balance
        coefficients, errors, ridge = fit_pairs(self._features, self.bounds, weights, self._ridge, leave_out)
        return _Round(LinearModel(self.examples.n_classes, True, coefficients), errors, ridge)

    def weigh(self, errors: Floats, weighting: Weighting | None = None) -> Floats:
        return np.maximum((weighting or self.weighting)(errors), self.examples.trusted)

    def reweight(self, weights: Floats, most: int = MAX_ROUNDS) -> list[_Round]:
        """Fit and weigh in turn, until the weights settle."""
        rounds = []
        for _ in range(most):
            rounds.append(self.fit(weights))
            before, weights = weights, self.weigh(rounds[-1].errors)
            if self.examples.shares @ abs(weights - before) < _SETTLED:
                break
        return rounds

    def sharpen(self, trust: Floats, last: _Round) -> _Round:
        """Refit with fixed `trust`, downweighting rows beyond their targets, which drag the boundary."""
        for _ in range(_SHARPENING_ROUNDS):
            last = self.fit(trust / (1 + (np.minimum(last.errors, 0) / _FADE) ** 2), leave_out=False)
        return last

    def evidence(self, last: _Round) -> float:
        """The labels that a fit gets right, less those that it gets wrong; its far rows count as neither."""
        return float(self.examples.shares @ (np.sign(1 - last.errors) * (last.errors < _FAR_ERROR)))

    def advantage(self, local: _Round, plain: _Round) -> float:
        """By how many standard errors `local` gets more labels right, among the rows that neither finds far.

        Counting far rows would let a cluster of wrong labels outvote the rest. Were they most of a class,
        though, they would be the class, and the fit that rejects them is the wrong one.
        """
        near = np.array([local.errors, plain.errors]) < _FAR_ERROR
        kept = np.add.reduceat(near, self.bounds[:-1], axis=1, dtype=np.intp) / self.examples.counts
        if kept.min() < 0.45:
            return (
                np.inf if kept[0].min() >= 0.45 and self.evidence(local) > self.evidence(plain) else -np.inf
            )
        shared, classes = near.all(axis=0), self.examples.classes
        gains = ((local.errors < 1).astype(np.float64) - (plain.errors < 1)) * shared
        gains /= np.maximum(np.bincount(classes, shared), 1)[classes]
        return float(gains.sum() / np.sqrt(gains @ gains + 1e-12))


def train_guarded(examples: Examples, settings: ClassifierSettings, run: Run) -> Training:
    generator = np.random.default_rng(settings.random_state)
    examples = examples.take(np.argsort(examples.classes.astype(np.int16), kind="stable"))
    sample = examples.thinned(max(SEARCH_ROWS, 40 * examples.features.shape[1]), generator)
    fitter = _Fitter(sample, settings, run)
    n_trials = _affordable_trials(sample) if settings.n_trials == AUTO else settings.n_trials
    start, rounds = _search(fitter, n_trials, generator)
    limits, trimmed = _without_tails(fitter, rounds[-1], settings)
    rounds += trimmed
    fitter = _Fitter(examples, settings, run, limits)
    if sample is not examples:
        errors = rounds[-1].model.errors(examples.features, examples.classes)
        rounds += fitter.reweight(fitter.weigh(errors), 1)
    steps = [
        Step(item.model, (fitter.weighting,), f"Round {index}: refitted with the weights" if index else start)
        for index, item in enumerate(rounds)
    ]

    run.report(Progress("Placing the boundaries", 0, 1))
    last = rounds[-1]
    final = replace(fitter.weighting, scale=_final_scale(examples, last.errors), one_sided=True)
    sharp = fitter.sharpen(fitter.weigh(last.errors, final), last)
    model = _place_boundaries(fitter, sharp, may_trust=start == _EVERY_ROW)
    steps.append(Step(model, (final,), "Final fit, to the trusted rows near the boundary"))
    return Training(steps, {"ridge": sharp.ridge, "n_trials": n_trials})


def _affordable_trials(examples: Examples) -> int:
    n_rows, size = examples.features.shape
    cost = examples.n_classes * size**2 * (n_rows + examples.n_classes * size)
    return int(np.clip(_TRIAL_BUDGET // cost, 0, _TRIALS))


def _search(fitter: _Fitter, n_trials: int, generator: np.random.Generator) -> tuple[str, list[_Round]]:
    """Reweight from every row, and from the best local start; keep the second only if clearly better."""
    plain = fitter.reweight(np.ones(len(fitter.examples)))
    promising = []
    for index, weights in enumerate(_local_starts(fitter, plain[-1].model, n_trials, generator)):
        fitter.run.report(Progress("Trying starts", index, n_trials + 3))
        last = fitter.reweight(weights, 2)[-1]
        if fitter.advantage(last, plain[-1]) > 1:
            promising.append((fitter.evidence(last), weights))
    promising.sort(key=lambda trial: -trial[0])
    finished = (fitter.reweight(weights) for _, weights in promising[:_FINALISTS])
    better = [rounds for rounds in finished if fitter.advantage(rounds[-1], plain[-1]) > _CLEARLY_BETTER]
    if better:
        best = max(better, key=lambda rounds: fitter.evidence(rounds[-1]))
        return "Start: a fit to part of each class, which beat a fit to all", best
    return _EVERY_ROW, plain


def _local_starts(
    fitter: _Fitter, plain: LinearModel, n_trials: int, generator: np.random.Generator
) -> Iterator[Floats]:
    """Weights that may leave out a cluster of wrong labels.

    The first come from the class medians. The next keep the rows whose margins under the `plain` model are
    typical, since a cluster pulls that model its way. The rest keep the part of each class around its
    median, and then around a random row for each trial.
    """
    examples = fitter.examples
    yield fitter.weigh(median_model(examples).errors(examples.features, examples.classes))
    margins = plain.margins(examples.features)
    oddness = abs(margins - np.median(margins, axis=1, keepdims=True)).max(axis=0)
    yield (oddness <= np.sort(oddness)[2 * len(oddness) // 3]).astype(np.float64)
    draws = generator.random((n_trials, examples.n_classes))
    for trial in range(-1, n_trials):
        weights = np.empty(len(examples))
        for label in range(examples.n_classes):
            rows = examples.features[fitter.rows_of(label)]
            offsets = rows - (
                np.median(rows, axis=0) if trial < 0 else rows[int(draws[trial, label] * len(rows))]
            )
            squares = np.einsum("ij,ij->i", offsets, offsets)
            last = min(max(int(_START_SHARE * len(rows)), 4), len(rows) - 1)
            weights[fitter.rows_of(label)] = squares <= np.partition(squares, last)[last]
        yield weights


def _without_tails(
    fitter: _Fitter, last: _Round, settings: ClassifierSettings
) -> tuple[Floats | None, list[_Round]]:
    """Limits on the features and further rounds within them; neither if they do worse on the real rows."""
    examples, weights = fitter.examples, fitter.weigh(last.errors)
    limits = _limits(examples, weights)
    rounds = _Fitter(examples, settings, fitter.run, limits).reweight(weights)
    after, before = (
        replace(item, errors=item.model.errors(examples.features, examples.classes))
        for item in (rounds[-1], last)
    )
    return (limits, rounds) if fitter.advantage(after, before) > -_CLEARLY_WORSE else (None, [])


def _limits(examples: Examples, weights: Floats) -> Floats:
    """The range of each feature to learn from, so that a long tail cannot turn a boundary.

    They hold the bulk of the rows and each class's trusted median, so a rare class stays whole.
    """
    middle = np.median(examples.features, axis=0)
    reach = _TAIL * np.median(abs(examples.features - middle), axis=0)
    reach[reach == 0] = np.inf
    trusted = (
        examples.features[(examples.classes == label) & (weights > 0.3)]
        for label in range(examples.n_classes)
    )
    held = np.array(
        [middle - reach, middle + reach, *(np.median(rows, axis=0) for rows in trusted if len(rows))]
    )
    return np.array([held.min(axis=0), held.max(axis=0)])


def _final_scale(examples: Examples, errors: Floats) -> float:
    """The guarded scale, widened by up to half where few clear cases contradict their labels.

    Rows on the wrong side are then mostly the overlap of the classes, which has to be learned from.
    """
    clear = abs(1 - errors) > 0.7
    contradicted = examples.shares[clear & (errors > 1)].sum() / (examples.shares[clear].sum() + 1e-9)
    return GUARDED_SCALE * (1 + 0.5 * float(np.exp(-10 * contradicted)))


def _place_boundaries(fitter: _Fitter, sharp: _Round, may_trust: bool) -> LinearModel:
    """Correct what rejecting rows does to overlapping classes, pair by pair.

    With no gap between two classes, rejection mostly confirms whichever boundary it began with, so that
    pair is blended with a fit that trusts every label. Each boundary then slides to where the labels,
    wrong ones included, agree with it best: random flips do not move the peak of balanced accuracy.
    """
    examples = fitter.examples
    coefficients = sharp.model.coefficients.copy()
    predicted = sharp.model.margins(examples.features).argmax(axis=0)
    trusting = None
    for pair, labels in enumerate(class_pairs(examples.n_classes)):
        fitter.run.check()
        outputs = _outputs(fitter, coefficients[pair], labels)
        winners = np.concatenate([predicted[fitter.rows_of(label)] for label in labels])
        overlap = _overlap(outputs[(winners == labels[0]) | (winners == labels[1])]) if may_trust else 0
        if overlap:
            trusting = trusting or fitter.sharpen((sharp.errors < 1 + _FAR).astype(np.float64), sharp)
            other = trusting.model.coefficients[pair]
            sizes: list[float] = [
                float(abs(values).clip(max=_FAR).mean())
                for values in (outputs, _outputs(fitter, other, labels))
            ]
            coefficients[pair] += overlap * (other * sizes[0] / max(sizes[1], 1e-9) - coefficients[pair])
            outputs = _outputs(fitter, coefficients[pair], labels)
        coefficients[pair, -1] -= _best_shift(*np.split(outputs, [examples.counts[labels[0]]]))
    return replace(sharp.model, coefficients=coefficients)


def _outputs(fitter: _Fitter, line: Floats, labels: Floats) -> Floats:
    parts = [fitter.examples.features[fitter.rows_of(label)] @ line[:-1] for label in labels]
    return np.concatenate(parts) + line[-1]


def _overlap(outputs: Floats) -> float:
    """From 0 for outputs in two clumps to 1 for a single hump.

    mean(|f|)² / mean(f²) is 1 for two points and 2/π for one Gaussian.
    """
    sizes = abs(outputs).clip(max=_FAR)
    if not sizes.any():
        return 0.0
    return float(np.clip((0.75 - sizes.mean() ** 2 / np.mean(sizes**2)) / 0.15, 0, 1))


_EDGES = np.linspace(-_FAR, _FAR, 241)
_SHIFTS = np.linspace(-1, 1, 81)
_SIDES = np.tanh((_EDGES - _SHIFTS[:, None]) / 0.3)


def _best_shift(first: Floats, second: Floats) -> float:
    """The threshold of best smoothed balanced accuracy, shrunk towards 0 by that score's standard error."""

    def density(outputs: Floats) -> Floats:
        bins = np.rint((outputs.clip(-_FAR, _FAR) + _FAR) / (_EDGES[1] - _EDGES[0])).astype(np.intp)
        return np.bincount(bins, minlength=len(_EDGES)) / len(outputs)

    doubt = np.sqrt(1 / len(first) + 1 / len(second))
    return float(_SHIFTS[np.argmax(_SIDES @ (density(second) - density(first)) - 2 * doubt * _SHIFTS**2)])
