"""Several series in a file, a time given as a start and a step, series in rows, and totals."""

import numpy as np
import pytest

from ransac_explorer import read_table
from ransac_explorer.tables.roles import target_is_a_guess
from ransac_explorer.tables.selection import choose

X = [400, 402, 404, 406, 408, 410]
Y = [0.25, 1.5, -0.75, 2.25, 0.5, 1.75]


def sweep(separator=",", x=X):
    return "".join(f"{a}{separator}{b}\n" for a, b in zip(x, Y, strict=True))


def samples(form):
    return "".join(form.format(n=n, y=y, z=y * y) + "\n" for n, y in enumerate(Y * 2))


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("x,y\n# dark\n{0}# sample\n{0}", ["dark", "sample"]),
        ("# made today\n# scan 1\nx,y\n{0}# end\n# scan 2\n{0}# end\n", ["scan 1", "scan 2"]),
        ("Sample A\nx,y\n{0}\nSample B\nx,y\n{0}", ["Sample A", "Sample B"]),
        ("x,y\nfirst run\n{0}second run\n{0}", ["first run", "second run"]),
        ("x,y\n{0}\n\n{0}\n\n{0}", ["block 1", "block 2", "block 3"]),
        ("x,y\n{0}# again\n{0}", ["block 1", "block 2"]),
        ("x,y\n{0}x,y\n{0}", ["block 1", "block 2"]),
        ("x,y\n% up\n{0}% down\n" + sweep(x=X[::-1]), ["up", "down"]),
        ("x,y\n# group a\n" + sweep(x=Y) + "# group b\n" + sweep(x=Y), ["group a", "group b"]),
        ("x,y\n# control\n" + sweep(x=Y) + "# treated\n" + sweep(x=Y), ["control", "treated"]),
        ("# Oslo\nx,y\n" + sweep(x=Y) + "# Rome\nx,y\n" + sweep(x=Y), ["Oslo", "Rome"]),
        ("# x y\n# T=300\n" + sweep(" ") + "\n# T=350\n" + sweep(" "), ["T=300", "T=350"]),
    ],
)
def test_series_are_told_apart_by_a_block_column(read, text, titles):
    table = read(text.format(sweep()))
    assert table.names == ("x", "y", "block") and table["y"].tolist() == Y * len(titles)
    assert table["block"].tolist() == np.repeat(titles, len(Y)).tolist()
    assert choose(table).inputs == ("x", "block") and not target_is_a_guess(table)
    assert f"{len(titles)} series" in table.reading.notes[-1]


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n" + sweep() + "# paused\n" + sweep(x=range(412, 418)),
        "x,y\n" + sweep(x=Y) + "\n" + sweep(x=Y),
        "# made today\nx,y\n" + sweep(x=Y) + "# paused\n" + sweep(x=Y),
        "x,y\n" + (sweep() * 2).replace("\n", "\n\n"),
        "x,y,run\n" + sweep().replace("\n", ",a\n") + "\n" + sweep().replace("\n", ",b\n"),
    ],
)
def test_a_mere_interruption_makes_no_block(read, text):
    table = read(text)
    assert "block" not in table.names and table["y"].tolist() == Y * 2


def labview(start="0.5", step="0.001"):
    return (
        f"Channels\t2\t\t\nSamples\t12\t12\t\nX_Dimension\tTime\tTime\t\nX0\t{start}\t{start}\t\n"
        f"Delta_X\t{step}\t{step}\t\n***End_of_Header***\t\t\t\nX_Value\tCH1\tCH2\tComment\n"
    ) + samples("\t{y}\t{z}")


@pytest.mark.parametrize(
    ("text", "start", "step"),
    [
        ("CH1,CH2,Start,Increment,\nVolt,Volt,-2e-03,1e-04\n" + samples("{y},{z},"), -0.002, 1e-4),
        ("X,CH1,Start,Increment,\nSequence,Volt,-6e-03,2e-05,\n" + samples("{n},{y},"), -0.006, 2e-5),
        ("LabVIEW Measurement\t\n***End_of_Header***\t\n\t\n" + labview(), 0.5, 0.001),
        (labview("0,0E+0", "0,25").replace(".", ","), 0, 0.25),
        ("# t0 = 10 ms\n# dt = 500 us\nCH1 CH2\n" + samples("{y} {z}"), 0.01, 5e-4),
        ("Sample Interval,4e-09\nCH1,CH2\n" + samples("{y},{z}"), 0, 4e-9),
        ("Sampling rate: 2 kHz\nCH1\n" + samples("{y}"), 0, 5e-4),
        ("XStart;1,5\nXIncrement;0,5\n\nCH1;load\n" + samples("{y};{z}").replace(".", ","), 1.5, 0.5),
    ],
)
def test_a_start_and_a_step_become_a_time_column(read, text, start, step):
    table = read(text)
    assert table["time"] == pytest.approx(start + step * np.arange(12), rel=1e-9, abs=1e-15)
    assert table["CH1"].tolist() == Y * 2 and not {"Start", "Increment", "X_Value"} & set(table.names)
    assert choose(table, "CH1").inputs[0] == "time" and "X" not in choose(table, "CH1").inputs


def test_each_segment_has_its_own_start(read):
    table = read(labview() + "\n" + labview())
    assert table["time"][[0, 11, 12]].tolist() == [0.5, 0.511, 0.5] and table["CH1"].tolist() == Y * 4
    assert len(table.column("block").levels) == 2


@pytest.mark.parametrize(
    "text",
    [
        "Start,400\nStep,2\nnm,v\n" + sweep(),
        "Sample rate: 10 Hz\nstrain,load\n" + samples("{y},{z}"),
        "X0\t0\nDelta_X\t0.1\nX_Value\tv\n" + samples("{n}.5\t{y}"),
    ],
)
def test_no_time_is_added_to_a_table_that_has_its_axis(read, text):
    assert len(read(text).columns) == 2


def wells(corner="", separator=","):
    lines = [[f"A{n}{corner}", *(f"{n * y}" for y in Y)] for n in range(1, 5)]
    return "".join(separator.join(line) + "\n" for line in lines)


@pytest.mark.parametrize(
    ("text", "axis", "values"),
    [
        (
            "RUN\n\n,Cycle,1,2,3,4,5,6\nWell,Time(s),0,60,120,180,240,300\n" + wells(","),
            "Time(s)",
            range(0, 360, 60),
        ),
        ("Cycle Nr.,1,2,3,4,5,6\nTime [s],0,9,20,31,40,52\n" + wells(), "Time [s]", [0, 9, 20, 31, 40, 52]),
        ("Time,0s,10s,20s,30s,40s,50s\n" + wells() + "\nEnd of the run\n", "Time", range(0, 60, 10)),
        ("Wavelength\t400\t402\t404\t406\t408\t410\n" + wells(separator="\t"), "Wavelength", X),
        (
            "dose;0,1;0,3;1;3;10;30\n" + wells(separator=";").replace(".", ","),
            "dose",
            [0.1, 0.3, 1, 3, 10, 30],
        ),
        ("Well,0:00:00,0:01:00,0:02:00,0:03:00,0:04:00,0:05:00\n" + wells(), "time", range(0, 360, 60)),
        (
            "Well,Kind" + ",Raw" * 6 + "\n,Time [min],0,2,4,6,8,10\n" + wells(","),
            "Time [min]",
            range(0, 12, 2),
        ),
        ("x 1 2 3 5 8 13\n" + wells(separator=" "), "x", [1, 2, 3, 5, 8, 13]),
    ],
)
def test_series_in_rows_are_read_across(read, text, axis, values):
    table = read(text)
    assert table.names[-5:] == (axis, "A1", "A2", "A3", "A4") and table.column(axis).values.tolist() == list(
        values
    )
    assert table["A2"].tolist() == [2 * y for y in Y] and "read across" in " ".join(table.reading.notes)
    assert read(text, **table.reading.found.given()).to_numpy().tolist() == table.to_numpy().tolist()
    assert choose(table, "A2").inputs == (axis,)
    assert "A2" not in read(text, across=False).names


def test_a_few_long_labelled_rows_with_no_heading_are_series(read):
    table = read("".join(f"{name},{','.join(map(str, Y * 2))}\n" for name in ("height", "weight")))
    assert table.names == ("height", "weight") and table["weight"].tolist() == Y * 2


def test_rows_of_times_need_a_heading_that_says_so(read):
    assert read("".join(f"{name},1:0{n},2:1{n},3:2{n},4:3{n}\n" for n, name in enumerate("abc"))).n_rows == 3


def test_a_sheet_is_read_across_too(book):
    table = read_table(book(Data=[["Time", *X], ["B1", *Y], ["B2", *Y[:-1], "OVER"]]))
    assert table["Time"].tolist() == X and table["B1"].tolist() == Y and table.column("B2").missing == 1


@pytest.mark.parametrize(
    "heading", ["site,1,2,3,4,5,6", "Day,2019,2020,2021,2022,2023,2024", "id,a,b,c,d,e,f"]
)
def test_other_wide_tables_are_read_across_only_when_asked(read, heading):
    text = f"{heading}\n{wells()}"
    assert read(text).n_rows == 4 and read(text, across=True)["A1"].tolist() == Y


TEAMS = "Alpha,86,386.5\nBeta,67,248.25\nDelta,62,413\n"


@pytest.mark.parametrize(
    ("body", "n_rows"),
    [
        ("Total,101,263\n" + TEAMS, 4),
        (TEAMS + "Total,101,263\n" + TEAMS, 7),
        (TEAMS + "Total,101,263\n", 4),
        (TEAMS + "Somme,70,300\n", 4),
        (TEAMS + "Total,67,300\nEcho,67,250\n", 5),
        ("a,3,0.5\nb,4,0.7\nA total,7,0.6\nc,30,0.1\nd,40,0.9\nB total,70,0.5\n", 4),
        (TEAMS + "Total,70,1049.25\n", 4),
        (TEAMS + "Total Energies,900,2630\n", 4),
        (TEAMS + "Total,215,1047.75\n", 3),
        (TEAMS + "Total,215,1048\n", 3),
        (TEAMS + "Total,215,349.25\n", 3),
        (TEAMS + "Total,,1047.75\nMean,71.7,349.25\n", 3),
        ("Total,215,1047.75\n" + TEAMS, 3),
        ((TEAMS + "Subtotal,215,1047.75\n") * 2 + "Grand total,430,2095.5\n", 6),
        (TEAMS + "Total,101,263\n" + "Grand total,316,1310.75\n", 4),
    ],
)
def test_a_total_is_a_row_whose_numbers_add_up(read, body, n_rows):
    assert read("team,staff,revenue\n" + body).n_rows == n_rows


def test_a_total_may_be_labelled_in_the_second_column(read):
    table = read("region,team,n\n" + "".join(f"{r},a,3\n{r},b,4.5\n{r},Total,7.5\n" for r in ("up", "down")))
    assert table["n"].tolist() == [3, 4.5] * 2 and "totals: lines 4, 7" in table.reading.notes[0]
