"""Whether the breakdown plot's chances lie within the 95% interval of the rate in independent runs."""

from dataclasses import replace
from itertools import product

import numpy as np

from ransac_explorer.core.settings import MODEL_WISE, POINT_WISE, Settings
from ransac_explorer.datasets import Recipe, SceneRecipe
from tests.benchmarks.harness import Figure
from tests.gui import calibration as c
from tests.gui.calibration import RUNS

METHODS = POINT_WISE, MODEL_WISE


def paper_grid():
    families = (
        (Recipe(), c.NETWORK, (20, 169)),
        (Recipe("case-2"), c.NETWORK, (20, 169)),
        (Recipe("line", 200), c.LINE, (4, 20)),
        (SceneRecipe("ring", 300), c.CIRCLE, (15, 100)),
    )
    for (recipe, settings, counts), share, method in product(families, (0.2, 0.4, 0.6, 0.8), METHODS):
        for n_trials in counts:
            yield replace(recipe, outlier_share=share), replace(settings, n_trials=n_trials, method=method)
    for needed, noise in product((16, 29, 75, 160), (0.05, 0.12)):
        yield Recipe(outlier_share=0.5), replace(c.NETWORK, min_support=needed, noise=noise)


def automatic_grid():
    for share in (0.4, 0.8, 0.85, 0.9):
        yield Recipe(outlier_share=share), Settings()
        yield Recipe("line", 100, outlier_share=share), Settings(n_trials=10)
        yield SceneRecipe("ring", 200, outlier_share=share), Settings(shape="circle")
    for share in (0.4, 0.7):
        yield SceneRecipe("star", 300, outlier_share=share), Settings(shape="line", n_structures="auto")


def own_grid():
    for share, n_trials, method in product((0.3, 0.5, 0.7), (10, 169), METHODS):
        yield c.as_table(Recipe(outlier_share=share)), replace(c.NETWORK, n_trials=n_trials, method=method)


def _figure(name, pairs, target=""):
    within = [c.is_within(chance, rate, RUNS) for chance, rate in pairs]
    unsure = sum(0.1 <= rate <= 0.9 for _, rate in pairs)
    counts = f"{len(pairs)} settings, {unsure} of them at a rate of 10% to 90%"
    return Figure(f"{name} ({counts})", 100 * np.mean(within), "% within", target=target)


def measure():
    every = []
    for name, grid in (("Paper", paper_grid), ("Automatic", automatic_grid), ("own data", own_grid)):
        pairs = [(c.quoted_failure(*cell), c.observed_failure(*cell, RUNS)) for cell in grid()]
        every += pairs
        yield _figure(f"Chance of failure, {name}", pairs)
    yield _figure("Chance of failure, all", every, "≥ 90%")
    for name, step in (("at the run's own share", 0.0), ("at 10 points more outliers", 0.1)):
        pairs = []
        for recipe, settings in paper_grid():
            other = replace(recipe, outlier_share=recipe.outlier_share + step)
            if np.isfinite(chance := c.drawn_poor_start(recipe, settings, other.outlier_share)):
                pairs.append((chance, c.observed_poor_start(other, settings, RUNS)))
        yield _figure(f"Chance of a poor start, {name}", pairs)
