"""A fit for each group, with nothing shared."""

import os
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from ransac_explorer import PointWiseRANSAC, load_model, save_model
from ransac_explorer.core.problem import Problem, Variable
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.groups import helpers
from ransac_explorer.groups.driver import fit_problem
from ransac_explorer.groups.fits import GroupCache
from tests.groups.plates import lines, plates, terms


@pytest.mark.parametrize("model", ["auto", "linear", "spline", "dose-response", "tree"])
def test_groups_equal_separate_fits_exactly(model):
    frame = plates(3, noise=np.array([0.5, 2, 4])).sample(frac=1, random_state=0)
    errors, options = (
        1 + frame.dose.to_numpy() / 100,
        {"model": model, "n_trials": 8 if model == "tree" else "auto"},
    )
    whole = PointWiseRANSAC(group="drug", **options).fit(
        frame[["drug", "dose"]], frame.response, errors=errors
    )
    for name in frame.drug.unique():
        rows = (frame.drug == name).to_numpy()
        alone = PointWiseRANSAC(**options).fit(
            frame[rows][["dose"]], frame.response[rows], errors=errors[rows]
        )
        assert (whole.inlier_mask_[rows] == alone.inlier_mask_).all()
        assert (whole.outlier_score_[rows] == alone.outlier_score_).all()
        assert (whole.predict(frame[["drug", "dose"]])[rows] == alone.predict(frame[rows][["dose"]])).all()
        assert whole.groups_[name].noise == alone.noise_
        own = [
            (item.name, item.value, item.lower) for item in whole.coefficients_ or () if item.group == name
        ]
        assert own == [(item.name, item.value, item.lower) for item in alone.coefficients_ or ()]


def test_a_group_that_cannot_be_fitted_stops_nothing(tmp_path):
    frame = pd.concat([plates(2), plates(3).iloc[-2:]], ignore_index=True)
    X = frame[["dose", "drug"]]
    model = PointWiseRANSAC(model="dose-response", group=1).fit(X, frame.response)
    assert "Too few rows" in model.groups_["d0002"].failure and model.notes_[0].code == "group-failed"
    assert (model.inlier_mask_[:40] == ~frame.bad[:40]).all() and not model.inlier_mask_[40:].any()
    assert model.reasons_[-1] == "its group could not be fitted" and model.sheet_.counts.startswith("2 of 40")
    save_model(model, tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.predict(frame), model.result_.fitted)
    assert np.isnan(loaded.predict(frame)[40:]).all() and loaded.summary() == model.summary()
    with pytest.raises(ValueError, match=r"No group can be fitted.*Too few rows"):
        clone(model).fit(X[-2:], frame.response[-2:])


def test_numbers_in_an_array_can_be_the_group():
    frame = lines(slopes=(1, 2, 3))
    X = np.column_stack([frame.site.str[1].astype(int) * 10, frame.x])
    model = PointWiseRANSAC(model="linear", group=0).fit(X, frame.y)
    assert list(model.groups_) == ["0", "10", "20"]
    assert model.predict([[20, 5], [0, 5]]) == pytest.approx([21, 5], abs=0.3)
    assert model.invert([21], group=20)[0] == pytest.approx(5, abs=0.1)
    low, high = model.predict_interval(X)
    assert (low < model.predict(X)).all() and (model.predict(X) < high).all()
    assert model.judge([[10, 5], [0, 5]], [13, 13]).inliers.tolist() == [True, False]
    with pytest.raises(ValueError, match="not a category that the model knows"):
        model.predict([[30, 5]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "plate"}, "group must be a column of X: one of 'site' and 'x'"),
        ({"group": 2}, "from 0 to 1"),
        ({"shared": ["x"]}, "without a group"),
        ({"group": "site", "shared": ["x"]}, "Only an equation or a line"),
        ({"group": "site", "shared": ["b"], "model": "linear"}, "the parameters are intercept, x"),
        ({"group": "site", "shared": 3}, "a list of names"),
    ],
)
def test_a_mistake_is_named(options, message):
    frame = lines()
    with pytest.raises(ValueError, match=message):
        PointWiseRANSAC(**options).fit(frame[["site", "x"]], frame.y)


def test_an_edit_refits_its_own_group_alone():
    frame, cache, settings = lines(), GroupCache(), Settings(model="linear")
    variables = Variable("x"), Variable("site", "category", ("s0", "s1", "s2"))
    inputs = np.column_stack([frame.x, frame.index // 15])
    before, after = (
        fit_problem(Problem.from_arrays(inputs, y, variables, group=1), settings, fits=cache)
        for y in (frame.y, frame.y + 9 * (frame.index == 20))
    )
    assert [old.fit is new.fit for old, new in zip(before.groups, after.groups, strict=True)] == [
        True,
        False,
        True,
    ]
    assert np.flatnonzero(~after.inlier_mask).tolist() == [20]


def _slow_here(item, run):
    """The first process dawdles until a helper has done an item, which leaves a mark."""
    number, home, mark = item
    if os.getpid() != home:
        mark.touch()
    deadline = time.monotonic() + (30 if number == 3 else 0.2 * (number == 4))
    while os.getpid() == home and time.monotonic() < deadline and (number == 4 or not mark.exists()):
        time.sleep(0.01)
    return number, os.getpid()


def test_helpers_take_items_from_the_back_and_the_order_is_kept(monkeypatch, tmp_path):
    monkeypatch.setattr(helpers, "_WORTH_STARTING", 0)
    monkeypatch.setattr(helpers, "_WORTH_ASKING", 0)
    items = [(number, os.getpid(), tmp_path / "mark") for number in range(40)]
    numbers, processes = zip(*helpers.map_with_helpers(_slow_here, items, Run(workers=2)), strict=True)
    assert numbers == tuple(range(40)) and processes[0] == os.getpid() != processes[-1]
    # What cannot be sent is done here.
    assert (
        list(helpers.map_with_helpers(lambda item, run: 1, [(n for n in ())] * 40, Run(workers=2)))
        == [1] * 40
    )


def test_the_published_fits(data_folder):
    def fitted(name, inputs, target, **options):
        frame = pd.read_csv(data_folder / "lab" / name)
        model = PointWiseRANSAC(group=inputs[0], noise_model="constant", **options).fit(
            frame[inputs], frame[target]
        )
        return {key: item.value for key, item in terms(model).items()}

    kinetics = "Puromycin.csv", ["state", "conc"], "rate"
    assert list(fitted(*kinetics, model="michaelis-menten").values()) == pytest.approx(
        [212.68, 0.06412, 160.28, 0.04771], rel=1e-4
    )
    assert list(fitted(*kinetics, model="michaelis-menten", shared=["km"]).values()) == pytest.approx(
        [0.05797, 208.63, 166.60], rel=1e-4
    )
    gas = fitted("whiteside.csv", ["Insul", "Temp"], "Gas", model="linear")
    assert (gas["Before", "Temp"], gas["After", "Temp"]) == pytest.approx((-0.3932, -0.2779), abs=1e-4)
