"""A series through the command and through saved models."""

import csv

import numpy as np
import pytest

from ransac_explorer import PointWiseRANSAC, load_model, save_model
from ransac_explorer.cli import main
from tests.guide_files import sensor_log
from tests.series.signals import cyclic, spoilt


def test_the_cleaned_series_keeps_every_timestamp(tmp_path):
    hours, clean = cyclic(1000, 24, 0)
    y, _ = spoilt(clean, 0)
    stamps = [str(np.datetime64("2024-01-01T00:00") + np.timedelta64(int(hour), "h")) for hour in hours]
    cells = [f"{value:.3f}" for value in y]
    source, cleaned = tmp_path / "log.csv", tmp_path / "cleaned.csv"
    source.write_text("\n".join(["time,level", *map(",".join, zip(stamps, cells, strict=True))]))
    assert not main(["fit", str(source), "--period", "86400,604800", "--cleaned", str(cleaned)])
    rows = list(csv.DictReader(cleaned.read_text("utf-8-sig").splitlines()))
    assert [row["time"] for row in rows] == stamps
    assert abs(np.array([float(row["level"]) for row in rows]) - clean).max() < 5
    for row, cell in zip(rows, cells, strict=True):
        if row["replaced"] == "yes":
            assert float(row["original"]) == float(cell) and row["reason"]
        else:
            assert (row["level"], row["original"], row["reason"]) == (cell, "", "")


@pytest.mark.parametrize("settings", [{}, {"period": (24, 168), "outlier_side": "above"}, {"wrap": 40}])
@pytest.mark.parametrize("n_inputs", [1, 2])
def test_a_saved_series_predicts_and_judges_alike(tmp_path, settings, n_inputs):
    times, y = cyclic(800, 24, 0)
    x = np.column_stack([times, np.random.default_rng(0).integers(0, 9, 800)])[:, :n_inputs]
    y = (y + 9 * (times > 500)) % settings.get("wrap", np.inf)
    model = PointWiseRANSAC(**settings).fit(x, y)
    save_model(model, tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert loaded.periods_ == model.periods_ and loaded.get_params() == model.get_params()
    assert loaded.predict(x) == pytest.approx(model.predict(x))
    assert np.array_equal(loaded.judge(x, y - 5).inliers, model.judge(x, y - 5).inliers)


def test_the_note_on_many_flags_names_the_runs_that_hold_most_of_them():
    log = sensor_log()
    model = PointWiseRANSAC().fit(log[["time"]], log["temperature"])
    (note,) = (note for note in model.notes_ if note.code == "many-flagged")
    assert "stuck" in note and "shifted" in note
