import json

import pytest

from ransac_explorer import cli

# Rows and columns, then one column's number, least and greatest value.
FACTS = {
    "as-saved/campbell_TOA5_example.dat": (144, 12, 3, 6.146, 24.22),
    "as-saved/HOBO_RH_logger.csv": (964, 8, 3, 24.968, 36.933),
    "as-saved/Cera-Diver.csv": (5874, 3, 2, 1028.658, 1053.683),
    "as-saved/chemstation_dad1.csv": (1944, 2, 2, -7.00378, 804.05474),
    "as-saved/exampleDataCHInstruments.txt": (73, 5, 4, 98.94, 16850),
    "as-saved/INMET_Brasilia.csv": (3624, 19, 8, 14.4, 29.6),
    "classes/column_2C.dat": (310, 7, 6, -11.06, 418.54),
    "classes/column_3C.dat": (310, 7, 6, -11.06, 418.54),
    "classics/coleman.csv": (20, 7, 7, 22.7, 43.1),
    "classics/hbk.csv": (75, 5, 5, -1, 10.8),
    "classics/stackloss.csv": (21, 5, 5, 7, 42),
    "classics/starsCYG.csv": (47, 3, 2, 3.48, 4.62),
    "classics/telef.csv": (24, 3, 2, 50, 73),
    "classics/wood.csv": (20, 7, 1, 1, 20),
    "curves/Chwirut1.dat": (214, 2, 2, 0.5, 6),
    "curves/ENSO.dat": (168, 2, 2, 1, 168),
    "curves/Eckerle4.dat": (35, 2, 2, 400, 500),
    "curves/auto-mpg.data": (398, 9, 4, 46, 230),
    "curves/mcycle.csv": (133, 3, 3, -134, 75),
    "curves/wind_T1.csv": (50530, 5, 1, "2018-01-01T00:00:00", "2018-12-31T23:50:00"),
    "paper/building1.dt": (4208, 17, 1, 0, 1),
    "paper/building2.dt": (4208, 17, 1, 0, 1),
    "paper/bupa.data": (345, 7, 7, 1, 2),
    "paper/haberman.csv": (306, 4, 1, 30, 83),
    "paper/new-thyroid.data": (215, 6, 1, 1, 3),
    "paper/processed.cleveland.data": (303, 14, 12, 0, 3),
}


@pytest.mark.parametrize("name", FACTS)
def test_inspect_needs_no_options(data_folder, capsys, name):
    assert cli.main(["inspect", str(data_folder / name), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    n_rows, n_columns, number, *ends = FACTS[name]
    assert (report["rows"], len(report["columns"])) == (n_rows, n_columns)
    column = report["columns"][number - 1]
    assert [column["min"], column["max"]] == (
        ends if column["kind"] == "date" else pytest.approx(ends, rel=1e-6)
    )
    assert not any("ambiguous" in column or "strays" in column for column in report["columns"])
    assert not {"rownames", "RECORD", "#"} & set(report["guess"]["inputs"])


def test_the_comma_with_two_jobs_is_named(data_folder, capsys):
    assert cli.main(["inspect", str(data_folder / "as-saved/HOBO_21498648.csv")]) != 0
    assert "comma separates the cells and also is the decimal mark" in capsys.readouterr().err
