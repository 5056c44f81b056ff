"""Seeded random tables in random dress come back whole; random damage gives a table or a clear error."""

import csv
import io
import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from ransac_explorer.core.run import Run, Stopped
from ransac_explorer.tables import options
from ransac_explorer.tables.options import ReadOptions
from ransac_explorer.tables.reader import read_bytes
from ransac_explorer.tables.reading import content, delimited
from ransac_explorer.tables.selection import choose, select
from tests.reading.test_layouts import NAMED, UNNAMED

NAMES = ["load", "Temp (°C)", "flow rate", "p, total", "µ_x", "Ch2", "depth [m]", "yield", "ratio %"]
LABELS = ["north", "south side", "a, b", 'the "big" one', "two\nlines", "x;y", "Zürich", "B12"]
DATES = ["%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M:%S %p", "%d.%m.%Y %H:%M", "%d %b %Y %H:%M"]
TITLES = ["Export of 5 March", "Operator: Kim", "# version 2", "", "Gain = 3.5", "Site 12, north bank"]


def dressed(seed):
    """A file's bytes, the names, each column's values, and each row's line."""
    chance = random.Random(seed)
    separator = chance.choice(",;\t|")
    decimal = "." if separator == "," else chance.choice(".,")
    n_rows, names = chance.choice([6, 15, 60, 260]), chance.sample(NAMES, chance.randint(2, 5))
    kinds = ["number", *chance.choices(["number", "number", "whole", "date", "text"], k=len(names) - 1)]
    chance.shuffle(kinds)
    values, cells = [], []
    for kind in kinds:
        if kind == "text":
            column = text = chance.choices(LABELS, k=n_rows)
        elif kind == "date":
            moments = [datetime(2021, 3, 13, tzinfo=UTC) + timedelta(minutes=397 * n) for n in range(n_rows)]
            form = chance.choice(DATES)
            column, text = (
                [moment.timestamp() for moment in moments],
                [f"{moment:{form}}" for moment in moments],
            )
        else:
            form = ".0f" if kind == "whole" else chance.choice([".2f", ".4e", ",.1f", ".5f"])
            scale = chance.choice([3, 500, 1e6])
            text = [f"{chance.gauss(0, scale):{form}}" for _ in range(n_rows)]
            column = [float(cell.replace(",", "")) for cell in text]
            text = [cell.translate(str.maketrans(".,", ",.")) if decimal == "," else cell for cell in text]
            if chance.random() < 0.4 and "text" not in kinds[:1] and kinds.index("number") != len(values):
                row = chance.randrange(n_rows)
                column[row], text[row] = np.nan, chance.choice(["", "NA", "?", "#N/A", "broken"])
        values.append(column)
        cells.append(text)
    out = io.StringIO()
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer, padding = (
        csv.writer(out, delimiter=separator, quoting=quoting, lineterminator="\n"),
        chance.choice([0, 0, 2]),
    )
    out.writelines(f"{title}\n" for title in chance.sample(TITLES, chance.choice([0, 0, 1, 4])))
    writer.writerow(names + [""] * padding)
    lines = []
    for row in zip(*cells, strict=True):
        out.write(chance.choices(["", "\n", "# paused\n"], [40, 1, 1])[0])
        lines.append(out.getvalue().count("\n") + 1)
        writer.writerow([*row] + [""] * padding)
    out.write(chance.choice(["", "", "\n\n", "End of the export\n", "\nChecked by: Kim\n"]))
    text = out.getvalue().replace("\n", chance.choice(["\n", "\r\n", "\r"]))
    return text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), names, values, lines


@pytest.mark.parametrize("seed", range(120))
def test_a_random_table_in_random_dress_comes_back_whole(seed, monkeypatch):
    if seed % 4 == 0:  # As a large file is read: in pieces, with the text of numbers put off.
        monkeypatch.setattr(delimited, "PIECE_BYTES", 400)
    data, names, values, lines = dressed(seed)
    table = read_bytes(data, ReadOptions())
    assert list(table.names) == names and table.lines.tolist() == lines
    for column, expected in zip(table.columns, values, strict=True):
        assert column.ambiguity is None and len(column.cells) == len(lines)
        assert column.text(len(lines) - 1) == column.cells[-1]
        if isinstance(expected[0], str):
            assert [text.replace("\r", "") for text in column.cells] == expected
        else:
            np.testing.assert_array_equal(column.values, expected)


def damaged(seed):
    chance = random.Random(seed)
    sample = chance.choice([*NAMED.values(), *UNNAMED.values(), *[dressed(seed)[0][:900]] * 20])
    data = bytearray(sample if isinstance(sample, bytes) else sample.encode())
    pieces = [
        '"',
        ",",
        ";",
        "\n",
        "\r",
        " ",
        "\t",
        "#",
        "-",
        ":",
        "1e999",
        "٣",
        "\x00",
        "12:30",
        "1/2/03",
        "=",
        "²",
    ]
    for _ in range(chance.choice([1, 3, 12, 40])):
        at = chance.randrange(len(data) + 1)
        data[at : at + chance.choice([0, 0, 1, 5, 60])] = chance.choice([*pieces, ""]).encode()
    corrections = {
        "separator": chance.choice(",; \t"),
        "decimal": ",",
        "date_order": "ymd",
        "header_line": chance.randrange(4),
        "first_line": chance.randint(4, 12),
        "last_line": chance.randint(1, 12),
    }
    return bytes(data), ReadOptions(
        **{key: corrections[key] for key in corrections if chance.random() < 0.12}
    )


def survives(seed):
    """Whether the file gave a problem; any exception but a ValueError in words fails."""
    try:
        table = read_bytes(*damaged(seed), title="it")
    except ValueError as error:
        assert (
            str(error).startswith("Cannot read it. ")
            and str(error)[16].isupper()
            and str(error).endswith(".")
        )
        return False
    assert all(len(column.values) == len(column.cells) == table.n_rows for column in table.columns)
    assert (np.diff(table.lines) > 0).all() and len(set(table.names)) == len(table.names)
    try:
        selected = select(table, choose(table, classify=None))
    except ValueError as error:
        assert str(error)[0].isupper()
        return False
    assert (selected.reasons() == "").sum() == selected.problem.n_rows
    return True


@pytest.mark.filterwarnings("error")
def test_a_damaged_file_gives_a_table_or_a_clear_error():
    assert 150 < sum(map(survives, range(300))) < 300


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        ("x,y\n", "no rows"),
        (bytes(range(128)) * 9, "not text"),
        ("<html><table></table></html>", "web page"),
        (b"x,y\n1,\x81\x8d\n", "--encoding"),
        (",".join(["1"] * 5001), "5,001 columns"),
    ],
    ids=range(6),
)
def test_what_is_no_table_is_refused_by_name(read, contents, cause):
    with pytest.raises(ValueError, match=f"'data.csv'.*{cause}"):
        read(contents)


def test_the_limits_on_rows_and_bytes(read, monkeypatch):
    monkeypatch.setattr(options, "MAX_ROWS", 50)
    assert read("v\n" + "1.5\n" * 50).n_rows == 50
    with pytest.raises(ValueError, match="more than 50 rows"):
        read("v\n" + "1.5\n" * 51)
    monkeypatch.setattr(content, "MAX_BYTES", 100)
    with pytest.raises(ValueError, match="larger than the limit"):
        read("v\n" + "1.5\n" * 50)


def test_reading_stops_at_the_next_piece(monkeypatch):
    monkeypatch.setattr(delimited, "PIECE_BYTES", 100)
    reports = []
    run = Run(progress=lambda report: (reports.append(report), run.stop.set()))
    with pytest.raises(Stopped):
        read_bytes(b"x,y\n" + b"1.5,2.5\n" * 1000, ReadOptions(), run)
    assert len(reports) == 1 and reports[0].done < reports[0].total / 10
