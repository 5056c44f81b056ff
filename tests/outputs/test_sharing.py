"""What is shared holds only what was used."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from ransac_explorer import cli
from ransac_explorer.core.settings import Settings
from ransac_explorer.export.report import report_html
from ransac_explorer.export.script import python_script
from ransac_explorer.formats.model import SavedModel, write_model
from ransac_explorer.formats.project import Project, load_project, save_project, source_path
from tests.outputs.examples import (
    file_state,
    judgement,
    labels_file,
    line,
    line_file,
    script_judgement,
    solve,
)


def everything_in(project):
    with zipfile.ZipFile(project) as archive:
        return (
            archive.read("project.json").decode()
            + pl.read_parquet(io.BytesIO(archive.read("table.parquet"))).write_csv()
        )


def private_file(folder, seed=0):
    """A line among unused columns of several kinds, in a random order. What is private says "secret"."""
    random, (X, y) = np.random.default_rng(seed), line()
    columns = {
        "x": X[:, 0],
        "y": y,
        "secret mail": [f"secret{row}@example.org" for row in range(60)],
        "secret pay": 987654321,
        "secret birthday": "1987-06-05",
    }
    columns |= {f"secret {extra}": "secret" for extra in range(random.integers(20))}
    path = folder / "secret client" / "data.csv"
    path.parent.mkdir()
    pd.DataFrame(columns)[random.permutation(list(columns))].to_csv(path, index=False)
    return path


def gives_nothing_away(text):
    return not any(mark in text for mark in ("secret", "987654321", "1987-06"))


@pytest.mark.parametrize("seed", range(6))
def test_no_file_holds_an_unused_column_or_a_folder(tmp_path, seed):
    (shared := tmp_path / "shared").mkdir()
    state = file_state(private_file(tmp_path, seed), Settings(model="linear"), target="y", inputs=["x"])
    rows, result = solve(state)
    save_project(shared / "work.ransac", Project.of(state, result))
    write_model(shared / "model.json", SavedModel.of(result.predictor, state.settings))
    project = load_project(shared / "work.ransac")
    for text in (
        everything_in(shared / "work.ransac"),
        (shared / "model.json").read_text(),
        report_html(state.source.title, rows, result),
    ):
        assert gives_nothing_away(text) and tmp_path.name not in text
    assert judgement(solve(project.state)[1]) == judgement(result)


def test_the_commands_add_only_the_columns_that_are_named(tmp_path, capsys):
    path, project, report = (
        private_file(tmp_path),
        tmp_path / "secret client" / "a.ransac",
        tmp_path / "a.html",
    )
    fit = ["fit", str(path), "--target", "y", "--inputs", "x", "--save-project", str(project)]
    assert cli.main([*fit, "--report", str(report)]) == 0
    assert gives_nothing_away(report.read_text("utf-8").split("<h2>Methods")[1] + everything_in(project))
    assert "It holds all 60 rows of " in (said := capsys.readouterr().err) and "It leaves out 'secret" in said
    assert (
        cli.main(
            [*fit, "--report", str(report), "--row-label", "secret mail", "--keep-columns", "secret pay"]
        )
        == 0
    )
    assert "secret10@example.org" in (page := report.read_text("utf-8")) and "secret pay" not in page
    assert set(load_project(project).state.source.table.names) == {"x", "y", "secret pay"}
    labels = ["classify", str(labels_file(tmp_path)), "--target", "kind", "--inputs", "size"]
    for flags, count in (([], 2), (["--keep-all-columns"], 3)):
        assert cli.main([*labels, "--save-project", str(project), *flags]) == 0
        assert len(load_project(project).state.source.table.names) == count
    assert cli.main([*labels, "--keep-all-columns"]) == cli.main([*fit, "--row-label", "x"]) == 1


@pytest.mark.parametrize(
    ("text", "inputs"),
    [
        (
            "start,gap,day,time,y\n"
            + "".join(f"08:{n:02},1,2024-03-{n:02},10:{n:02},{n}\n" for n in range(1, 29)),
            ["start", "day + time"],
        ),
        ("row number,y\n" + "".join(f"{n % 7},{n}\n" for n in range(28)), ["row number 2"]),
    ],
    ids=["a joined timestamp", "the row number"],
)
def test_an_input_that_follows_from_other_columns_survives_without_them(tmp_path, text, inputs):
    (tmp_path / "data.csv").write_text(text)
    state = file_state(tmp_path / "data.csv", target="y", inputs=inputs)
    save_project(tmp_path / "work.ransac", Project(state))
    before, after = (item.rows().problem for item in (state, load_project(tmp_path / "work.ransac").state))
    assert after.variables == before.variables and np.array_equal(after.inputs, before.inputs)


def test_a_project_finds_a_source_within_its_folder_after_both_have_moved(tmp_path):
    (data := tmp_path / "old" / "data").mkdir(parents=True)
    save_project(data.parent / "work.ransac", Project(file_state(line_file(data))))
    moved = data.parent.rename(tmp_path / "new")
    assert source_path(load_project(moved / "work.ransac").state) == moved / "data" / "line.csv"


def test_a_source_that_is_known_by_name_alone_is_still_not_overwritten(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    save_project(shared / "work.ransac", Project(file_state(line_file(tmp_path))))
    with pytest.raises(ValueError, match="never overwritten"):
        save_project(tmp_path / "line.csv", load_project(shared / "work.ransac"))


def test_a_script_does_not_name_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    state = file_state(line_file(tmp_path))
    script = python_script(state)
    assert tmp_path.name not in script and "'line.csv'" in script
    assert script_judgement(script) == judgement(solve(state)[1])
