"""The `fit` command with groups, on many files, and with a saved project."""

import json

import pytest

from ransac_explorer import cli
from ransac_explorer.batch import data_files
from tests.groups.plates import plates
from tests.outputs.examples import read_rows

ANALYSIS = ["--target", "response", "--inputs", "dose", "--group", "drug", "--model", "dose-response"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("in", "out"):
        (tmp_path / name).mkdir()
    for seed, name in enumerate("ab"):
        plates(2, seed).to_csv(f"in/{name}.csv", index=False)
    plates(2).drop(columns="dose").to_csv("in/other.csv", index=False)
    (tmp_path / "in" / "empty.csv").touch()
    return tmp_path


def test_each_outlier_is_printed_with_its_group(folder, capsys):
    assert cli.main(["fit", "in/a.csv", *ANALYSIS]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines() if line.startswith("row ")]
    drugs = plates(2, 0).drug
    assert lines and all(words[4] == drugs[int(words[1]) - 1] for words in lines)


def test_a_bad_file_is_listed_and_the_others_finish(folder, capsys):
    outputs = ["--parameters", "out/p.csv", "--output", "out/rows.csv", "--save-model", "out/{name}.json"]
    assert cli.main(["fit", "in", *ANALYSIS, "--shared", "top", *outputs]) == 1
    printed = capsys.readouterr()
    assert "other.csv: There is no column 'dose'" in printed.err and "empty.csv: Cannot read" in printed.err
    assert printed.out.endswith("Fitted 2 of 4 files.\n")
    assert sorted(path.name for path in (folder / "out").iterdir()) == [
        "a-rows.csv",
        "a.json",
        "b-rows.csv",
        "b.json",
        "p.csv",
    ]
    terms = read_rows(folder / "out/p.csv")
    assert [(row["file"], row["group"], row["name"]) for row in terms[7:9]] == [
        ("b.csv", "", "top"),
        ("b.csv", "d0000", "bottom"),
    ]
    assert (
        cli.main(["predict", "out/b.json", "in/b.csv", "--output", "again.csv", "--interval", "confidence"])
        == 0
    )
    assert [row["fit"] for row in read_rows(folder / "again.csv")] == [
        row["fit"] for row in read_rows(folder / "out/b-rows.csv")
    ]
    assert cli.main(["predict", "out/b.json", "in/b.csv", "--output", "doses.csv", "--invert"]) == 0
    middle = [
        row
        for row in read_rows(folder / "doses.csv")
        if 0.3 < float(row["dose"]) < 3 and row["bad"] == "False"
    ]
    assert [float(row["inverse"]) for row in middle] == pytest.approx(
        [float(row["dose"]) for row in middle], rel=0.5
    )


def test_a_project_is_applied_to_new_files(folder, capsys):
    assert (
        cli.main(
            ["fit", "in/a.csv", *ANALYSIS, "--shared", "hill", "--rows", "1:38", "--save-project", "a.ransac"]
        )
        == 0
    )
    capsys.readouterr()
    assert cli.main(["fit", "in/b.csv", *ANALYSIS, "--shared", "hill", "--json"]) == 0
    alone = json.loads(capsys.readouterr().out)
    assert cli.main(["fit", "in/b.csv", "in/other.csv", "--project", "a.ransac", "--json"]) == 1
    good, bad = json.loads(capsys.readouterr().out)["files"]
    assert (
        good["coefficients"] == alone["coefficients"]
        and good["sharing_test"]["justified"]
        and good["rows"] == 40
    )
    assert bad["file"] == "other.csv" and "no column 'dose'" in bad["error"]


def test_no_source_is_overwritten_by_another_file_s_export(folder, capsys):
    before = (folder / "in/b.csv").read_bytes()
    for flags in (["--parameters", "in/b.csv"], ["--output", "in/{name}.csv"]):
        assert cli.main(["fit", "in/a.csv", "in/b.csv", *ANALYSIS, *flags]) == 1
        assert "is a source file" in capsys.readouterr().err
    assert (folder / "in/b.csv").read_bytes() == before


def test_files_of_one_name_are_told_apart(folder):
    files = data_files(["in/a.csv", "out/a.csv", "in/A.txt", "in/../in/a.csv"])
    assert [file.name for file in files] == ["in/a.csv", "out/a.csv", "A.txt"]
    assert len({file.destination("rows.csv").name.lower() for file in files}) == 3
