from datetime import UTC, datetime

import numpy as np
import pytest

from ransac_explorer.tables.reading import dates
from ransac_explorer.tables.selection import choose, select
from ransac_explorer.tables.table import AmbiguityError

NAN = np.nan


@pytest.fixture
def column(read):
    """The column made of these cells, beside one of whole numbers."""

    def read_column(cells, separator="\t", name="v", **options):
        lines = [f"{3 * row}{separator}{cell}" for row, cell in enumerate(cells)]
        return read("\n".join([f"n{separator}{name}", *lines]), **options).column(2)

    return read_column


def seconds(*stamps):
    return [datetime.fromisoformat(stamp).replace(tzinfo=UTC).timestamp() for stamp in stamps]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,000"], [1234.5, 12, 1000]),
        (["1.234,5", ",8", "1.000"], [1234.5, 0.8, 1000]),
        (["1,234", "0,125", "2,500"], [1.234, 0.125, 2.5]),
        (["1,234", "1,234,567", "5"], [1234, 1234567, 5]),
        (["1.234", "1.234.567", "5"], [1234, 1234567, 5]),
        (["1 234,5", "2\xa0000", "3\u202f000,25"], [1234.5, 2000, 3000.25]),
        (["1'234.5", "12,34,567.5", "2"], [1234.5, 1234567.5, 2]),
        (["26.256", "25.987", "31.100"], [26.256, 25.987, 31.1]),
        (["−1.5", "(2.5)", "3.5-", "+4", "- 5"], [-1.5, -2.5, -3.5, 4, -5]),
        (["1.5D+03", "2,5E-1", "1e2", "3504."], [1500, 0.25, 100, 3504]),
        (["１２.５", "'7", '="00042"'], [12.5, 7, 42]),
        (["$1,200.50", "-$3.25", "($4.00)"], [1200.5, -3.25, -4]),
        (["12,5 €", "3,25 €", "1.000,00 €"], [12.5, 3.25, 1000]),
        (["12.5%", "3 %", "7%", "0.5"], [12.5, 3, 7, NAN]),
        (["1.5 kg", "2 kg", "3 kg", "500 g", "4 lb"], [1.5, 2, 3, 0.5, NAN]),
        (["250 mV", "500 mV", "750 mV", "1.5 V", "2e1 V", "7"], [250, 500, 750, 1500, 20000, NAN]),
        (["2 ml", "3 ml", "4 ml", "5 Ml"], [2, 3, 4, NAN]),
        (["950", "1.5K", "300.25K", "2.5M"], [950, 1500, 300250, 2500000]),
        (["950", "1.5K", "2.5K", "3.5K"], [NAN, 1.5, 2.5, 3.5]),
        (["$1.5M", "$2.5B", "$750K"], [1.5e6, 2.5e9, 750e3]),
        (["1,200.50 DR", "3.25 DR", "4.00 CR"], [-1200.5, -3.25, 4]),
        (["1.5°N", "2.5°S", "3°S"], [1.5, -2.5, -3]),
        (["0 days 01:00:00", "1 day, 2:00:00", "2 days 00:00:01"], [3600, 93600, 172801]),
        (["1,5e3", "2,25e3", "1.000,5e3"], [1500, 2250, 1000500]),
        (["12.5*", "13.5", "100.25#", "7.5†"], [12.5, 13.5, 100.25, 7.5]),
        (["1.5", "2.5", "3.5", "4 mg"], [1.5, 2.5, 3.5, NAN]),
        (["1.5", "2,5", "3.25", "4.5"], [1.5, 2.5, 3.25, 4.5]),
        (["1.5", "NA", "?", "#N/A", "", "null", "inf", "2"], [1.5, *[NAN] * 6, 2]),
        (["1.5", "1.2.3", "1,23,4", "3-4", "2.5", "7", "8"], [1.5, NAN, NAN, NAN, 2.5, 7, 8]),
        (["1.5", *["<LOD"] * 6, "2", "3", "4"], [1.5, *[NAN] * 6, 2, 3, 4]),
        (["0:00:05", "23:59:59", "25:00:00.5", "100:00:00"], [5, 86399, 90000.5, 360000]),
        (["0:59.5", "1:02.25", "12:00.0"], [59.5, 62.25, 720]),
    ],
)
def test_numbers(column, cells, values):
    found = column(cells)
    assert found.kind == "number"
    np.testing.assert_array_equal(found.to_numpy(), values)
    assert found.cells.to_list() == cells


@pytest.mark.parametrize(
    ("cells", "stamps"),
    [
        (
            ["2024-01-05", "2024-01-05 10:30", "2024-02-06T01:02:03.5"],
            ["2024-01-05", "2024-01-05 10:30", "2024-02-06 01:02:03.5"],
        ),
        (["05/01/2024", "13/01/2024"], ["2024-01-05", "2024-01-13"]),
        (["1/5/24 12:10 AM", "1/13/24 12:10:05 pm"], ["2024-01-05 00:10", "2024-01-13 12:10:05"]),
        (["13/06/98", "14/06/98"], ["1998-06-13", "1998-06-14"]),
        (["21/06/16", "22/06/16"], ["2016-06-21", "2016-06-22"]),
        (["98/06/13", "98/06/14"], ["1998-06-13", "1998-06-14"]),
        (["05.01.2024 7:00:00,25", "06.01.2024 24:00"], ["2024-01-05 07:00:00.25", "2024-01-07"]),
        (["01/01/2024", "02/02/2024"], ["2024-01-01", "2024-02-02"]),
        (
            ["5 Jan 2024", "06-FEB-24", "7. März 2024", "08apr2024"],
            ["2024-01-05", "2024-02-06", "2024-03-07", "2024-04-08"],
        ),
        (["Friday, January 5th, 2024", "Feb. 20, 2020 15:55"], ["2024-01-05", "2020-02-20 15:55"]),
        (["Fri Jan  5 10:00:00 2024", "2024年1月6日"], ["2024-01-05 10:00", "2024-01-06"]),
        (
            ["2024-03-31T01:30+01:00", "2024-03-31T03:30+02:00", "2024-03-31T00:00-0330"],
            ["2024-03-31 00:30", "2024-03-31 01:30", "2024-03-31 03:30"],
        ),
        (["2024-03-31 01:30 CET", "2024-03-31 03:30 CEST"], ["2024-03-31 01:30", "2024-03-31 02:30"]),
        (
            ["2024-01", "Feb 2024", "2024 Q2", "05/2024"],
            ["2024-01-01", "2024-02-01", "2024-04-01", "2024-05-01"],
        ),
        (["45292", "45293.25"], ["2024-01-01", "2024-01-02 06:00"]),
        (["20240131", "20240201"], ["2024-01-31", "2024-02-01"]),
        (["202401312330", "202402010000"], ["2024-01-31 23:30", "2024-02-01"]),
        (["20240131T101500Z", "20240201_101500"], ["2024-01-31 10:15", "2024-02-01 10:15"]),
    ],
)
def test_dates(column, cells, stamps):
    found = column(cells, name="date")
    assert (found.kind, found.ambiguity) == ("date", None)
    assert found.values.tolist() == seconds(*stamps)


@pytest.mark.parametrize("form", ["2024-01-{:02} 10:30", "{:02}/01/2024"])
def test_a_long_column_of_dates_is_read_in_pieces_alike(column, monkeypatch, form):
    cells = [form.format(day) for day in range(1, 29)]
    cells[8:12] = ["oops 1"] * 4
    whole = column(cells).values
    monkeypatch.setattr(dates, "_ROWS_AT_ONCE", 4)
    np.testing.assert_array_equal(column(cells).values, whole)
    assert np.nanmax(whole) - np.nanmin(whole) == 27 * 86400


def test_an_impossible_date_is_a_stray(column):
    found = column(["2023-02-28", "2023-02-29", "2023-03-01 25:00", "2023-03-02", "2023-03-03"])
    assert found.strays.tolist() == [1, 2]


def test_eight_digit_measurements_stay_numbers(column):
    assert column(["20240131", "20240201", "20250101"], name="price").kind == "number"
    assert column(["45292", "45293"], name="candidates").kind == "number"


@pytest.mark.parametrize(
    ("cells", "separator", "option", "meanings"),
    [
        (["1,234", "12", "5,678"], "\t", "decimal", {"point": 1234, "comma": 1.234}),
        (['"1,234"', "12"], ",", "decimal", {"point": 1234, "comma": 1.234}),
        (["1.234", "5.678"], ";", "decimal", {"point": 1.234, "comma": 1234}),
        (["1.234", "987"], "\t", "decimal", {"point": 1.234, "comma": 1234}),
        (["1,234", "0,5", "0.5"], "\t", "decimal", {"point": 1234, "comma": 1.234}),
        (["01/02/2024", "03/04/2024"], ",", "date_order", {"dmy": "2024-02-01", "mdy": "2024-01-02"}),
        (
            ["01/02/2024", "13/01/2024", "01/14/2024"],
            ",",
            "date_order",
            {"dmy": "2024-02-01", "mdy": "2024-01-02"},
        ),
        (["24/01/05", "24/01/06", "24/01/31"], ",", "date_order", {"dmy": "2005-01-24", "ymd": "2024-01-05"}),
        (
            ["2024-12-01", "13/01/2024", "14/01/2024"],
            ",",
            "date_order",
            {"dmy": "2024-01-12", "mdy": "2024-12-01"},
        ),
    ],
)
def test_an_ambiguous_column_is_never_guessed(column, cells, separator, option, meanings):
    with pytest.raises(AmbiguityError, match=f"line 2.*--{option.replace('_', '-')}") as caught:
        column(cells, separator).to_numpy()
    assert {choice for choice, _ in caught.value.ambiguity.choices} == set(meanings)
    for choice, meaning in meanings.items():
        settled = column(cells, separator, **{option: choice})
        assert settled.ambiguity is None
        assert settled.values[0] == (meaning if option == "decimal" else seconds(meaning)[0])


def test_an_ambiguous_column_stops_only_a_fit_that_uses_it(read):
    table = read("day,x,y\n01/02/2024,1.5,2\n03/04/2024,2.5,7\n")
    assert select(table, choose(table, "y", ["x"])).problem.n_rows == 2
    with pytest.raises(AmbiguityError, match="'day'"):
        select(table, choose(table, "y"))


def test_other_columns_settle_a_format(read):
    assert read("a;b\n1,234;0,5\n5,678;1,5\n")["a"].tolist() == [1.234, 5.678]
    thousands = read("a\tb\n1,234\t0.5\n5,678\t1.5\n")
    assert thousands["a"].tolist() == [1234, 5678] and "1,234 is read as 1234" in thousands.reading.notes[0]
    assert read("a,b\n01/02/2024,01/13/2024\n").column("a").values.tolist() == seconds("2024-01-02")


def test_a_thousands_point_far_down_is_not_missed(read):
    table = read("a;b;c\n" + "987;0,5;No. 1, left\n" * 500 + "1.234;1.500;x\n")
    assert table[["a", "b"]][-1].tolist() == [1234, 1500]
    assert read("b;c\n" + "0,5;No. 1, left\n" * 9).column("c").levels == ("No. 1, left",)


def test_an_option_does_not_overrule_a_column_that_proves_its_format(read):
    table = read("a\tb\n1,234\t0.5\n5,678\t1.25\n", decimal="comma")
    assert table.to_numpy().tolist() == [[1.234, 0.5], [5.678, 1.25]]


@pytest.mark.parametrize("time", ["23:30", "11:30:00 PM", "2330 UTC"])
def test_separate_date_and_time_are_one_input(read, time):
    table = read(f"Date,Time,T\n2024-01-05,{time},1.5\n2024-01-06,{time},2.5\n2024-01-07,00:10,9\n")
    selection = choose(table)
    assert table.names == ("Date", "Time", "T") and selection.inputs == ("Date + Time",)
    assert select(table, selection).problem.inputs[:2, 0].tolist() == seconds(
        "2024-01-05 23:30", "2024-01-06 23:30"
    )


def test_spellings_of_a_word_are_one_category_but_short_codes_are_not(column):
    found = column(["North", "NORTH ", "north.", "Ｎorth", "Aa", "aa", "NA", "cafe\u0301", "café"])
    assert found.levels == ("Aa", "aa", "cafe\u0301", "North") and found.missing == 1


def test_labels_with_digits_stay_text(column):
    assert column(["S1", "S2", "1a", "2b", "10-20"]).kind == "text"


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["2009/10", "2010/11", "2011/12"], ["2009-01-01", "2010-01-01", "2011-01-01"]),
        (["1998-99", "1999-00", "2000-01"], ["1998-01-01", "1999-01-01", "2000-01-01"]),
        (["2009-10", "2009-11", "2010-11"], ["2009-10-01", "2009-11-01", "2010-11-01"]),
        (["13.1.2020 0.30.00", "14.1.2020 9.05.07"], ["2020-01-13 00:30", "2020-01-14 09:05:07"]),
        (["13.01.2020 0:30 Uhr", "09:05:07 14.01.2020"], ["2020-01-13 00:30", "2020-01-14 09:05:07"]),
        (["13.01.2020 23:00 - 14.01.2020 00:00"] * 2, ["2020-01-13 23:00"] * 2),
        (["Q4 2019", "Q1 2020", "Q2-2020"], ["2019-10-01", "2020-01-01", "2020-04-01"]),
        (["2020-W01", "2020-W53", "2021W01"], ["2019-12-30", "2020-12-28", "2021-01-04"]),
    ],
)
def test_periods_and_rarer_timestamps_are_read_as_their_start(column, cells, days):
    assert column(cells).values.tolist() == seconds(*days)


@pytest.mark.parametrize("cells", [["201912", "202001", "202010"], ["12.2019", "01.2020", "10.2020"]])
def test_months_that_look_like_numbers_need_a_name_that_says_so(column, cells):
    assert column(cells, name="Month").values.tolist() == seconds("2019-12-01", "2020-01-01", "2020-10-01")
    assert column(cells, name="mass").kind == "number"
