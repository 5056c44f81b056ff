"""Adaline, Radaline and kernel LMS, which learn one row at a time."""

from dataclasses import replace
from typing import Any

import numpy as np

from ransac_explorer.classify import kernels
from ransac_explorer.classify.models import (
    DecisionRule,
    KernelModel,
    LinearModel,
    one_per_class,
    one_per_pair,
)
from ransac_explorer.classify.settings import CONSTANT, KERNEL_LMS, ClassifierSettings
from ransac_explorer.classify.training import Examples, Step, Training, balance, median_model, some_rows
from ransac_explorer.classify.weighting import Weighting, textbook_scale
from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run

_GAIN_CAP = 0.5  # the share of a row's error that one step may remove
_MOST_VISITS = 50
_WORK_BETWEEN_CHECKS = 20_000_000


def train_online(examples: Examples, settings: ClassifierSettings, run: Run) -> Training:
    generator = np.random.default_rng(settings.random_state)
    model = first_model(examples, settings)
    epochs = _automatic_epochs(len(examples), model) if settings.epochs == AUTO else settings.epochs
    start = "from the class medians" if model.coefficients.any() else "nothing learned yet"
    steps = [Step(model, weightings(model, examples, settings), f"Start: {start}")]
    rates = [learning_rate(settings, model, 1 - k / epochs, len(examples) * (k + 0.5)) for k in range(epochs)]
    for epoch, rate in enumerate(rates):
        run.report(Progress("Epochs", epoch, epochs))
        order = generator.permutation(len(examples)) if settings.shuffle else np.arange(len(examples))
        model = learn(steps[-1], examples, order, examples.counts, rate, settings, run)
        caption = f"Epoch {epoch + 1} of {epochs}, at a learning rate of {rate:.2g}"
        steps.append(Step(model, weightings(model, examples, settings), caption))
    chosen: dict[str, Any] = {"epochs": epochs, "learning_rate": rates[0]}
    if isinstance(model, KernelModel):
        chosen |= {"kernel_width": model.width or None, "radius": _radius(settings, model)}
    return Training(steps, chosen)


def first_model(examples: Examples, settings: ClassifierSettings) -> DecisionRule:
    """All zeros, except for guarded Radaline, whose weights mean nothing without a sensible boundary."""
    count, size = examples.n_classes, examples.features.shape[1]
    n_outputs = one_per_class(count).shape[1]
    if settings.method == KERNEL_LMS:
        width = _kernel_width(examples, settings) if settings.kernel == "gaussian" else 0.0
        return KernelModel(count, False, np.zeros((n_outputs, 0)), np.zeros((0, size)), width)
    if not settings.guarded:
        return LinearModel(count, False, np.zeros((n_outputs, size + 1)))
    return median_model(examples)


def learning_rate(settings: ClassifierSettings, model: DecisionRule, left: float, seen: float) -> float:
    """η with the share `left` of the training to go, after `seen` steps."""
    if settings.learning_rate != AUTO:
        return float(settings.learning_rate)
    local = isinstance(model, KernelModel) and model.width
    return (0.2 if local else 0.1 / model.n_features) * left / (1 + seen / 5000) ** 0.5


def learn(
    before: Step,
    examples: Examples,
    order: Ints,
    counts: Ints,
    rate: float,
    settings: ClassifierSettings,
    run: Run,
) -> DecisionRule:
    """The model after a step for each row in `order`. `counts` holds the rows known of each class."""
    model, weighting = before.model, before.weightings[0]
    targets = (one_per_pair if model.pairwise else one_per_class)(model.n_classes)
    cap = _GAIN_CAP if settings.guarded or settings.learning_rate == AUTO else np.inf
    class_weights = np.ones(model.n_classes)
    if settings.guarded:
        visits = (balance(counts) // 2).clip(1, _MOST_VISITS).astype(np.intp)
        order = _revisiting(order, visits, examples.classes)
        class_weights = balance(counts) / visits

    def take_steps(steps: Any, cost_of_row: int, *arguments: Any) -> None:
        size = max(1, _WORK_BETWEEN_CHECKS // cost_of_row)
        data = examples.features, examples.classes, examples.trusted, targets, class_weights
        for start in range(0, len(order), size):
            run.check()
            steps(order[start : start + size], *data, float(rate), cap, weighting.code, *arguments)

    if isinstance(model, KernelModel):
        count = np.array([len(model.centres)])
        spare = max(0, min(settings.max_centres - len(model.centres), len(order)))
        coefficients, centres = (_with_room(part, spare) for part in (model.coefficients, model.centres.T))
        shape = model.width, _radius(settings, model)
        cost = centres.size + 20 * centres.shape[1]
        take_steps(kernels.kernel_steps, cost, weighting.reach, coefficients, centres, count, *shape)
        grown = model.centres if count[0] == len(model.centres) else centres[:, : count[0]].T.copy()
        model = replace(model, coefficients=coefficients[:, : count[0]].copy(), centres=grown)
    else:
        model = replace(model, coefficients=model.coefficients.copy())
        reach = np.full(len(model.coefficients), [item.reach for item in before.weightings])
        cost = model.n_classes * (model.n_features + model.n_classes + 20)
        take_steps(kernels.linear_steps, cost, reach, model.coefficients, model.pairwise)
    if not abs(model.coefficients).max(initial=0) < 1e12:
        raise ValueError(f"Training diverged: lower learning_rate from {rate:g}, or leave it at 'auto'.")
    return model


def weightings(
    model: DecisionRule, examples: Examples, settings: ClassifierSettings
) -> tuple[Weighting, ...]:
    if settings.guarded or not settings.robust:
        return (Weighting(settings.weight_function if settings.robust else CONSTANT),)
    errors = one_per_class(model.n_classes)[examples.classes].T - model.outputs(examples.features)
    return tuple(Weighting(settings.weight_function, textbook_scale(output)) for output in errors)


def _revisiting(order: Ints, visits: Ints, classes: Ints) -> Ints:
    """`order` with a rare class's rows repeated at even intervals, since larger steps would be capped."""
    if visits.max() == 1:
        return order
    times = visits[classes[order]]
    places = np.repeat(np.arange(len(order)), times)
    later = places + np.arange(len(places)) * len(order) // times[places]
    return order[places[np.argsort(later % len(order), kind="stable")]]


def _with_room(values: Floats, columns: int) -> Floats:
    return np.ascontiguousarray(np.hstack([values, np.zeros((len(values), columns))]))


def _automatic_epochs(n_rows: int, model: DecisionRule) -> int:
    """Large data needs fewer passes."""
    most, steps = (8, 40_000) if isinstance(model, KernelModel) else (20, 1_000_000)
    return max(1, min(most, steps // n_rows))


def _kernel_width(examples: Examples, settings: ClassifierSettings) -> float:
    """Automatic: the distance within which a typical row finds a tenth of the others."""
    if settings.kernel_width != AUTO:
        return float(settings.kernel_width)
    rows = examples.features[some_rows(len(examples), 150)]
    lengths = np.einsum("ij,ij->i", rows, rows)
    squares = (lengths[:, None] + lengths - 2 * rows @ rows.T).ravel()
    apart = squares[squares > 1e-9]
    return (
        float(np.sqrt(np.partition(apart, len(apart) // 10)[len(apart) // 10])) * 0.8 if len(apart) else 1.0
    )


def _radius(settings: ClassifierSettings, model: KernelModel) -> float:
    return 0.5 * model.width if settings.radius == AUTO else float(settings.radius)
