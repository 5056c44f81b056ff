"""The cell to blame, each input's contribution, and rows that lack inputs."""

import json

import numpy as np
import pandas as pd
import pytest

from ransac_explorer import PointWiseRANSAC, cli, load_model, read_table, save_model
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.settings import Settings
from ransac_explorer.fit import fit
from ransac_explorer.prepare.screening import screened
from ransac_explorer.tables.selection import choose, select
from tests.outputs.examples import read_rows
from tests.tables.stones import stones


def fitted(frame, forced=None, **options):
    return PointWiseRANSAC(model="linear", **options).fit(
        frame.drop(columns="price"), frame.price, forced=forced
    )


def test_the_reason_names_the_cell_and_what_was_expected(tmp_path):
    frame = stones()
    true = frame.copy()
    frame.loc[3, "width"] *= 10
    frame.loc[7, ["length", "width"]] = 0  # these two agree with each other
    frame.loc[frame.length.idxmax(), "width"] = frame.width.quantile(0.1)  # a usual width, but not here
    model, rows = fitted(frame), sorted([3, 7, true.length.idxmax()])
    cells = model.result_.verdict.cells
    assert np.flatnonzero(~model.inlier_mask_).tolist() == rows
    assert set(zip(cells.rows, cells.columns, strict=True)) == {(7, 0), *((row, 1) for row in rows)}
    assert cells.expected == pytest.approx(true.to_numpy()[cells.rows, cells.columns], rel=0.08)
    assert model.reasons_[3] == f"width {frame.width[3]:g}; about {cells.expected[0]:.2g} expected"
    assert (
        model.sheet_.counts.endswith("3 with inputs that contradict one another")
        and model.sheet_.all_rows.n_rows == 400
    )
    save_model(model, tmp_path / "model.json")
    assert (load_model(tmp_path / "model.json").judge(frame, frame.price).reasons() == model.reasons_).all()
    assert fitted(frame, forced=1 * (frame.index == 3)).inlier_mask_[3]
    assert not len(fitted(frame, refinement="threshold").result_.verdict.cells)


@pytest.mark.parametrize("seed", range(12))
def test_clean_inputs_contradict_nothing(seed):
    random = np.random.default_rng(seed)
    n_rows, n_inputs = int(random.choice([30, 200, 2000])), int(random.integers(2, 9))
    inputs = (
        random.standard_t(4, (n_rows, 2)) @ random.normal(size=(2, n_inputs))
        + random.standard_t(6, (n_rows, n_inputs)) / 10
    )
    inputs = np.exp(inputs / 3) if seed % 2 else inputs
    assert len(screened(Problem.from_arrays(inputs, inputs[:, 0]), True).cells) <= n_rows // 1000


def test_a_rare_kind_of_row_may_have_a_relation_of_its_own():
    frame = stones(1000).assign(cut=np.where(np.arange(1000) < 15, "pear", "round"))
    frame.loc[:14, "width"] -= 1.5
    assert not len(fitted(frame).result_.verdict.cells)


@pytest.mark.parametrize("model", ["linear", "polynomial", "network"])
def test_contributions_add_up_to_the_fit(model):
    frame = stones(150).assign(mine=["a", "b", "b"] * 50)
    X, y = frame[["length", "polish", "mine"]], frame.price + 40 * (frame.mine == "a")
    estimator = PointWiseRANSAC(model=model).fit(X, y)
    parts = estimator.contributions(X)
    assert np.ptp(estimator.predict(X) - parts.sum(axis=1)) < 1e-6
    assert parts[:3, 2] == pytest.approx([40, 0, 0], abs=3)
    assert np.polyfit(frame.polish, parts[:, 1], 1)[0] == pytest.approx(20, rel=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_rows_with_gaps_are_judged_with_a_wider_band(seed):
    random = np.random.default_rng(seed)
    inputs, missing = random.normal(size=(400, 8)), random.random((400, 8)) < 0.2
    inputs[:, 1] = 0.9 * inputs[:, 0] + 0.44 * inputs[:, 1]
    bad = np.arange(400) % 20 == 0
    target = inputs[:, :4] @ [2, 0, 1, 0.5] + random.normal(0, 0.2, 400) + 15 * bad
    result = fit(Problem.from_arrays(np.where(missing, np.nan, inputs), target, missing=missing), Settings())
    assert (~result.inlier_mask[bad]).mean() >= 0.9 and (~result.inlier_mask[~bad]).mean() <= 0.01
    assert result.plan.noise == pytest.approx(0.2, rel=0.25)
    # Without the first input, the second tells most of it.
    only_first = missing[:, 0] & ~missing[:, 1:4].any(axis=1)
    assert np.median(result.verdict.noise[only_first]) == pytest.approx(np.hypot(0.2, 2 * 0.44), rel=0.25)


def test_the_command_judges_a_gap_but_skips_a_stray_word(tmp_path, capsys):
    frame = stones(100).astype(object).assign(mine=["a", "b"] * 50)
    frame.loc[1, "polish"], frame.loc[2, "polish"], frame.loc[3, "mine"] = None, "<0.1", None
    frame.loc[4, ["length", "price"]] = None, 900
    frame.loc[5, ["length", "width", "weight", "polish", "mine"]] = None
    frame.to_csv(tmp_path / "a.csv", index=False)
    words = [
        "fit",
        str(tmp_path / "a.csv"),
        "--target",
        "price",
        "--json",
        "--output",
        str(tmp_path / "b.csv"),
    ]
    assert cli.main(words) == 0 and "incomplete-rows" in json.loads(capsys.readouterr().out)["note_codes"]
    rows = read_rows(tmp_path / "b.csv")
    assert [row["verdict"] for row in rows[1:6]] == ["inlier", "skipped", "inlier", "outlier", "skipped"]
    assert rows[1]["polish"] == ""
    assert cli.main([*words, "--complete-rows"]) == 0 and json.loads(capsys.readouterr().out)["skipped"] == 5


def test_the_impossible_diamonds(data_folder):
    table = read_table(data_folder / "lab" / "diamonds.csv")
    result, sizes = (
        fit(select(table, choose(table, "price")).problem, Settings()),
        pd.DataFrame(table[["x", "y", "z"]], columns=list("xyz")),
    )
    wrong = (sizes == 0) | (sizes > 20)
    named = [
        all(
            f"{name} {sizes[name][row]:g}; about" in result.outcome.reasons[row]
            for name in "xyz"
            if wrong[name][row]
        )
        for row in np.flatnonzero(wrong.any(axis=1))
    ]
    assert len(named) == 23 and sum(named) >= 21
    assert (~result.inlier_mask[~wrong.any(axis=1)]).mean() <= 0.01
