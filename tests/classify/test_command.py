import json

import pandas as pd
import pytest

from ransac_explorer import ROLAM, cli
from ransac_explorer.datasets import labelled
from ransac_explorer.study.catalog import Options, make_study
from ransac_explorer.study.running import run_study

SAMPLE = labelled(n_rows=150, n_classes=3, flipped_share=0.1)


@pytest.fixture
def frame():
    return pd.DataFrame(
        {"length": SAMPLE.X[:, 0], "width": SAMPLE.X[:, 1], "tree": pd.Index(["oak", "ash", "elm"])[SAMPLE.y]}
    )


def run(frame, folder, *flags):
    frame.to_csv(folder / "trees.csv", index=False)
    return cli.main(["classify", str(folder / "trees.csv"), "--target", "tree", *map(str, flags)])


def test_the_command_ranks_the_same_suspects_as_the_estimator(frame, tmp_path, capsys):
    assert run(frame, tmp_path, "--json") == 0
    suspects = json.loads(capsys.readouterr().out)["suspects"]
    model = ROLAM().fit(frame[["length", "width"]], frame["tree"])
    assert len(suspects) > 10
    assert [item["row"] - 1 for item in suspects] == model.suspect_ranking_.tolist()
    assert [item["suggested"] for item in suspects] == model.suggested_labels_[
        model.suspect_ranking_
    ].tolist()
    run(frame, tmp_path)
    assert f"row {suspects[0]['row']} (line {suspects[0]['line']})" in capsys.readouterr().out


def test_rows_and_a_model_are_written_and_a_missing_label_is_skipped(frame, tmp_path):
    frame.loc[3, "tree"] = None
    rows, model, again = tmp_path / "rows.csv", tmp_path / "model.json", tmp_path / "again.csv"
    assert run(frame, tmp_path, "--method", "kernel-lms", "--output", rows, "--save-model", model) == 0
    assert cli.main(["predict", str(model), str(tmp_path / "trees.csv"), "--output", str(again)]) == 0
    written, predicted = pd.read_csv(rows), pd.read_csv(again)
    assert written["verdict"][3] == "skipped"
    assert predicted["fit"].notna().all()
    assert predicted["fit"].drop(3).tolist() == written["predicted"].drop(3).tolist()


@pytest.mark.parametrize(
    ("target", "flags", "message"),
    [
        ("oak", [], "one class"),
        (SAMPLE.X.sum(axis=1), [], "fit"),
        (SAMPLE.y, ["--kernel-width", 2], "--kernel-width has no effect here. ROLAM does not use it."),
    ],
)
def test_a_mistake_is_explained(frame, tmp_path, capsys, target, flags, message):
    assert run(frame.assign(tree=target), tmp_path, *flags) != 0
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_the_study_shows_rolam_ahead_of_logistic_regression():
    study = make_study("label-noise", Options(runs=2, methods=("rolam", "logistic")))
    results = run_study(study)
    ours, theirs = study.charts(results)["accuracy"].series
    assert not results.failures
    assert ours.y[3] > theirs.y[3] + 0.03
    assert study.tables(results)[0].header == ("flipped", "ROLAM", "Logistic regression")
