"""Files written by every version of each format still give what they gave then."""

import json

import numpy as np
import pytest

from ransac_explorer import load_model, save_model
from ransac_explorer.formats import model, project
from tests.outputs.examples import STATES, judgement, script_judgement, solve
from tests.outputs.keep_samples import SAMPLES, expected_of


def samples(pattern):
    return pytest.mark.parametrize("path", sorted(SAMPLES.glob(pattern)), ids=lambda path: path.stem)


@pytest.mark.parametrize("stored", [model.FORMAT, project.FORMAT], ids=lambda stored: stored.noun)
def test_every_version_has_samples(stored):
    kept = {int(path.name.split("-")[1]) for path in SAMPLES.glob(f"{stored.noun}-*")}
    assert kept == set(range(1, stored.version + 1)), "run python -m tests.outputs.keep_samples"


@samples("model-*.json")
def test_a_kept_model(path, tmp_path):
    expected = json.loads(expected_of(path).read_text())
    inputs, opened = np.array(expected["inputs"]), load_model(path)
    save_model(opened, tmp_path / "again.json")
    for predictor in (opened.predictor_, load_model(tmp_path / "again.json").predictor_):
        assert predictor.predict(inputs) == pytest.approx(expected["predictions"], rel=1e-8, abs=1e-8)
        if "classifier" not in path.name:
            assert predictor.noise(inputs) == pytest.approx(expected["noise"], rel=1e-8)
            reach = np.broadcast_to(expected["bands"], (2, len(inputs)))  # version 1 had one for both sides
            assert predictor.band(inputs) == pytest.approx(reach, rel=1e-4)  # float32 in a network


@samples("project-*.ransac")
def test_a_kept_project(path):
    expected, opened = json.loads(expected_of(path).read_text()), project.load_project(path)
    shown = opened.settle(solve(opened.state)[1])
    flagged, predictions = judgement(shown)
    assert (len(flagged), np.flatnonzero(flagged).tolist()) == (expected["rows"], expected["flagged"])
    assert predictions[:8] == pytest.approx(expected["first predictions"], rel=1e-7, abs=1e-7)
    if "tree" not in path.name:  # which has no stored form
        assert shown.predictor.predict(shown.problem.inputs) == pytest.approx(predictions, rel=1e-7, abs=1e-7)
    if not opened.classifies:
        assert shown.outcome.reasons[expected["flagged"]].tolist() == expected["reasons"]


@samples("script-*.txt")
def test_a_kept_script(path, tmp_path, monkeypatch):
    state = STATES[" ".join(path.stem.split("-")[2:])](tmp_path)
    monkeypatch.chdir(tmp_path)
    assert script_judgement(path.read_text("utf-8")) == judgement(solve(state)[1])
