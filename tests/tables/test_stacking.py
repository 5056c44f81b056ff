"""Replicates and series in columns, and what a column's name suggests."""

import json

import numpy as np
import pandas as pd
import pytest

from ransac_explorer import cli, read_table
from ransac_explorer.export.script import python_script
from ransac_explorer.formats.project import load_project
from ransac_explorer.tables.memory import table_of
from ransac_explorer.tables.roles import left_out
from ransac_explorer.tables.selection import choose
from ransac_explorer.tables.stacking import Layout, stackable, stacked
from tests.outputs.examples import read_rows, script_judgement


@pytest.fixture
def plate(tmp_path):
    """Three replicates of a line, with one bad well and one empty one."""
    x = np.arange(12.0)
    values = (2 * x[:, None] + np.random.default_rng(0).normal(0, 0.1, (12, 3))).round(2)
    values[4, 1], values[6, 2] = 30, np.nan
    frame = pd.DataFrame(values, columns=["Rep1", "Rep2", "Rep3"])
    frame.insert(0, "conc", x)
    frame.to_csv(tmp_path / "plate.csv", index=False, float_format="%.2f")
    return tmp_path / "plate.csv"


@pytest.mark.parametrize(
    ("names", "added"),
    [
        (["Rep1", "Rep2"], ("replicate", "value")),
        (["OD rep 1 (AU)", "OD rep 2 (AU)"], ("replicate", "OD (AU)")),
        (["north", "south"], ("series", "value")),
        (["day1", "day2"], ("series", "value")),
        (["drug 1", "drug 2", "placebo 1", "placebo 2"], ("series", "replicate", "value")),
    ],
)
def test_the_names_say_what_the_columns_are(names, added):
    assert Layout.of(names).names == added


def test_replicates_are_fitted_together_and_written_back(plate, tmp_path, capsys):
    assert cli.main(["fit", str(plate)]) == 1 and "--stack 2,3,4" in capsys.readouterr().err
    outputs = [
        word
        for flag in ("output", "inliers", "cleaned")
        for word in (f"--{flag}", str(tmp_path / f"{flag}.csv"))
    ]
    project = tmp_path / "plate.ransac"
    assert (
        cli.main(
            [
                "fit",
                str(plate),
                "--stack",
                "2-4",
                "--wide",
                "--json",
                "--save-project",
                str(project),
                *outputs,
            ]
        )
        == 0
    )
    found = json.loads(capsys.readouterr().out)
    assert (found["inputs"], found["inliers"], found["outlier_lines"]) == (["conc"], 34, [6])
    source, rows, inliers, cleaned = (
        read_rows(tmp_path / f"{name}.csv") for name in ("plate", "output", "inliers", "cleaned")
    )
    assert [{name: row[name] for name in source[0]} for row in rows] == source
    assert (rows[4]["Rep2 verdict"], rows[4]["Rep1 verdict"], rows[6]["Rep3 verdict"]) == (
        "outlier",
        "inlier",
        "skipped",
    )
    assert inliers == [row | {"Rep2": ""} if place == 4 else row for place, row in enumerate(source)]
    assert float(cleaned[4]["Rep2"]) == pytest.approx(8, abs=0.1)
    script = python_script(load_project(project).state)
    assert "stack=" in script and np.flatnonzero(script_judgement(script)[0]).tolist() == [13]


def test_series_are_groups():
    time = np.arange(10.0)
    table = table_of({"time": time, "north": 20 + np.sin(time), "south": 22 + np.cos(time)})
    long = stacked(table, stackable(table))
    assert (choose(long).inputs, choose(long).group, choose(long).target) == (("time",), "series", "value")
    assert not stackable(table_of({"time": time, "level": np.sin(time), "pressure": 1000 + 50 * time}))


@pytest.mark.parametrize("seed", range(5))
def test_stacking_keeps_every_cell_with_its_row(seed):
    random = np.random.default_rng(seed)
    values = np.where(random.random((7, 5)) < 0.2, np.nan, random.normal(size=(7, 5)))
    chosen = random.permutation(5)[: random.integers(2, 5)].tolist()
    long = stacked(table_of(values), [place + 1 for place in chosen])
    np.testing.assert_array_equal(long["value"].reshape(7, -1), values[:, chosen])
    other = min(set(range(5)) - set(chosen))
    np.testing.assert_array_equal(long[f"column {other + 1}"], values[:, other].repeat(len(chosen)))


def test_what_cannot_be_stacked_is_refused(plate):
    with pytest.raises(ValueError, match="at least two"):
        read_table(plate, stack=["Rep1"])
    with pytest.raises(ValueError, match="'Rep1' is not one"):
        read_table(plate, stack=["Rep1", "Rep2"], text_columns=["Rep1"])


def test_each_column_that_is_left_out_has_a_reason():
    random, rows = np.random.default_rng(0), np.arange(1200)
    frame = pd.DataFrame(
        {
            "name": [f"n{row}" for row in rows],
            "shop": [f"s{row % 60}" for row in rows],
            "customer": [f"c{row % 300}" for row in rows],
            "rep": rows % 3 + 1,
            "lab": 7,
            "rare": np.where(rows % 2, np.nan, random.random(1200)),
            "x": random.random(1200),
            "y": random.random(1200),
            "y sd": random.random(1200),
            "year": 2020 + rows % 4,
        }
    )
    table = table_of(frame)
    assert (choose(table).target, choose(table).inputs) == ("y", ("shop", "x", "year"))
    assert left_out(table, table.column("y")) == {
        "name": "it names the rows",
        "customer": "it has 300 categories",
        "rep": "it numbers the replicates",
        "lab": "it has one value",
        "rare": "it is missing in 50% of the rows",
        "y sd": "it is named like an error",
    }
