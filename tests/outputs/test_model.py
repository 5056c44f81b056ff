import json
from random import Random

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

import ransac_explorer
from ransac_explorer import (
    ROLAM,
    ModelWiseRANSAC,
    PointWiseRANSAC,
    datasets,
    load_model,
    read_table,
    save_model,
)
from ransac_explorer.formats.model import SavedModel, write_model
from tests.outputs.damage import spoilt_bytes, spoilt_json
from tests.outputs.examples import STATES, labels_file, line, mixed_frame, solve


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def reloaded(model, path):
    save_model(model, path)
    return load_model(path)


@pytest.mark.parametrize("family", ["network", "linear", "polynomial", "spline"])
@pytest.mark.parametrize("shape", ["case-1", "surface"])
def test_a_regressor_predicts_and_judges_the_same(path, family, shape):
    X, y = datasets.generate(shape, n_rows=150, outlier_share=0.1)
    model = ModelWiseRANSAC(model=family, n_trials=np.int64(50)).fit(X, y)
    again = reloaded(model, path)
    assert type(again) is ModelWiseRANSAC and again.get_params() == model.get_params()
    assert np.array_equal(again.predict(X), model.predict(X))
    assert np.array_equal(again.predict_band(X), model.predict_band(X))
    assert np.array_equal(again.judge(X, y).score, model.judge(X, y).score)
    assert again.coefficients_ == model.coefficients_


@pytest.mark.parametrize("name", ["OLAM", "Adaline", "ROLAM", "Radaline", "KernelLMS"])
@pytest.mark.parametrize("labels", [[3, 10, 20], ["a", "b", "c"], [False, True, True]])
def test_a_classifier_keeps_its_labels(path, name, labels):
    X = np.arange(60.0)[:, None]
    model = getattr(ransac_explorer, name)().fit(X, np.repeat(labels, 20))
    again = reloaded(model, path)
    assert type(again) is type(model) and again.predict(X).dtype == model.predict(X).dtype
    assert np.array_equal(again.decision_function(X), model.decision_function(X))
    assert np.array_equal(again.predict(X), model.predict(X))


def test_inputs_are_matched_by_name(path):
    frame = mixed_frame()
    X = frame[["when", "site", "dose"]]
    model = PointWiseRANSAC().fit(X, frame["level"])
    for again in (reloaded(model, path), reloaded(load_model(path), path)):
        assert np.array_equal(again.predict(frame[frame.columns[::-1]]), model.predict(X))
    with pytest.raises(ValueError, match="needs a column 'dose'"):
        again.predict(frame.drop(columns="dose"))


def test_a_model_from_the_window_takes_and_gives_the_users_units(tmp_path, path):
    state = STATES["mixed file"](tmp_path)
    rows, result = solve(state)
    write_model(path, SavedModel.of(result.predictor, state.settings))
    frame = read_table(tmp_path / "mixed.csv").to_pandas().iloc[20:60]
    assert np.array_equal(
        load_model(path).predict(frame), 10 ** result.fitted[(rows.ids >= 20) & (rows.ids < 60)]
    )


def test_a_classifier_from_the_window_gives_labels_of_the_files_own_type(tmp_path, path):
    state = STATES["labels"](tmp_path)
    write_model(path, SavedModel.of(solve(state)[1].predictor, state.settings))
    frame = pd.read_csv(labels_file(tmp_path))
    assert load_model(path).score(frame, frame["kind"]) > 0.85


def test_what_cannot_be_saved_says_so_and_writes_nothing(path):
    with pytest.raises(ValueError, match=r"Ridge.*cannot be stored"):
        save_model(PointWiseRANSAC(model=Ridge(), n_trials=5).fit(*line()), path)
    with pytest.raises(ValueError, match="not a Ridge"):
        save_model(Ridge(), path)
    with pytest.raises(NotFittedError):
        save_model(PointWiseRANSAC(), path)
    assert not path.exists()


def test_foreign_and_newer_files_are_refused(path):
    save_model(PointWiseRANSAC().fit(*line()), path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 99}))
    with pytest.raises(ValueError, match="newer version"):
        load_model(path)
    for data in (b"", b"x,y\n1,2\n", b'{"a": 1}', b"\x80\x04K\x01."):
        path.write_bytes(data)
        with pytest.raises(ValueError, match="not a RANSAC Explorer model"):
            load_model(path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    "model", [*(PointWiseRANSAC(model=name) for name in ("network", "spline", "linear")), ROLAM()], ids=repr
)
def test_any_damage_gives_a_model_or_a_clear_error(path, model):
    X, y = line()
    save_model(model.fit(X, y > 10 if isinstance(model, ROLAM) else y), path)
    sound, random, refused = path.read_bytes(), Random(0), 0
    for spoil in [spoilt_bytes, spoilt_json, spoilt_json] * 100:
        path.write_bytes(spoil(sound, random))
        try:
            again = load_model(path)
        except ValueError as error:
            refused += 1
            assert "model.json" in str(error) and "\n" not in str(error)
        else:
            assert again.predict(X).shape == y.shape
    assert refused > 150


def test_a_missing_model_file_is_bad_input(tmp_path):
    with pytest.raises(ValueError, match="There is no file"):
        load_model(tmp_path / "absent.json")


@pytest.mark.parametrize("constant", ["NaN", "Infinity", "1e999"])
def test_a_weight_that_is_no_number_is_refused(path, constant):
    X, y = line()
    save_model(ROLAM().fit(X, y > 10), path)
    content = json.loads(path.read_text())
    content["predictor"]["coefficients"]["values"][0] = "here"
    path.write_text(json.dumps(content).replace('"here"', constant))
    with pytest.raises(ValueError, match="damaged model"):
        load_model(path)
