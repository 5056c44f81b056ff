"""The chances that the breakdown plot gives, beside rates that are counted in runs of their own."""

from dataclasses import replace

import numpy as np

from ransac_explorer.consensus.poor_start import is_poor
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import PAPER_SETTINGS, Settings
from ransac_explorer.datasets import SceneRecipe
from ransac_explorer.fit import fit
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.fit.breakdown import own_trials_curve
from ransac_explorer.gui.fit.document import Details
from ransac_explorer.gui.study.observed import RUNS_HERE, begin_observing, rerun_some
from ransac_explorer.state.state import State, TableSource
from ransac_explorer.study.results import wilson_interval
from ransac_explorer.tables.memory import table_from

RUNS = 40  # that each rate is observed in
NETWORK = replace(PAPER_SETTINGS, noise=0.12, n_trials=169)
LINE = Settings(model="linear", refinement="threshold", noise=0.1, outlier_fraction=0.5, subset_size=2)
CIRCLE = Settings(shape="circle", refinement="threshold", noise=0.0075, outlier_fraction=0.5, subset_size=3)


def as_table(recipe):
    """The same rows as a user's own, whose truth the window does not know."""
    return TableSource(*table_from(*recipe.sample()))


def answer_of(source, settings):
    rows = (state := State(source, settings)).rows()
    return Answer(state, rows, fit(rows.problem, settings), Details())


def quoted_failure(source, settings):
    """The rate in the plot's note, once the reruns on data like these are done."""
    observation = begin_observing(answer_of(source, settings), Run())
    here = observation.outcomes[settings.method, None]
    while len(here) < RUNS_HERE:
        due = [item for item in observation.due() if item[0][1] is None]
        here += [failed for _, failed in rerun_some(observation, due, Run())[0]]
    failed, _, count = observation.note().removeprefix("failed, as do ").split()[:3]
    return int(failed) / int(count)


def _runs(source, settings, count):
    for seed in range(1, count + 1):
        sample = source.sample() if isinstance(source, TableSource) else replace(source, seed=seed).sample()
        yield sample, fit(sample.problem, replace(settings, random_state=seed))


def observed_failure(source, settings, count):
    """The rule of the docs, written out again."""
    own = answer_of(source, settings).result if isinstance(source, TableSource) else None
    return np.mean([_has_failed(sample, result, own) for sample, result in _runs(source, settings, count)])


def _has_failed(sample, result, own):
    def size(values):
        return np.sqrt(np.mean(values**2))

    if own is not None:
        good = own.inlier_mask
        error, truth = size((result.fitted - own.fitted)[good]), own.fitted[good]
        return error > max(2 * size(own.verdict.residuals[good]), truth.std() / 4)
    if isinstance(sample.recipe, SceneRecipe):
        points = [sample.points[sample.labels == label] for label in range(sample.recipe.structure_count)]
        misses = [min((size(item.predict(p)) for item in result.structures), default=1) for p in points]
        return max(misses) ** 2 - sample.recipe.noise**2 > (2 * sample.recipe.noise) ** 2
    scatter = size((sample.y - sample.truth(sample.X))[~sample.outlier_mask])
    return sample.rmse(result.predictor) > max(2 * scatter, sample.y_test.std() / 4)


def drawn_poor_start(recipe, settings, share):
    answer = answer_of(recipe, settings)
    return own_trials_curve(answer.result, answer.rows, np.array([share]))[0]


def observed_poor_start(recipe, settings, count):
    poor = []
    for sample, result in _runs(recipe, settings, count):
        bad = sample.outlier_mask
        poor.append(is_poor(result.start[~bad].mean(), result.start[bad].mean(), bad.mean()))
    return np.mean(poor)


def is_within(chance, rate, count):
    low, high = wilson_interval(rate, count)
    return bool(low - 1e-9 <= chance <= high + 1e-9)
