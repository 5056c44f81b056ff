"""Each kind of fault, on several shapes and sizes: what is flagged, and the reason that is given."""

import numpy as np
import pytest
from sklearn.datasets import load_wine

from tests.consensus.cases import fitted, flagged, rms
from tests.mixture import kinds


def cells(sizes, misses=None):
    """Six draws of each size. `misses` maps a size and a draw to the figure that it reaches."""
    marks = {cell: [pytest.mark.xfail(reason=figure)] for cell, figure in (misses or {}).items()}
    cases = [pytest.param(n, draw, marks=marks.get((n, draw), [])) for n in sizes for draw in range(6)]
    return pytest.mark.parametrize(("n_rows", "draw"), cases)


def reasons(result, rows):
    return set(result.verdict.reasons(rows & ~result.inlier_mask))


@cells((100, 300, 3000))
def test_a_repeated_value_is_a_fault_where_it_stands_apart(n_rows, draw):
    x, y, truth, zeros = kinds.mostly_zero(n_rows, draw)
    result = fitted(x, y)
    assert rms(result.fitted - truth) < 0.7
    assert not result.inlier_mask[zeros].any() and (~result.inlier_mask[~zeros]).sum() <= 1
    assert reasons(result, zeros) == {"repeated value"}
    assert "repeat the value 0" in result.notes[0]


@cells((300, 2000), {(300, 4): "2.3% flagged"})
def test_a_repeated_value_is_a_floor_where_it_touches(n_rows, draw):
    x, y = kinds.rain(n_rows, draw)
    result = fitted(x, y)
    assert result.inlier_mask.mean() > 0.98 and result.inlier_mask[y == 0].all()


@cells((200, 2000))
def test_a_wall_is_not_noise_on_the_floor(n_rows, draw):
    x, y, wall = kinds.floor_and_wall(n_rows, draw)
    result = fitted(x, y)
    assert result.plan.noise == pytest.approx(0.005, rel=0.2)
    assert result.inlier_mask[wall].mean() < 0.05 and result.inlier_mask[~wall].mean() > 0.98
    assert reasons(result, wall) & {"in a burst", "in a clump"}


@cells((30, 100, 1000))
def test_a_line_rejects_the_rows_that_saturate(n_rows, draw):
    x, y, shortfall = kinds.saturating(n_rows, draw)
    inliers = fitted(x, y, model="linear").inlier_mask
    assert not inliers[shortfall > 4].any() and inliers[shortfall == 0].mean() > 0.95


@cells((120, 500, 3000))
def test_a_burst_is_not_wide_noise(n_rows, draw):
    x, y, errors = kinds.burst(n_rows, draw)
    result = fitted(x, y)
    assert result.inlier_mask[abs(errors) > 0.6].mean() < 0.1
    assert result.inlier_mask[abs(errors) < 0.25].all()


@cells((25, 45, 200), {(25, 2): "a parabola"})
def test_far_rows_buy_no_term(n_rows, draw):
    x, y, count = kinds.giants(n_rows, draw)
    result = fitted(x, y)
    assert result.plan.model == "linear" and not result.inlier_mask[-count:].any()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("extra_column", [False, True])
@pytest.mark.parametrize(
    ("shape", "limit"), [("line", 0.05), ("case-1", 0.06), ("sine", 0.05), ("step", 0.15), ("surface", 0.12)]
)
def test_the_curve_makes_no_detour_through_clumps(shape, limit, extra_column, seed):
    x, y, test, truth = kinds.clumped(shape, seed, extra_column)
    result = fitted(x, y)
    assert rms(result.predictor.predict(test) - truth) < limit
    assert "in a clump" in reasons(result, ~result.inlier_mask)


def test_the_wine_table_has_one_answer():
    table, answers = load_wine().data, set()
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(len(table))
        result = fitted(np.delete(table, 1, axis=1)[order], table[order, 1], random_state=seed)
        answers.add(frozenset(order[~result.inlier_mask].tolist()))
    assert len(answers) == 1


@pytest.mark.parametrize("seed", range(12))
def test_the_order_of_the_rows_changes_nothing(seed):
    random = np.random.default_rng(seed)
    n_rows = (40, 300, 6000)[seed % 3]
    x = random.normal(size=(n_rows, 1 + seed % 4)).round(seed % 2 + 1)  # rounded, so that rows tie
    y = (np.sin(2 * x[:, 0]) + 0.2 * random.standard_t(2, n_rows)).round(2)
    y[:3] += 50
    order = random.permutation(n_rows)
    one, other = fitted(x, y), fitted(x[order], y[order])
    assert np.array_equal(one.inlier_mask[order], other.inlier_mask) and flagged(one)
    assert one.fitted[order] == pytest.approx(other.fitted, abs=1e-9)
