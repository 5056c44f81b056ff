"""The `shapes` command, and several structures in `fit` and `predict`."""

import json

import numpy as np
import pandas as pd
import pytest

from ransac_explorer import ShapeRANSAC, datasets, load_model
from ransac_explorer.cli import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    points = datasets.scene("circles", n_structures=2, n_rows=300).points
    pd.DataFrame({"id": range(300), "X": points[:, 0], "Y": points[:, 1], "shade": points[::-1, 0]}).to_csv(
        "rings.csv", index=False
    )
    return tmp_path


def test_every_output_has_the_estimators_structures(folder, capsys):
    files = (
        "--output rows.csv --inliers kept.csv --curve outline.csv --parameters terms.csv --save-model m.json"
    )
    assert main(f"shapes rings.csv --shape circle --n-structures auto --json {files}".split()) == 0
    printed, rows = json.loads(capsys.readouterr().out), pd.read_csv("rows.csv")
    model = ShapeRANSAC("circle", n_structures="auto").fit(rows[["X", "Y"]])
    assert printed["rows"] == 300 and printed["columns"] == ["X", "Y"] and len(printed["structures"]) == 2
    assert (
        rows["structure"].tolist()
        == model.labels_.tolist()
        == load_model("m.json").predict(rows[["X", "Y"]]).tolist()
    )
    assert pd.read_csv("kept.csv")["structure"].tolist() == model.labels_[model.inlier_mask_].tolist()
    for label, outline in pd.read_csv("outline.csv").groupby("structure"):
        assert model.transform(outline[["X", "Y"]])[:, label].max() < 1e-6
    assert len(pd.read_csv("terms.csv")) == 6
    assert main(["predict", "m.json", "rings.csv", "--output", "again.csv"]) == 0
    assert pd.read_csv("again.csv")["structure"].tolist() == model.labels_.tolist()


def test_a_figure_and_a_report_speak_of_shapes(folder, qapp):
    assert main(["shapes", "rings.csv", "--shape", "circle", "--figure", "f.svg", "--report", "r.html"]) == 0
    assert "Points and shapes" in (folder / "f.svg").read_text("utf-8")
    report = (folder / "r.html").read_text("utf-8")
    assert "Circles were sought by perpendicular distance" in report and "was modelled from" not in report


def test_a_point_that_lacks_a_coordinate_is_skipped(folder):
    table = pd.read_csv("rings.csv")
    table.loc[4, "X"] = np.nan
    table.to_csv("rings.csv", index=False)
    assert (
        main(["shapes", "rings.csv", "--shape", "plane", "--columns", "X,Y,shade", "--output", "o.csv"]) == 0
    )
    assert pd.read_csv("o.csv")["verdict"].eq("skipped").tolist() == [row == 4 for row in range(300)]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--shape plane --columns X,Y", "needs 3 columns"),
        ("--shape circle --columns X,nope", "nope"),
        ("--shape circle --rows 1:2", "Too few points"),
        ("--shape line --method model-wise --min-support 3", "no effect"),
    ],
)
def test_a_mistake_gets_a_plain_message(folder, capsys, flags, words):
    assert main(["shapes", "rings.csv", *flags.split()]) == 1
    assert words in capsys.readouterr().err


def test_several_curves_are_exported_and_applied(folder, capsys):
    random = np.random.default_rng(0)
    x, first = random.uniform(0, 10, 200), np.arange(200) < 120
    y = np.where(first, 2 * x, 40 - x) + random.normal(0, 0.2, 200)
    pd.DataFrame({"x": x, "y": y}).to_csv("two.csv", index=False)
    files = "--curve grid.csv --cleaned clean.csv --save-model m.json"
    assert main(f"fit two.csv --n-structures auto {files}".split()) == 0
    grid = pd.read_csv("grid.csv")
    assert np.allclose(grid["fit"], np.where(grid["structure"] == 0, 2 * grid["x"], 40 - grid["x"]), atol=0.2)
    assert main(["predict", "m.json", "two.csv", "--output", "new.csv"]) == 0
    new = pd.read_csv("new.csv")
    assert np.allclose(new["fit_1"], 40 - x, atol=0.2)
    for table in (new, pd.read_csv("clean.csv")):
        assert np.mean(table["structure"] == ~first) > 0.98
    assert main(["predict", "m.json", "two.csv", "--output", "new.csv", "--invert"]) == 1
    assert "need one curve" in capsys.readouterr().err
