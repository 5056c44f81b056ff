"""One small table, saved in many ways, must always come back with the same numbers."""

import numpy as np
import pytest

from ransac_explorer.tables.selection import choose, select

X = [0.5, 1.5, 2.25, 3.0, 4.75, 6.5, 7.0, 8.5]
Y = [20.1, -3.5, 1250.75, 7.0, 0.125, 13.0, 9.5, 4.25]


def rows(form="{x},{y}", part=slice(None), comma=False):
    def spelled(value):
        return str(value).replace(".", ",") if comma else value

    pairs = list(enumerate(zip(X, Y, strict=True), 1))[part]
    return "".join(form.format(n=n, x=spelled(x), y=spelled(y)) + "\n" for n, (x, y) in pairs)


TOP, REST = slice(4), slice(4, None)
NAMED = {
    "clean": "t,v\n" + rows(),
    "semicolons and decimal commas": "t;v\n" + rows("{x};{y}", comma=True),
    "tabs and decimal commas": "t\tv\n" + rows("{x}\t{y}", comma=True),
    "spaces and decimal commas": "t v\n" + rows("{x} {y}", comma=True),
    "quoted decimal commas": "t,v\n" + rows('"{x}","{y}"', comma=True),
    "pipes": "t|v\n" + rows("{x}|{y}"),
    "markdown": "```\n| t | v |\n|---|--:|\n" + rows("| {x} | {y} |") + "```\n",
    "aligned": "     t        v\n------ --------\n" + rows("{x:6} {y:8}"),
    "mixed blanks": "t \tv\n" + rows(" {x}  \t{y} "),
    "spaces around quotes": '"t", "v"\n' + rows('"{x}", "{y}"'),
    "trailing separators": "t,v,,\n" + rows("{x},{y},,") + ",,,\n,,,\n",
    "trailing separator on data only": "t,v\n" + rows("{x},{y},"),
    "trailing separator on names only": "t,v,\n" + rows(),
    "empty first column": ",,\n,t,v\n" + rows(",{x},{y}"),
    "double spaced": "t,v\n\n" + rows("{x},{y}\n"),
    "separator hint": "sep=;\nt;v\n" + rows("{x};{y}"),
    "title with a comma": "Run 4, second try\nt,v\n" + rows(),
    "padded settings": "Operator,Kim\nGain,3\nPoints,8\nStarted,2024-01-05\nt,v\n" + rows(),
    "numeric settings": "1,0\n2,5\n3,3\n4,1\nt,v\n" + rows(),
    "settings with another separator": "a=1;b=2\nrange: 1, 2, 3\n\nt\tv\n" + rows("{x}\t{y}"),
    "long preamble": "".join(f"setting {n} = {n}\n" for n in range(700)) + "t,v\n" + rows(),
    "calibration table first": "in,out,gain\n1.5,2.5,1\n2.5,3.5,1\n\nt,v\n" + rows(),
    "marker under the names": "t,v\n[Data]\n" + rows(),
    "count under the names": "t,v\n8\n" + rows(),
    "units": "t,v\ns,mV\n" + rows(),
    "units in brackets": "t v\n[s] [furlong]\n" + rows("{x} {y}"),
    "units and processing": '"LOG","site"\n"t","v"\n"s","mV"\n"Smp","Smp"\n' + rows(),
    "group names above": "Results,\nt,v\n" + rows(),
    "commented names": "# made today\n# t,v\n" + rows(),
    "commented names among spaces": "% made today\n% t v\n" + rows("{x} {y}"),
    "comment under the names": "t,v\n# checked, twice\n" + rows(),
    "comments inside": "t,v\n" + rows(part=TOP) + "# 9.9,9.9\n// paused\n#5,5\n" + rows(part=REST),
    "remark inside": "t,v\n" + rows(part=TOP) + "Logger restarted\n" + rows(part=REST),
    "remark near the top": "t,v\n" + rows(part=slice(1)) + "Restarted\n" + rows(part=slice(1, None)),
    "remark among spaces": "t v\n" + rows("{x} {y}", TOP) + "the logger was reset\n" + rows("{x} {y}", REST),
    "heading again": "Log\nt,v\ns,V\n" + rows(part=TOP) + "\nLog\nt,v\ns,V\n" + rows(part=REST),
    "heading again near the top": "t,v\n" + rows(part=slice(2)) + "t,v\n" + rows(part=slice(2, None)),
    "footer": "t,v\n" + rows() + "END OF FILE\n",
    "prose footer": "t,v\n" + rows() + "\nSource: the lab, 2024, all rights kept\nPage 1 of 1\n",
    "statistics": "t,v\n" + rows() + "Mean,162.6\nStd. dev.,439\nMax,1250.75\n",
    "settings after a gap": "t,v\n" + rows() + "\nChecksum,8812\nTemperature,21.5\n",
    "unlabelled sums": "t,v\n" + rows() + f"{sum(X)},{sum(Y)}\n",
    "one unlabelled sum": "t,v\n" + rows() + f",{sum(Y)}\n",
    "second table": "t,v\n" + rows() + "\nPeaks\nplace,height\n1.5,20\n2.5,30\n",
    "each row in one pair of quotes": '"t,v"\n' + rows('"{x},{y}"'),
    "single quotes": "'t','v'\n" + rows("'{x}','{y}'"),
    "format codes under the names": "t\tv\n5s\t14n\n" + rows("{x}\t{y}"),
    "section mark before the names": "~Log\nSTEP. 0.5 : m\n~A  t  v\n" + rows("{x} {y}"),
    "margins of error": "t,v\n" + rows("{x},{y} ± 0.2"),
    "old Mac line ends": ("t,v\n" + rows()).replace("\n", "\r"),
    "doubled returns": ("t,v\n" + rows()).replace("\n", "\r\r\n"),
    "end-of-file mark": "t,v\r\n" + rows().replace("\n", "\r\n") + "\x1a",
    "UTF-16": ("t\tv\r\n" + rows("{x}\t{y}")).encode("utf-16"),
    "UTF-16 with no mark": ("t,v\n" + rows()).encode("utf-16-le"),
    "UTF-8 with a mark": ("t,v\n" + rows()).encode("utf-8-sig"),
}
UNNAMED = {
    "bare": rows(),
    "decimal commas": rows("{x};{y}", comma=True),
    "title": "Spectrum of the second sample\n" + rows("{x}\t{y}"),
    "settings": "Gain: 3\nPoints: 8\n>>>>>Begin Data<<<<<\n" + rows("{x}\t{y}"),
    "padded settings": "Gain,3\nPoints,8\n\n" + rows(),
    "tagged": "##TITLE=sample\n##XUNITS=nm\n" + rows("{x}, {y}") + "##END=\n",
    "directives": '@ title "run"\n@TYPE xy\n' + rows("{x} {y}"),
    "dimensions": "8 2\nDATA\n" + rows("{x} {y}"),
}


@pytest.mark.parametrize("case", NAMED)
def test_the_table_is_found(read, case):
    table = read(NAMED[case])
    assert table.names == ("t", "v")
    assert table["t"].tolist() == X and table["v"].tolist() == Y


@pytest.mark.parametrize("case", UNNAMED)
def test_a_table_without_names_keeps_its_first_row(read, case):
    table = read(UNNAMED[case])
    assert table.names == ("column 1", "column 2")
    assert table.to_numpy().T.tolist() == [X, Y]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("nm,450\n" + rows(), ("nm", "450")),
        ("Sample,A1\n\nnm,450\n" + rows(), ("nm", "450")),
        ("nm,5 mM\n" + rows(), ("nm", "5 mM")),
        (",220.0\n" + rows(), ("column 1", "220.0")),
        ("0,1,2\n" + rows("{y},{x},{y}"), ("0", "1", "2")),
        ("site,1990,1995,2000\n" + rows("s{n},{y},{x},{y}"), ("site", "1990", "1995", "2000")),
        ("a,a\n" + rows(), ("a", "a 2")),
        ('"time\n(s)","a ""b"", c"\n' + rows(), ("time (s)", 'a "b", c')),
        ("#,t,v\n" + rows("{n},{x},{y}"), ("#", "t", "v")),
        ('"t" "v"\n' + rows('"{n}" {x} {y}'), ("rownames", "t", "v")),
        ("     t    v\n" + rows("{n} {x:4} {y:8}"), ("column 1", "t", "v")),
        ("Time (s) Load (kN)\n" + rows("{x} {y}"), ("Time (s)", "Load (kN)")),
        ("Run time   Ch 1\n" + rows("{x} {y}"), ("Run time", "Ch 1")),
        ("Data:  t   v\n" + rows("{x} {y}"), ("t", "v")),
        ("stamp t v\n" + rows("2024-01-05 10:0{n} {x} {y}"), ("stamp", "time of day", "t", "v")),
        ("day time t v\n" + rows("2024-01-05 1:0{n} PM {x} {y}"), ("day", "time", "t", "v")),
        ("A,,B,\nt,v,t,v\n" + rows("{x},{y},{x},{y}"), ("A t", "A v", "B t", "B v")),
        ("room no,t,v\n" + rows("room {n} wing {n} bay 12,{x},{y}"), ("room no", "t", "v")),
        ("tags,t,v\n" + rows("1;2;3,{x},{y}"), ("tags", "t", "v")),
        ("note,<5um,>5um\n" + rows("a,{x},{y}"), ("note", "<5um", ">5um")),
        ("time,error\n" + rows(), ("time", "error")),
        ("missing,error\n" + rows(), ("missing", "error")),
        ("%RH,v\n" + rows(), ("%RH", "v")),
        ("colour,t,v\n" + rows("#ff00a{n},{x},{y}"), ("colour", "t", "v")),
        ("pipe,t,v\n" + rows('{n}" bore,{x},{y}'), ("pipe", "t", "v")),
        ("name,t,v\n" + rows("s{n},{x},{y}") + f"Total,{sum(X)},{sum(Y)}\n", ("name", "t", "v")),
        ("Gain,3,\nRate,5,\nMode,2,\nname,t,v\n" + rows("s{n},{x},{y}"), ("name", "t", "v")),
        ("Operator,Kim\nGain,3\nname,v\n" + rows("s{n},{y}"), ("name", "v")),
        ("v\n" + rows("{y}", comma=True).replace("7,0", "7"), ("v",)),
        ("A title, with a comma\nmy value\n" + rows("{y}"), ("my value",)),
    ],
)
def test_names_in_many_forms(read, text, names):
    table = read(text)
    assert table.names == names
    assert table[names[-1]].tolist() == Y


def test_a_clean_file_has_no_notes_and_every_omission_has_one(read):
    assert read(NAMED["clean"]).reading.notes == ()
    assert "Line 1 holds numbers" in read("0,1,2\n" + rows("{y},{x},{y}")).reading.notes[0]
    notes = " ".join(
        read("Title\nt,v\ns,V\n" + rows(part=TOP) + "# paused\n" + rows(part=REST) + "END\n").reading.notes
    )
    assert all(f"line {line}." in notes for line in (1, 3, 8, 13))


def test_units_come_from_their_row(read):
    assert [column.unit for column in read(NAMED["units in brackets"]).columns] == ["s", "furlong"]


def test_rows_keep_their_line_numbers(read):
    table = read('Title\n\nnote,v\n"two\n\n3,lines",1.5\n\nplain,2.5\n# out\n"5"" pipe",3.5\n')
    assert table.lines.tolist() == [4, 8, 10]
    assert table.column("note").cells.to_list() == ["two\n\n3,lines", "plain", '5" pipe']


def test_an_unclosed_quote_swallows_no_rows(read):
    assert read('note,v\n"open,1.5\nplain,2.5\n"shut",3.5\n",4.5\n",5.5\n')["v"].tolist() == [
        1.5,
        2.5,
        3.5,
        4.5,
        5.5,
    ]


@pytest.mark.parametrize("place", [0, 1, 4, 7])
@pytest.mark.parametrize("form", ["{x},{y}", "s{n},{y}", "{x} {y}", "{x},{x},{y}"])
@pytest.mark.parametrize("word", ["ERR", "see notes", "NA", "#DIV/0!"])
def test_a_stray_word_anywhere_skips_only_its_row(read, place, form, word):
    lines = rows(form).splitlines()
    lines[place] = lines[place].removesuffix(str(Y[place])) + (
        word if "," in form else word.replace(" ", "_")
    )
    table = read(form.format(n="", x="t", y="v") + "\n" + "\n".join(lines))
    np.testing.assert_array_equal(table["v"], [*Y[:place], np.nan, *Y[place + 1 :]])


@pytest.mark.parametrize("bad", ["3,0,7.0", "3.0,1,250.5"])
def test_a_row_with_a_split_cell_is_skipped_and_kept(read, bad):
    table = read("t,v\n" + rows(part=TOP) + bad + "\n" + rows(part=REST))
    selected = select(table, choose(table))
    assert selected.problem.target.tolist() == Y
    assert "line 6: the line has too many or too few cells" in selected.summary()
    assert ",".join(column.text(4) for column in table.columns) == bad


@pytest.mark.parametrize(
    "body",
    [
        "x,1\ny,oops\nz,3\nw,4",
        "x,1\ny,2\nz,3\nw,oops",
        "x,\ny,2\nz,3\nw,4",
        "%RH,1\n# of cars,2\n!z,3\nw,4",
        "#a,1\n#tag,2\n#more,3\n#tags,4",
        "\n1,oops\n2,3\n3,4\n4,5",
        "1,2\nfoo,bar\n2,3\n3,4",
        "1,2\n2,3\n,oops\n5,6",
        "1,2\n2,3\n3,4\n\n4,oops",
    ],
)
def test_an_odd_row_in_a_short_table_is_no_heading_comment_or_footer(read, body):
    table = read("a,b\n" + body)
    assert table.names == ("a", "b") and table.n_rows == 4 and not table.reading.notes


def test_a_remark_beside_a_row_gets_a_column(read):
    table = read("t,v\n" + rows().replace("7.0,9.5", "7.0,9.5,check this"))
    assert table["v"].tolist() == Y and table.columns[2].text(6) == "check this"


def test_gaps_in_aligned_columns_stay_in_their_column(read):
    table = read(
        "city           rain   temp   wind\n"
        "New York       12.5    3.5    1.5\n"
        "Rome                  14.0    2.5\n"
        "Rio de Janeiro  3.5           3.5\n"
        "Oslo            7.5   -2.0    4.5\n"
    )
    assert table["city"].tolist() == ["New York", "Rome", "Rio de Janeiro", "Oslo"]
    np.testing.assert_array_equal(
        table[["rain", "temp"]].T, [[12.5, np.nan, 3.5, 7.5], [3.5, 14, np.nan, -2]]
    )


def test_a_short_line_of_unaligned_values_is_not_guessed(read):
    table = read("a b c\n" + rows("{n} {x} {y}", TOP) + "5 77.5\n" + rows("{n} {x} {y}", REST))
    assert select(table, choose(table, "b", ["a"])).problem.target.tolist() == X


def test_a_larger_table_further_down_is_the_one_read(read):
    first = "".join(f"{n}.5,{n},1\n" for n in range(250))
    table = read("a,b,c\n" + first + "\nt,v\n" + rows() * 100)
    assert table.names == ("t", "v") and table["v"].tolist() == Y * 100


def test_a_line_cut_off_by_the_logger_is_skipped(read):
    table = read("t,v,w\n" + rows("{x},{y},{n}") + "9.5,12")
    assert select(table, choose(table, "v", ["t"])).problem.target.tolist() == Y


def test_subtotals_are_left_out_but_a_category_called_total_is_not(read):
    assert (
        read("site,v\n" + rows("north,{y}") + f"north total,{sum(Y)}\n" + rows("south,{y}"))["v"].tolist()
        == Y * 2
    )
    assert read("sex,v\n" + rows("male,{y}\nfemale,{y}\ntotal,{y}")).n_rows == 24


def test_a_person_called_max_is_no_statistic(read):
    assert read("who,v\nAda,2.5\nBo,3.5\nMax,4.5\n").n_rows == 3
    assert read("who,v\nMax,1.5\nAda,2.5\nBo,3.5\nMax,4.5\n").n_rows == 4


def test_a_table_of_words(read):
    table = read("size,colour\nbig,red\nsmall,dark blue\n")
    assert table.names == ("size", "colour") and table["colour"].tolist() == ["red", "dark blue"]


@pytest.mark.parametrize(
    "text",
    [
        "t,v\n" + rows(comma=True),
        "n,v\n" + rows("{n},{y}", comma=True),
        "#,when,v,flag,end\n" + rows("{n},2024-01-05,{y},,", comma=True),
        "n,v,flag\n1,17,97,\n2,17,05,\n3,16,50,\n",
        "# t,v\n" + rows(comma=True),
        "v\n" + rows("{y}", comma=True),
        "t,v\n" + rows("{x},1,25{n}.5"),
        "a,b,c,d,e\n" + rows("{x},{y},{x},{y},{x}", comma=True),
    ],
)
def test_a_comma_with_two_jobs_is_refused(read, text):
    with pytest.raises(ValueError, match="comma"):
        read(text)


def test_options_correct_each_guess(read):
    single = "v\n" + rows("{y}", comma=True)
    assert read(single, decimal="comma")["v"].tolist() == Y
    assert len(read(single, separator="comma").columns) == 2
    assert read("t:v\n" + rows("{x}:{y}"), separator=":")["v"].tolist() == Y
    assert read(NAMED["second table"], header_line=12)["height"].tolist() == [20, 30]
    assert read("7,3\n" + rows(), header_line=1)["3"].tolist() == Y
    assert read("nm,450\n" + rows(), header_line=0).n_rows == 9
    assert read(NAMED["units"], first_line=4, last_line=6)["v"].tolist() == Y[1:4]
    assert read(NAMED["unlabelled sums"], last_line=10).n_rows == 9
    assert read(("доза,v\n" + rows()).encode("cp1251"), encoding="cp1251").names == ("доза", "v")
    assert read(NAMED["clean"], text_columns=["t"]).column("t").kind == "text"


@pytest.mark.parametrize("case", [*NAMED, *UNNAMED])
def test_the_guesses_given_back_as_options_change_nothing(read, case):
    text = NAMED.get(case) or UNNAMED[case]
    guessed = read(text)
    told = read(text, **guessed.reading.found.given())
    assert told.names == guessed.names and told.to_numpy().tolist() == guessed.to_numpy().tolist()
