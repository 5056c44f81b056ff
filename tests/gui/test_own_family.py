"""A family that is defined in this one file works everywhere, with no change to the package."""

from dataclasses import dataclass

import numpy as np
import pytest

from ransac_explorer import PointWiseRANSAC, load_model, read_table, register_family, save_model
from ransac_explorer.core.catalog import FAMILIES
from ransac_explorer.core.records import ArrayRecord
from ransac_explorer.export.rows import result_columns
from ransac_explorer.export.writer import write_columns
from ransac_explorer.models.protocol import Family, Fit, Learner, Model, ModelRecord, Trial, TrialModel
from ransac_explorer.tables.memory import table_from_problem
from tests.gui.driving import settle


def waves(x):
    return np.array([np.ones(x.shape[1]), np.sin(3 * x[0]), np.cos(3 * x[0])])


@dataclass(frozen=True)
class Wave(Model):
    weights: np.ndarray
    description = "one wave"

    def predict(self, x):
        return self.weights @ waves(x)

    def record(self):
        return WaveRecord(ArrayRecord.of(self.weights))


class WaveRecord(ModelRecord, frozen=True, tag="wave"):
    weights: ArrayRecord

    def model(self, n_features):
        return Wave(self.weights.floats())


@dataclass(frozen=True)
class WaveLearner(Learner):
    basis: np.ndarray

    def fit(self, y, precision, previous):
        curvature = (self.basis * precision) @ self.basis.T + 1e-9 * np.eye(3)
        weights = np.linalg.solve(curvature, self.basis @ (precision * y))
        variance = (self.basis * np.linalg.solve(curvature, self.basis)).sum(axis=0)
        return Fit(Wave(weights), weights @ self.basis, variance, 3, np.linalg.slogdet(curvature)[1] / 2)


@dataclass(frozen=True)
class WaveTrial(TrialModel):
    name, n_weights = "wave", 3

    def fit_subsets(self, x, y, subsets):
        return np.array([np.linalg.lstsq(waves(x[:, rows]).T, y[rows])[0] for rows in subsets])

    def predict_trials(self, weights, prepared):
        return weights @ waves(prepared)


@dataclass(frozen=True)
class WaveFamily(Family):
    name, records, automatic = "wave", (WaveRecord,), True

    def learner(self, data, rows, run, plain=False):
        return WaveLearner(waves(data.features(self.encoding(data), rows)))

    def trial(self, data, settings):
        return Trial(WaveTrial(), self.encoding(data))


_random = np.random.default_rng(0)
X = np.linspace(-1, 1, 120)[:, None]
TRUTH = 5 + 2 * np.sin(3 * X[:, 0] / X.std() + 1)
MOVED = np.arange(120) % 10 == 3
Y = TRUTH + 0.1 * _random.normal(size=120).clip(-1.8, 1.8) + 3 * MOVED


@pytest.fixture(autouse=True)
def registered():
    register_family(WaveFamily())
    yield
    FAMILIES.remove("wave")


@pytest.mark.parametrize(
    "settings", [{"model": "wave"}, {"model": "wave", "refinement": "threshold", "noise": 0.15}, {}]
)
def test_in_the_estimator(settings, tmp_path):
    model = PointWiseRANSAC(**settings).fit(X, Y)
    assert model.plan_.model == "wave" and np.array_equal(model.inlier_mask_, ~MOVED)
    save_model(model, tmp_path / "wave.json")
    assert load_model(tmp_path / "wave.json").predict(X) == pytest.approx(TRUTH, abs=0.05)


def test_in_the_window_its_timeline_and_its_rows(window, tmp_path):
    window.open_table(*table_from_problem(PointWiseRANSAC().fit(X, Y).result_.problem))
    window.document.set(model="wave")
    settle(window)
    result = window.document.result
    assert result.predictor.description == "one wave"
    captions = set()
    for step in (0, 5, result.votes.n_trials, result.votes.n_trials + 1):
        window.view.timeline.go(step)
        settle(window)
        captions.add(window.view.scene.caption)
    assert len(captions) == 4 and any("3 rows drawn" in caption for caption in captions)
    write_columns(tmp_path / "rows.csv", result_columns(window.document.answer.rows, result))
    assert read_table(tmp_path / "rows.csv")["fit"] == pytest.approx(TRUTH, abs=0.05)


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(ValueError, match="taken"):
        register_family(type("Impostor", (WaveFamily,), {"name": "linear"})())
