"""A cell comes out as it went in, and an export reads back as it was."""

import csv
import io
import random
import re
import zipfile
from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import pytest

from ransac_explorer import cli, read_table
from ransac_explorer.core.settings import Settings
from ransac_explorer.export import delimited
from ransac_explorer.export.writer import Output, write_columns
from ransac_explorer.formats.project import Project, load_project, save_project
from ransac_explorer.formats.table_record import ColumnRecord
from ransac_explorer.tables.memory import table_of
from ransac_explorer.tables.selection import choose
from tests.outputs.examples import file_state, read_rows
from tests.reading.books import save_book, stored_cells

TEXTS = [
    ["north", "south side", "a, b", 'the "big" one', "two\nlines", "x;y", "Zürich", ", see\nnext"],
    ["1E1", "2E2", "3E3"],
    ["1.1", "1.10", "1.2"],
    ["02134", "90210", "007"],
    ["1", "2", "3.5", "-4", "17", "230", "0.25", "9"],
    ["+ve", "-ve", "'+ve", "''=x"],
    ["=1+1", "@SUM(A1)", "-2+3", " =cmd|' /C calc'!A0", "\t=1", "+A1"],
    ["+", "-", "++"],
    ["NA", "EU", "n/a", "?"],
    ["AABB", "aabb", "North", "NORTH"],
    ["5mg", "10mg", "placebo"],
    ["# one", "// two", "Total", "mean", "why:"],
    ["TRUE", "12:30", "2024-01", "$5"],
]
NAMES = ["ID", "load", "T (°C)", "p, total", "=sum", "-dx", "# of cars", "a;b", "yield", 'size "in"']
START = datetime(2021, 3, 13)


def random_cells(chance, n_rows):
    makers = [
        lambda: chance.gauss(0, 10.0 ** chance.randint(-9, 9)),
        lambda: float(chance.randint(-999, 999)),
        lambda: chance.random() < 0.5,
        lambda: (START + timedelta(days=chance.randrange(999))).date(),
        lambda: START + timedelta(days=chance.randrange(999), seconds=chance.randrange(1, 86400)),
        lambda: time(chance.randrange(24), chance.randrange(60)),
        lambda: timedelta(seconds=chance.randrange(86400, 999999)),
    ]
    texts = chance.choice(TEXTS)
    make = chance.choice([*makers, *[lambda: chance.choice(texts)] * 7])
    gaps = chance.choice([0, 0, 0.15])
    return [None if row and chance.random() < gaps else make() for row in range(n_rows)]


def random_table(seed):
    """Each column's cells by its name. Like any table that is fitted, it has a column of numbers."""
    chance = random.Random(seed)
    n_rows, names = chance.choice([5, 12, 40]), chance.sample(NAMES, chance.randint(2, 6))
    columns = [
        [chance.gauss(0, 9) for _ in range(n_rows)],
        *(random_cells(chance, n_rows) for _ in names[1:]),
    ]
    chance.shuffle(columns)
    return dict(zip(names, columns, strict=True))


def assert_equal(found, expected):
    assert found.names == expected.names
    for column, source in zip(found.columns, expected.columns, strict=True):
        assert (column.kind, column.ambiguity) == (source.kind, None)
        assert column.levels == source.levels or set(column.levels) <= {"FALSE", "TRUE"}  # As on a sheet.
        np.testing.assert_array_equal(column.values, source.values)


def assert_nothing_runs(path):
    if path.suffix == ".xlsx":
        assert b"<f" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
        return
    text = io.StringIO(path.read_text("utf-8-sig"), newline="")
    for cell in (
        cell for row in csv.reader(text, delimiter="\t" if path.suffix == ".tsv" else ",") for cell in row
    ):
        assert not re.match(r"\s*[-=+@]|\t", cell) or re.fullmatch(r"[-+]|-+|[-+][\d.]+(e[-+]?\d+)?", cell)


@pytest.mark.parametrize("seed", [*range(60), 112, 114, 244, 367])
def test_a_frame_of_mixed_types_reads_back_equal(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(delimited, "_CELLS_AT_ONCE", 50)
    table = table_of(pd.DataFrame(random_table(seed), dtype=object))
    for name in ("out.csv", "out.tsv", "out.xlsx"):
        write_columns(tmp_path / name, table.columns)
        assert_equal(read_table(tmp_path / name), table)
        assert_nothing_runs(tmp_path / name)


@pytest.mark.parametrize("seed", [*range(60, 100), 112, 367])
def test_a_workbooks_cells_keep_their_type_and_value(tmp_path, seed):
    columns = random_table(seed)
    chance = random.Random(seed)
    mixed = [*random_cells(chance, 40), *random_cells(chance, 40), "1E1", True, date(2024, 1, 2)]
    columns["mixed"] = chance.choices(mixed, k=len(next(iter(columns.values()))))
    source = save_book(tmp_path / "in.xlsx", Data=[list(columns), *zip(*columns.values(), strict=True)])
    table = read_table(source, header_line=1, last_line=len(columns["mixed"]) + 1)
    write_columns(tmp_path / "out.xlsx", Output(table.columns, table))
    assert stored_cells(tmp_path / "out.xlsx") == stored_cells(source)


def run(*words):
    assert cli.main([str(word) for word in words]) == 0


def save_lines(path, heading, form):
    noise = np.random.default_rng(0).normal(0, 0.1, 24)
    path.write_text("\n".join([heading, *(form(n, round(2 * n - 20 + noise[n], 2)) for n in range(24))]))
    return path


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
@pytest.mark.parametrize(
    "form",
    [
        lambda n, y: f"{['+ve', '-ve'][n % 2]},{n}.5,{y}",
        lambda n, y: f"{['=a', '@b'][n % 2]},{'-' * (n < 9)}${abs(n - 9)}.50,{y if n != 3 else '=oops'}",
        lambda n, y: f"{['NA', 'EU'][n % 2]},{n % 4 * 5} kg,{y}",
    ],
)
def test_an_export_is_predicted_and_fitted_as_its_source_was(tmp_path, form, name):
    source, out = save_lines(tmp_path / "in.csv", "status,x,y", form), tmp_path / name
    model = tmp_path / "model.json"
    run("fit", source, "--target", "y", "--model", "linear", "--output", out, "--save-model", model)
    run("predict", model, source, "--output", tmp_path / "direct.csv")
    run("predict", model, out, "--output", tmp_path / "again.csv")
    direct, again = read_table(tmp_path / "direct.csv"), read_table(tmp_path / "again.csv")
    assert again["fit 2"].tolist() == direct["fit"].tolist() and not direct.column("fit").missing
    for column in ("status", "x"):
        assert again.column(column).cells.to_list() == read_table(source).column(column).cells.to_list()
    assert again.column("y").text(3) == read_table(source).column("y").text(3)
    for table in (read_table(out), direct, again):
        assert choose(table) == choose(read_table(source))


@pytest.mark.parametrize(
    ("names", "target", "inputs"),
    [
        ("x,support,y,fit,residual,outlier_score,support 2", "y", ("x", "support")),
        ("x,y,outlier_score", "y", ("x",)),
        ("x,weight,y,predicted,suggested,suspect_score,weight 2", "y", ("x", "weight")),
        ("support,fit,fit 2,residual", "fit", ("support",)),
        ("weight,fit,support,y", "y", ("weight", "fit", "support")),
    ],
)
def test_only_our_own_columns_are_left_out_of_the_defaults(tmp_path, names, target, inputs):
    values = np.random.default_rng(0).normal(size=(9, names.count(",") + 1))
    np.savetxt(tmp_path / "a.csv", values, delimiter=",", header=names, comments="")
    selection = choose(read_table(tmp_path / "a.csv"))
    assert (selection.target, selection.inputs) == (target, inputs)


@pytest.mark.parametrize(
    ("separator", "mark", "name", "written"),
    [
        (";", ",", "a.csv", ";"),
        (";", ".", "a.csv", ";"),
        ("\t", ",", "a.csv", ";"),
        (";", ",", "a.tsv", "\t"),
    ],
)
def test_an_export_has_the_sources_separator_and_mark_throughout(tmp_path, separator, mark, name, written):
    source = save_lines(
        tmp_path / "in.txt", f"x{separator}y", lambda n, y: f"{n}.5{separator}{y}".replace(".", mark)
    )
    outputs = {flag: tmp_path / f"{flag}-{name}" for flag in ("output", "inliers", "curve")}
    run("fit", source, "--model", "linear", *(f"--{flag}={path}" for flag, path in outputs.items()))
    for path in outputs.values():
        assert set(path.read_text()) & set(",.;\t") == {written, mark}
    assert read_table(outputs["output"])["fit"] == pytest.approx(2 * np.arange(24) - 20, abs=0.2)


def test_a_file_that_would_start_with_id_is_not_taken_for_sylk(tmp_path):
    write_columns(tmp_path / "a.csv", table_of({"ID": [7, 8], "y": [1.5, 2.5]}).columns)
    assert (tmp_path / "a.csv").read_text() == '"ID",y\n7,1.5\n8,2.5\n'
    assert read_rows(tmp_path / "a.csv")[0]["ID"] == "7" and read_table(tmp_path / "a.csv")["ID"][0] == 7


def test_a_project_keeps_cell_types_and_categories(tmp_path):
    labels = ["AABB", "aabb", "NA", "AABB", "aabb"] * 3
    rows = [[n + 0.5, n * n, labels[n], n % 2 == 0, timedelta(hours=n), f"{n}E1"] for n in range(15)]
    source = save_book(tmp_path / "in.xlsx", Data=[["x", "y", "g", "flag", "took", "code"], *rows])
    state = file_state(source, Settings(), target="y", inputs=["x", "g"])
    save_project(tmp_path / "a.ransac", Project.of(state, None), keep=state.source.table.names)
    table = load_project(tmp_path / "a.ransac").state.source.table
    assert_equal(table, state.source.table)
    write_columns(tmp_path / "out.xlsx", table.columns)
    assert stored_cells(tmp_path / "out.xlsx") == stored_cells(source)


def test_a_version_1_project_keeps_the_spellings_that_it_merged():
    cells = table_of({"text 0": ["aabb", "AABB ", "AaBb", "-", "+"]}).columns[0].cells.to_frame("text 0")
    column = ColumnRecord("g", "text").column(cells, 0)
    assert column.to_numpy().tolist() == ["aabb", "aabb", "AaBb", None, "+"]
