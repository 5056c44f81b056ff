import csv
import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from ransac_explorer import datasets, read_table
from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.core.run import Run, Stopped
from ransac_explorer.core.settings import Settings
from ransac_explorer.export import workbook
from ransac_explorer.export.curves import curve_columns
from ransac_explorer.export.rows import inlier_columns, result_columns
from ransac_explorer.export.writer import write_columns
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import Blank, State
from ransac_explorer.tables.table import Column
from tests.outputs.examples import file_state, hand_edits, line, line_file, mixed_file, read_rows, solve

RESULT = ["fit", "residual", "outlier_score", "support", "verdict", "reason"]
MIXED = {"target": "level", "inputs": ["when", "site", "dose"]}
LINEAR = Settings(model="linear")


def written(folder, columns, name="out.csv"):
    write_columns(folder / name, columns)
    if name.endswith(".xlsx"):
        return (
            CalamineWorkbook.from_path(folder / name)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        )
    return read_rows(folder / name)


def text_column(name, cells):
    return Column(name, "text", None, pl.Series(cells, dtype=pl.String))


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_every_row_keeps_its_text_and_gains_the_result(tmp_path, name):
    path = mixed_file(tmp_path)
    rows, result = solve(file_state(path, LINEAR, **MIXED))
    source, out = read_rows(path), written(tmp_path, result_columns(rows, result), name)
    assert list(out[0]) == [*source[0], *RESULT]
    assert [{key: row[key] for key in source[0]} for row in out] == source and out[42]["id"] == "00042"
    skipped = out.pop(2)
    assert [skipped[key] for key in RESULT] == ["", "", "", "", "skipped", "'dose' is missing"]
    assert [float(row["fit"]) for row in out] == result.fitted.tolist()
    assert [int(row["support"]) for row in out] == result.votes.point_supports.tolist()
    assert [row["verdict"] == "inlier" for row in out] == result.inlier_mask.tolist()
    assert [row["reason"] for row in out] == result.verdict.reasons().tolist()


def test_a_workbook_has_real_numbers_and_dates_and_keeps_codes(tmp_path):
    rows, result = solve(file_state(mixed_file(tmp_path), LINEAR, **MIXED))
    header, *body = written(tmp_path, result_columns(rows, result), "out.xlsx")
    assert header[5:] == RESULT and len(body) == 90
    assert body[42][0] == "00042" and str(body[0][1]) == "2024-03-01"
    assert body[0][4:6] == pytest.approx([rows.problem.target[0], result.fitted[0]], rel=1e-15)


def test_hand_edits_are_written_and_named(tmp_path):
    state = file_state(line_file(tmp_path), LINEAR)
    source = read_rows(tmp_path / "line.csv")
    rows, result = solve(replace(state, edits=hand_edits(state)))
    out = written(tmp_path, result_columns(rows, result))
    assert len(out) == 62 and [row["edit"] for row in out[60:]] == ["drawn", "drawn"]
    assert float(out[5]["y"]) == float(source[5]["y"]) + 6.5 and out[5]["x"] == source[5]["x"]
    assert (out[5]["edit"], out[5]["verdict"]) == (f"moved; y was {source[5]['y']}", "outlier")
    assert (out[7]["y"], out[7]["verdict"], out[7]["reason"]) == (source[7]["y"], "skipped", "erased by hand")
    assert [(row["edit"], row["verdict"]) for row in out[:3]] == [
        ("forced in", "inlier"),
        ("forced out", "outlier"),
        ("", "inlier"),
    ]
    fitted = [row for row in out if row["fit"]]
    assert [float(r["y"]) - float(r["fit"]) for r in fitted] == [float(r["residual"]) for r in fitted]
    inliers = written(tmp_path, inlier_columns(rows, result))
    assert inliers == [{"x": row["x"], "y": row["y"]} for row in out if row["verdict"] == "inlier"]


def test_generated_and_drawn_data(tmp_path):
    state = State(datasets.Recipe(n_rows=80), Settings())
    drawn = State(Blank(), LINEAR, Edits().add(np.column_stack(line())))
    for rows, result in map(solve, (state, replace(state, edits=hand_edits(state)), drawn)):
        out = [row for row in written(tmp_path, result_columns(rows, result)) if row["fit"]]
        assert [float(row["x"]) for row in out] == rows.problem.inputs[:, 0].tolist()
        assert [float(row["fit"]) for row in out] == result.fitted.tolist()


def test_a_point_drawn_against_the_row_number_keeps_its_place(tmp_path):
    (tmp_path / "one.csv").write_text("y\n" + "\n".join(map(str, line()[1])))
    rows, result = solve(file_state(tmp_path / "one.csv", LINEAR, Edits().add([[12.5, 3.0]])))
    last = written(tmp_path, result_columns(rows, result))[-1]
    assert (last["row number"], last["y"]) == ("12.5", "3")


def test_a_moved_cell_keeps_the_files_decimal_comma(tmp_path):
    (tmp_path / "comma.csv").write_text("x;y\n" + "\n".join(f"{x};{2 * x},25" for x in range(20)))
    rows, result = solve(file_state(tmp_path / "comma.csv", LINEAR, Edits().place([3], [3, 90.125])))
    write_columns(tmp_path / "out.csv", result_columns(rows, result))
    again = read_table(tmp_path / "out.csv")
    assert again["edit"][3] == "moved; y was 6,25"
    assert (
        again["y"].tolist() == rows.problem.target.tolist()
        and again["fit"].tolist() == result.fitted.tolist()
    )


def test_a_log_scale_is_undone(tmp_path):
    x = np.geomspace(1, 1000, 40)
    np.savetxt(tmp_path / "power.csv", np.c_[x, 3 * x**2], delimiter=",", header="x,y", comments="")
    rows, result = solve(file_state(tmp_path / "power.csv", LINEAR, log=["x", "y"]))
    for columns in (result_columns(rows, result), curve_columns(result)):
        out = written(tmp_path, columns)
        assert [float(row["fit"]) for row in out] == pytest.approx([3 * float(row["x"]) ** 2 for row in out])


def test_the_curve_on_a_grid(tmp_path):
    out = written(tmp_path, curve_columns(solve(file_state(line_file(tmp_path), LINEAR))[1]))
    x, fitted, lower, upper = np.array([list(row.values()) for row in out], float).T
    assert (
        len(x) == 501
        and fitted == pytest.approx(1 + 2 * x, abs=0.1)
        and (lower < fitted).all()
        and (fitted < upper).all()
    )
    path = mixed_file(tmp_path)
    out = written(tmp_path, curve_columns(solve(file_state(path, LINEAR, **MIXED))[1]))
    by_site = {row["site"]: float(row["fit"]) for row in out if row["varied"] == "site"}
    assert by_site["south"] - by_site["north"] == pytest.approx(3, abs=0.1) and out[0]["when"].startswith(
        "2024-03-02"
    )
    surface = curve_columns(solve(file_state(path, LINEAR, target="level", inputs=["site", "dose"]))[1])
    assert len(surface[0]) == 3 * 51


def test_suspect_labels(tmp_path):
    lines = [f"{x},{'low' if (x < 20) != (x == 3) else 'high'}" for x in range(40)]
    (tmp_path / "labels.csv").write_text("size,kind\n" + "\n".join(lines))
    rows, result = solve(file_state(tmp_path / "labels.csv", ClassifierSettings(), target="kind"))
    out = written(tmp_path, result_columns(rows, result))
    assert [(r["size"], r["kind"], r["suggested"]) for r in out if r["verdict"] == "suspect"] == [
        ("3", "high", "low")
    ]


def test_result_columns_never_replace_the_users(tmp_path):
    path = line_file(tmp_path)
    path.write_text(path.read_text().replace("x,y", "support,fit"))
    out = written(tmp_path, result_columns(*solve(file_state(path, LINEAR))))
    assert list(out[0])[:3] == ["support", "fit", "fit 2"] and out[0]["fit"] == read_rows(path)[0]["fit"]


def test_no_text_becomes_a_formula_and_negative_numbers_stay_numbers(tmp_path):
    risky = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =1", "{=1}", "<r><t>x</t></r>", "http://example.org"]
    path = tmp_path / "in.csv"
    with path.open("w", newline="") as file:
        numbers = ["-1.5", "=2*2", "-3e-4", "+4", "-5", "6", "7", "8"]
        csv.writer(file).writerows([["=name", "n"], *zip(risky, numbers, strict=True)])
    columns = read_table(path, header_line=1).columns
    risky = columns[0].cells.to_list()
    out = written(tmp_path, columns)
    assert [row["'=name"] for row in out] == [f"'{text}" for text in risky[:5]] + risky[5:]
    assert [row["n"] for row in out] == [text.replace("=", "'=") for text in numbers]
    header, *body = written(tmp_path, columns, "out.xlsx")
    assert header[0] == "=name" and [row[0] for row in body] == risky
    assert [row[1] for row in body] == [-1.5, "=2*2", -3e-4, 4, -5, 6, 7, 8]
    assert b"<f" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(st.sampled_from('aµ1 ,;"\n=-+@_x0<&'), max_size=6), min_size=1, max_size=8))
def test_any_text_survives(tmp_path_factory, cells):
    folder = tmp_path_factory.getbasetemp()
    columns = [text_column("text", cells), Column("n", "number", np.arange(len(cells), dtype=float))]
    assert [row["text"].removeprefix("'") for row in written(folder, columns)] == cells
    assert [row[0] for row in written(folder, columns, "out.xlsx")[1:]] == cells


def test_only_text_beyond_ascii_is_marked_for_excel(tmp_path):
    for cell, start in (("um", b"unit"), ("µm", b"\xef\xbb\xbfunit")):
        write_columns(tmp_path / "out.csv", [text_column("unit", [cell])])
        assert (tmp_path / "out.csv").read_bytes().startswith(start)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_stopped_export_leaves_nothing(tmp_path, name):
    run = Run()
    run.stop.set()
    with pytest.raises(Stopped):
        write_columns(tmp_path / name, [text_column("a", ["b"])], run=run)
    assert not list(tmp_path.iterdir())


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    with pytest.raises(ValueError, match="CSV"):
        write_columns(tmp_path / "a.xlsx", [Column("n", "number", np.zeros(workbook.SHEET_ROWS + 1))])
    with pytest.raises(ValueError, match="'a' holds text too long"):
        write_columns(tmp_path / "a.xlsx", [text_column("a", ["x" * 40_000])])
    with pytest.raises(ValueError, match=r"\.ods"):
        write_columns(tmp_path / "a.ods", [text_column("a", ["b"])])
    assert not list(tmp_path.iterdir())
