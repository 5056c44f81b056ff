"""Notes are rare, and say something that can be acted on. So do the coefficients and a far prediction."""

import numpy as np
import pytest
from sklearn.feature_selection import RFE

from ransac_explorer import ExtrapolationWarning, PointWiseRANSAC, datasets, save_model
from ransac_explorer.cli import main
from tests.consensus.cases import fitted

_random = np.random.default_rng(0)
X = np.linspace(0, 10, 200)
Y = 2 * X + 0.2 * _random.normal(size=200)
SOME = _random.random(200) < 0.2


def notes(result):
    return {note.code: note for note in result.notes}


@pytest.mark.parametrize(
    ("y", "words"),
    [
        (np.where(SOME, -99, Y), "All of them repeat the value -99."),
        (np.where(SOME, Y + 9, Y), "All of them lie above the curve"),
        (np.where(X > 8, _random.uniform(-30, 0, 200), Y), "of them have x from 8."),
        (np.where(SOME, _random.uniform(-20, 40, 200), Y), "scatter on both sides"),
    ],
)
def test_many_flags_come_with_what_the_rows_have_in_common(y, words):
    assert words in notes(fitted(X, y))["many-flagged"]


def test_the_papers_algorithms_say_so_too():
    assert "many-flagged" in notes(fitted(X, np.where(SOME, Y + 9, Y), refinement="threshold"))


@pytest.mark.parametrize("n_rows", [12, 40, 200])
def test_a_plain_fit_has_no_note(n_rows):
    y = Y[:n_rows] + 5 * (np.arange(n_rows) == 5)
    assert fitted(X[:n_rows], y).notes == ()


@pytest.mark.parametrize("n_rows", [3, 4, 5])
def test_too_few_rows_to_find_an_outlier_are_noted(n_rows):
    assert "too-few-rows" in notes(fitted(X[::40][:n_rows], Y[::40][:n_rows]))
    assert "too-few-rows" not in notes(fitted(X[::40][:n_rows], Y[::40][:n_rows], noise=0.2))


@pytest.mark.parametrize("share", [0.5, 0.7, 0.8])
def test_a_count_of_trials_that_the_fit_chose_is_not_blamed(share):
    sample = datasets.case_1(share)
    assert "too-few-trials" not in notes(fitted(sample.X, sample.y))


def test_a_constant_column_keeps_its_place_among_the_coefficients():
    x = np.column_stack([_random.normal(size=200), np.ones(200), X])
    model = PointWiseRANSAC(model="linear").fit(x, Y + 0.5 * x[:, 0])
    assert model.coef_ == pytest.approx([0.5, 0, 2], abs=0.05)
    assert RFE(model, n_features_to_select=2).fit(x, Y + 0.5 * x[:, 0]).support_.tolist() == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize("model", ["auto", "network", "tree"])
def test_far_outside_the_data_the_band_widens_and_predict_warns(model):
    fit = PointWiseRANSAC(model=model).fit(X[:, None], np.sin(X) + Y - 2 * X)
    far = np.array([[9.0], [12], [15], [25], [100], [1000]])
    lower, upper = fit.predict_band(far)
    assert (np.diff(upper - lower) > 0).all()
    with pytest.warns(ExtrapolationWarning, match="4 of 6 rows"):
        fit.predict(far)


def test_the_predict_command_says_when_it_extrapolates(tmp_path, capsys):
    save_model(PointWiseRANSAC().fit(X[:, None], Y), tmp_path / "model.json")
    (tmp_path / "new.csv").write_text("x\n1\n5\n500\n")
    main(
        [
            "predict",
            *(str(tmp_path / name) for name in ("model.json", "new.csv")),
            "--output",
            str(tmp_path / "out.csv"),
        ]
    )
    assert "extrapolates in 1 of 3 rows" in capsys.readouterr().err
