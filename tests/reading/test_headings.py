"""Names that take several lines, or that only their position matches to a column."""

import csv
import io
import random

import pytest

from ransac_explorer import read_table

N_ROWS = 12


def rows(form):
    return "".join(form.format(n=n + 2001, m=n % 5, a=50 + n / 7, b=n * n / 9) + "\n" for n in range(N_ROWS))


ALIGNED = rows(" {n} {m:4} {a:11.4f} {b:9.2f} {m:7}")


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        (
            "# A station\n#              decimal   monthly  no. of\n"
            "#                 date     level    obs.\n",
            ("column 1", "column 2", "decimal date", "monthly level", "no. of obs."),
        ),
        (
            "#              mean CO2  st. dev    days\n",
            ("column 1", "column 2", "mean CO2", "st. dev", "days"),
        ),
        (" year         air temp      wind    days\n", ("year", "column 2", "air temp", "wind", "days")),
        (" year   mo       level             days\n", ("year", "mo", "level", "column 4", "days")),
        (
            "%                level      wind    days\n%                  [m]     [m/s]     [d]\n%\n",
            ("column 1", "column 2", "level", "wind", "days"),
        ),
        ("# year mo level wind days\n", ("year", "mo", "level", "wind", "days")),
        ("year  mo  level  wind  days\n", ("year", "mo", "level", "wind", "days")),
        ("# mo level wind days\n", tuple(f"column {n}" for n in range(1, 6))),
    ],
)
def test_names_over_aligned_columns_never_slide(read, heading, names):
    table = read(heading + ALIGNED)
    assert table.names == names and table.n_rows == N_ROWS
    assert bool(table.reading.notes) == any(name.startswith("column") for name in names)


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("A,A,B,B\ndepth,light,depth,light\n", ("A depth", "A light", "B depth", "B light")),
        ("A,A,B,B\ndepth,light,depth,light\nm,lux,m,%\n", ("A depth", "A light", "B depth", "B light")),
        ("Title\n,A,B,B\nTime,od,od,pH\n", ("Time", "A od", "B od", "B pH")),
        ("Time,wt,wt,ko\n,1,1,1\n,0,0.5,0\n", ("Time", "wt 0", "wt 0.5", "ko 0")),
        ("Time,wt,wt,wt\ndose,0,0.5,5\n", ("Time", "wt 0", "wt 0.5", "wt 5")),
        ("Time,wt,,ko\n,0,0.5,0\n", ("Time", "wt 0", "wt 0.5", "ko 0")),
        ("Time,wt,wt,ko\n,low,high,low\n", ("Time", "wt low", "wt high", "ko low")),
        ("Time,wt,wt,ko\n,0 mM,5 mM,0 mM\n", ("Time", "wt 0 mM", "wt 5 mM", "ko 0 mM")),
        (",0,0,5\nTime,wt,ko,wt\n", ("Time", "0 wt", "0 ko", "5 wt")),
        ("Time,T,T,p\ns,°C,°F,bar\n", ("Time", "T °C", "T °F", "p")),
        ("Time,rep,rep,rep\n", ("Time", "rep", "rep 2", "rep 3")),
    ],
)
def test_heading_rows_that_tell_repeated_names_apart_are_part_of_them(read, book, heading, names):
    text = heading + rows("{n},{a},{b},{m}.5")
    table = read(text)
    assert table.names == names and table.n_rows == N_ROWS
    assert read(text, **table.reading.found.given()).names == names
    cells = [
        [float(c) if c.replace(".", "").isdigit() else c for c in row]
        for row in csv.reader(io.StringIO(text))
    ]
    assert read_table(book(Data=cells)).names == names


@pytest.mark.parametrize("heading", ["t,a,b,c\n", "t,v,t,v\n"])
def test_a_first_row_that_lacks_its_time_is_still_data(read, heading):
    assert read(heading + ",1.5,2.5,3.5\n" + rows("{n},{a},{b},{m}.5")).n_rows == N_ROWS + 1


@pytest.mark.parametrize("seed", range(40))
def test_a_quoted_cell_may_hold_anything(read, seed):
    chance = random.Random(seed)
    separator, place = chance.choice(",;\t"), chance.randrange(3)
    pieces = [separator, "\n", "\n\n", '"', "see", " ", "# no", f"1.5{separator}2.5"]
    notes = ["ok"] * 30
    for row in chance.sample(range(30), 3):
        notes[row] = "".join(chance.choices(pieces, k=4)) + "\nend"
    notes[chance.randrange(30)] = f"{separator} see\nnext"
    cells = [["x", "y"], *([row + 0.5, row * row] for row in range(30))]
    out = io.StringIO()
    for row, note in zip(cells, ["note", *notes], strict=True):
        csv.writer(out, delimiter=separator).writerow([*row[:place], note, *row[place:]])
    table = read(out.getvalue())
    assert table.column("note").cells.to_list() == notes and table["y"].tolist() == [n * n for n in range(30)]


def test_ditto_marks_open_no_cell(read):
    table = read('x,site,y\n1.5,north,2\n2.5,",3\n3.5,",4\n4.5,"far, south",5\n')
    assert table["y"].tolist() == [2, 3, 4, 5]


@pytest.mark.parametrize(
    ("name", "encoding"), [("Время", "cp1251"), ("Čas měření", "cp1250"), ("Χρόνος", "cp1253")]
)
def test_a_file_that_is_not_unicode_has_a_note_with_its_heading_as_read(read, name, encoding):
    data = (f"{name};y\n" + rows("{n};{m}")).encode(encoding)
    (note,) = read(data).reading.notes
    assert f"'{name.encode(encoding).decode('cp1252')};y'" in note and f"{encoding} (" in note
    told = read(data, encoding=encoding)
    assert told.names == (name, "y") and not told.reading.notes


@pytest.mark.parametrize("name", ["°C", "±", "€", "µ", "½ ¾", "Größe", "# °C", "“a”"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_symbols_survive_each_usual_encoding(read, name, encoding):
    table = read((f"{name},y\n" + rows("{a},{b}")).encode(encoding))
    assert table.names[0] == name.lstrip("# ") and len(table.reading.notes) == (encoding == "cp1252")
