from dataclasses import replace

import numpy as np
import pytest

from ransac_explorer import datasets
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import PAPER_SETTINGS, Settings
from ransac_explorer.fit import fit
from ransac_explorer.provisional import carried_on


@pytest.mark.parametrize(
    ("shape", "model"),
    [
        ("case-1", "auto"),
        ("line", "auto"),
        ("peak", "gaussian"),
        ("sine", "network"),
        ("surface", "polynomial"),
    ],
)
def test_it_stands_in_for_the_whole_fit_once_a_row_has_moved(shape, model):
    problem, settings = datasets.generate(shape, n_rows=300, outlier_share=0.2).problem, Settings(model=model)
    before = fit(problem, settings)
    good, bad = np.argmin(before.verdict.score), np.argmax(before.verdict.score)
    target = problem.target.copy()
    target[good], target[bad] = target[good] + 30 * before.plan.noise, before.fitted[bad]
    quick, whole = carried_on(before, moved := replace(problem, target=target), Run()), fit(moved, settings)
    assert not quick.inlier_mask[good] and quick.inlier_mask[bad]
    assert np.mean(quick.inlier_mask != whole.inlier_mask) < 0.02
    assert np.sqrt(np.mean((quick.fitted - whole.fitted) ** 2)) < 0.3 * whole.plan.noise


def test_the_papers_fit_has_no_stand_in():
    problem = datasets.case_1().problem
    assert carried_on(fit(problem, PAPER_SETTINGS), problem, Run()) is None


@pytest.mark.parametrize("name", ["ring", "star", "room", "pipe"])
def test_shapes_follow_their_points(name):
    sample = datasets.scene(name, outlier_share=0.2)
    problem, settings = sample.problem, Settings(shape=sample.recipe.shape, n_structures="auto")
    before, moved = fit(problem, settings), replace(problem, target=problem.target + 0.005)
    quick, whole = carried_on(before, moved, Run()), fit(moved, settings)
    assert datasets.scenes.mislabelled(quick.verdict.labels, whole.verdict.labels) < 0.03
    both = quick.inlier_mask & whole.inlier_mask
    assert np.median(abs(abs(quick.fitted) - abs(whole.fitted))[both]) < 0.001
