import argparse
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from ransac_explorer import cli
from ransac_explorer.cli import table_options
from ransac_explorer.tables.encoding import encode
from ransac_explorer.tables.memory import table_from, table_of
from ransac_explorer.tables.selection import Selection, choose, select

SITES = 'id,"dose, mg",site,y\n11,1.5,b,10\n12,0,a,20\n13,3.5,a,oops\n14,,c,40\n15,5.5,b,50\n16,10,a,60\n'
COLUMNS = {
    "count": [1, 2, 3, 4, 5, 6],
    "day": [1, 2, 3, 4, 5, 6],
    "Sample ID": [907, 12, 455, 31, 88, 2],
    "code": ["007", "012", "003", "044", "105", "016"],
    "name": list("uvwxyz"),
    "site": list("ababab"),
    "fixed": [7] * 6,
    "patchy": [1.5, "", "", 2.5, "", 9],
    "a": [0.5, 2, 1, 7, 3, 9],
    "b": [4.5, 2, 8, 7, 1, 0],
    "x": [0.5, 2, 1, 7, 3, 9],
    "y": [4.5, 2, 8, 7, 1, 0],
}


@pytest.mark.parametrize(
    ("names", "target", "inputs"),
    [
        ("a|b", "b", "a"),
        ("a|fixed", "fixed", "a"),
        ("y|x", "y", "x"),
        ("a", "a", "row number"),
        ("count|a", "a", "count"),
        ("name|a", "a", "row number"),
        ("count|Sample ID|code|name|fixed|a|b", "b", "a"),
        ("day|site|patchy|a|b", "b", "day|site|a"),
        ("a|b|count", "b", "a"),
        ("a|site", "site", "a"),
    ],
)
def test_the_default_columns(read, names, target, inputs):
    rows = zip(*([name, *COLUMNS[name]] for name in names.split("|")), strict=True)
    selection = choose(read("\n".join(",".join(map(str, row)) for row in rows)), classify=None)
    assert (selection.target, "|".join(selection.inputs), selection.classify) == (
        target,
        inputs,
        target == "site",
    )


def test_skipped_rows_are_kept_with_their_reasons(read):
    table = read(SITES)
    selection = choose(table, "Y", log=[2], rows=(1, 5))
    assert select(table, selection).rows.tolist() == [0, 3, 4]
    selected = select(table, replace(selection, incomplete=False))
    assert selected.rows.tolist() == [0, 4] and selected.problem.variables[1].levels == ("b",)
    np.testing.assert_allclose(selected.problem.inputs[:, 0], np.log10([1.5, 5.5]))
    assert selected.reasons().tolist() == [
        "",
        "'0' in 'dose, mg' has no logarithm",
        "'oops' in 'y' is not a number",
        "'dose, mg' is missing",
        "",
        "outside the chosen rows",
    ]
    assert selected.summary(1) == "3 rows skipped (line 4: 'oops' in 'y' is not a number; 2 more)."


def test_another_table_is_encoded_by_name_as_the_model_was(read):
    table = read(SITES)
    variables = select(table, choose(table, log=[2])).problem.variables
    encoded = encode(read('SITE,extra,"Dose, mg"\nb,1,100\nnew,2,10\na,3,1\n'), variables)
    assert encoded.values.tolist() == [[2, 1], [0, 0]] and "'new'" in encoded.reason(1)
    with pytest.raises(ValueError, match="needs a column 'dose, mg'"):
        encode(read("site,other\na,1\n"), variables)


def test_a_column_in_another_unit_is_not_taken_for_the_models(read):
    table = read("mass (kg),y\n1,2\n2,5\n3,4\n")
    variables = select(table, choose(table)).problem.variables
    assert table.column("mass").name == "mass (kg)"
    with pytest.raises(ValueError, match="needs a column"):
        encode(read("mass (g),y\n1,2\n2,5\n"), variables)
    table = read("mass,y\nkg,s\n1,2\n2,5\n3,4\n")
    with pytest.raises(ValueError, match="in kg, not in g"):
        encode(read("mass,y\ng,s\n1,2\n2,5\n"), select(table, choose(table)).problem.variables)


def test_numbers_as_classes_keep_their_order(read):
    table = read("x,grade\n1.5,10\n2.5,2\n3.5,10\n")
    problem = select(table, choose(table, classify=True)).problem
    assert problem.target_variable.levels == ("2", "10") and problem.target.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"target": "nope"}, "no column 'nope'.*4 'y'"),
        ({"target": "site"}, "holds text"),
        ({"target": "y", "inputs": ["y"]}, "cannot be an input too"),
        ({"log": ["site"]}, "cannot have a log scale"),
        ({"rows": (9, 12)}, "6 rows"),
        ({"rows": (3, 3)}, "No row has a value"),
        ({"rows": (3, 4)}, "'dose, mg' has no value"),
        ({"target": "y", "group": "y"}, "cannot be the group"),
    ],
)
def test_a_bad_choice_names_its_cause(read, asked, cause):
    table = read(SITES)
    with pytest.raises(ValueError, match=cause):
        select(table, choose(table, **asked))


def test_data_frames_and_arrays():
    frame = pd.DataFrame(
        {"n": pd.array([1, None, 3], "Int64"), "g": pd.Categorical([2, 1, 2]), "v": [0.5, 1.0, np.inf]},
        index=pd.date_range("2024-01-01 01:00", periods=3, tz="Etc/GMT-1"),
    )
    table = table_of(frame)
    assert [(c.kind, c.missing) for c in table.columns] == [
        ("date", 0),
        ("number", 1),
        ("text", 0),
        ("number", 1),
    ]
    assert table.to_pandas()["time"][0] == pd.Timestamp("2024-01-01")
    assert table_of(pl.DataFrame({"a": [1, None], "b": ["u", None]}))["b"].tolist() == ["u", None]
    table, selection = table_from(np.arange(6.0).reshape(3, 2), [1, 2, 3])
    assert selection == Selection("y", ("x1", "x2"))
    assert table_from([1, 2, 3], ["u", "v", "u"])[1].classify
    with pytest.raises(ValueError, match="shape"):
        table_from([1, 2, 3], [1, 2])


def test_the_flags(read, capsys):
    parser, path = argparse.ArgumentParser(), str(read(SITES).source)
    table_options.add_reading_arguments(parser)
    table_options.add_selection_arguments(parser)

    def chosen(*flags):
        return table_options.selected_from_arguments(parser.parse_args([path, *flags])).selection

    assert chosen("--inputs", "dose, mg,site", "--rows", "2:") == Selection(
        "y", ("dose, mg", "site"), (), (2, 6), incomplete=True
    )
    assert "'y' against 'dose, mg', 'site', rows 2 to 6. 1 row skipped" in capsys.readouterr().err
    assert chosen("--target", "4", "--inputs", "1-2", "--log", "y") == Selection(
        "y", ("id", "dose, mg"), ("y",), incomplete=True
    )
    with pytest.raises(ValueError, match=r"--target.*2 'dose, mg'"):
        chosen()


def test_inspect_reports_an_ambiguous_column_and_a_stray_word(read, capsys):
    path = str(read("day,v\n01/02/2024,1.5\n03/04/2024,oops\n05/06/2024,3\n").source)
    assert cli.main(["inspect", path]) == 0
    text = capsys.readouterr().out
    assert "--date-order dmy (1 February 2024)" in text and "'oops' on line 3" in text
    cli.main(["inspect", path, "--json", "--date-order", "mdy"])
    day, level = json.loads(capsys.readouterr().out)["columns"]
    assert day == {"name": "day", "kind": "date", "missing": 0, "min": "2024-01-02", "max": "2024-05-06"}
    assert (level["missing"], level["min"], level["max"]) == (1, 1.5, 3)


def test_reading_imports_nothing_heavy(read):
    script = "import sys, ransac_explorer as r; r.read_table(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script, read(SITES).source], capture_output=True, text=True
    )
    modules = set(loaded.stdout.split())
    assert "polars" in modules and not modules & {"pandas", "sklearn", "scipy", "numba", "PySide6"}
