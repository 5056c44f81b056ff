"""Rows of data that look like headings or footers, and the other way round."""

import numpy as np
import pytest

N_ROWS = 12


def rows(form):
    return "".join(form(n) + "\n" for n in range(N_ROWS))


@pytest.mark.parametrize("heading", ["", "# t dir speed\n", "#t dir speed\n#s deg m/s\n"])
@pytest.mark.parametrize("every", [4, 100])
def test_a_placeholder_in_the_first_row_makes_no_heading(read, heading, every):
    if not heading and every > N_ROWS:
        heading = "t dir speed\n"  # Alone and unnamed, the row could well be names.
    table = read(heading + rows(lambda n: f"{2 * n} {n * n if n % every else 'MM'} {n + 0.5}"))
    assert table.names[1] == ("dir" if heading else "column 2")
    assert table[table.names[2]].tolist() == [n + 0.5 for n in range(N_ROWS)]


def test_only_the_whole_heading_counts_as_the_heading_again(read):
    table = read("nm,10,20\n" + rows(lambda n: f"{'nm' if n == 5 else 400 + n},{n}.5,{n * n}.25"))
    assert table["10"].tolist() == [n + 0.5 for n in range(N_ROWS)]


def test_last_rows_with_a_stray_word_are_no_footer(read):
    table = read("a b c\n" + rows(lambda n: f"{n} {n}.5 " + ("7.5" if n < 10 else "7.5(e) to be checked")))
    assert table["b"].tolist() == [n + 0.5 for n in range(N_ROWS)]


def test_numbers_that_ran_together_are_skipped_rows_and_no_comments(read):
    table = read(rows(lambda n: f"{n + 1:12.5E}{-1.5 if n == 6 else 1.5:12.5E}"))
    assert table.n_rows == N_ROWS
    assert table.lines[table.misshapen].tolist() == [7]


@pytest.mark.parametrize("above", ["User: lab\n>>>Begin<<<\n", "A =\n\n"])
def test_a_setting_names_no_columns(read, above):
    table = read(above + rows(lambda n: f"{n}.5\t{n * n}.25") + ">>>End of the data<<<\n")
    assert list(table.names) == ["column 1", "column 2"]
    assert table.n_rows == N_ROWS


def test_names_are_above_a_row_that_is_only_partly_known_units(read):
    table = read("k,rec,batt,air\nTS,RN,Volts,Deg C\n,,Min,Avg\n" + rows(lambda n: f"{n},{n},12.{n},{n}.5"))
    assert list(table.names) == ["k", "rec", "batt", "air"]


def test_a_count_keeps_its_whole_name(read):
    assert read("# of items,cost\n" + rows(lambda n: f"{n * n},{n}.5")).names[0] == "# of items"


def test_a_data_frames_two_numbered_names_are_no_row(read):
    assert read("0,1\n" + rows(lambda n: f"{np.sin(n + 1)},{np.cos(n + 1)}")).n_rows == N_ROWS
    assert read("0,1\n" + rows(lambda n: f"{(n + 1) / 2},{np.cos(n + 1)}")).n_rows == N_ROWS + 1


def test_tabs_that_only_line_columns_up_make_no_column(read):
    table = read("x\t\ty\n" + rows(lambda n: f"{n}.5\t" + "\t" * (n < 8) + f"{n * n}"))
    assert table["y"].tolist() == [n * n for n in range(N_ROWS)]


def test_a_printed_matrix_with_a_common_factor_is_refused(read):
    printed = "A =\n\n   1.0e+03 *\n\n" + rows(lambda n: f"    {n / 7:.4f}    {n / 9:.4f}")
    with pytest.raises(ValueError, match=r"Line 3 multiplies .* by 1.0e\+03.*--first-line 4"):
        read(printed)
    assert read(printed, first_line=4).n_rows == N_ROWS


@pytest.mark.parametrize("mark", ",;|")
def test_spaces_in_an_unknown_timestamp_do_not_outvote_the_separator(read, mark):
    table = read(f"when{mark}y\n" + rows(lambda n: f"13.01.2020 {n}:30 local{mark}{n}.5"))
    assert table["y"].tolist() == [n + 0.5 for n in range(N_ROWS)]
