"""A guess that merges or drops text needs evidence from the column, and is said aloud."""

import pytest

from ransac_explorer.core.problem import Variable
from ransac_explorer.tables.encoding import encode


@pytest.fixture
def labelled(read):
    """The table whose column `g` has each text in that many rows."""

    def read_counts(counts, last_y="7.5"):
        cells = [text for turn in range(max(counts.values())) for text in counts if turn < counts[text]]
        lines = [f"{text},{row * row % 17}.5,{row}.25" for row, text in enumerate(cells)]
        return read("\n".join(["g,x,y", *lines, f"{cells[0]},3.5,{last_y}"]))

    return read_counts


@pytest.mark.parametrize(
    "counts",
    [
        {"AABB": 20, "AaBb": 20, "aabb": 20},
        {"AABB": 50, "aabb": 2},
        {"AaBb": 30, "Aabb": 30, "aabb": 1},
        {"RRYY": 9, "rryy": 9, "TTGG": 9, "ttgg": 9},
        {"SHH": 20, "Shh": 20, "control": 20},
        {"ABC": 20, "abc": 20},
        {"mM": 30, "mm": 1, "M": 9, "m": 1},
        {"+": 20, "-": 20},
        {"-": 2, "+": 20, "++": 20, "+/-": 5},
        {"--": 5, "-": 5, "0": 5, "+": 5, "++": 5},
        {"-": 20, "aspirin": 20},
        {"*": 5, "**": 20, "ns": 20},
        {"EU": 20, "NA": 2, "AS": 20},
        {"EMEA": 20, "APAC": 20, "LATAM": 20, "NA": 3},
        {"Europe": 20, "Asia": 20, "NA": 20},
        {"K": 20, "Ca": 20, "Na": 1},
        {"Ann": 20, "Nan": 1, "Nat": 1},
        {"wild type": 20, "null": 20},
        {"5mg": 20, "10mg": 20, "placebo": 20},
        {"0": 20, "1": 20, "2": 20, "3+": 10},
    ],
)
def test_texts_stay_categories_of_their_own(labelled, counts):
    column = labelled(counts).column("g")
    assert set(column.levels) == set(counts) and column.missing == 0


@pytest.mark.parametrize(
    ("counts", "levels", "said"),
    [
        ({"north": 20, "south": 20, "NORTH": 1}, {"north", "south"}, "'NORTH' is read as 'north'"),
        ({"male.": 2, "male": 30}, {"male"}, "'male.' is read as 'male'"),
        ({"Male": 9, "male": 8, "Female": 9, "female": 8}, {"Male", "Female"}, "'male' is read as 'Male'"),
        ({"male": 30, "female": 30, "NA": 3}, {"male", "female"}, "'NA' counts as missing"),
        ({"TRUE": 30, "FALSE": 30, "NA": 3}, {"TRUE", "FALSE"}, "'NA' counts as missing"),
        ({"red": 30, "blue": 30, "-": 2}, {"red", "blue"}, "'-' counts as missing"),
        ({"EU": 9, "AS": 9, "#N/A": 9}, {"EU", "AS"}, "'#N/A' counts as missing"),
        ({"ABC": 20, "abc": 20}, {"ABC", "abc"}, "'ABC' and 'abc' are spelt alike, but are kept apart"),
    ],
)
def test_a_guess_is_said(labelled, counts, levels, said):
    table = labelled(counts)
    assert set(table.column("g").levels) == levels and said in " ".join(table.reading.notes)


def test_a_common_mark_is_missing_if_the_numbers_use_it_too(labelled):
    counts = {"red": 9, "blue": 9, "NA": 9}
    assert labelled(counts).column("g").missing == 0
    assert labelled(counts, last_y="NA").column("g").missing == 9


def test_differences_that_cannot_be_seen_need_no_note(labelled):
    table = labelled({"café": 9, "cafe\u0301": 9, "a b": 9, " a  b ": 9})
    assert table.column("g").levels == ("a b", "café") and not table.reading.notes


def test_a_fault_word_among_few_numbers_is_still_a_stray(labelled):
    assert labelled({"1": 20, "2": 20, "3": 20, "ERR": 15}).column("g").kind == "number"


def test_a_model_takes_the_exact_spelling_first_and_says_when_it_takes_another(labelled):
    table = labelled({"AABB": 3, "aabb": 3, "AaBb": 3})
    apart = encode(table, [Variable("g", "category", ("AaBb", "AABB", "aabb"))])
    assert apart.values[:3, 0].tolist() == [1, 2, 0] and not apart.summary()
    merged = encode(table, [Variable("g", "category", ("AaBb", "aabb"))])  # As version 1 fitted it.
    assert merged.values[:3, 0].tolist() == [1, 1, 0]
    assert merged.summary() == "In 'g', 'AABB' is taken as the model's 'aabb'."


def test_a_models_codes_are_matched_by_their_text_where_they_look_like_numbers(labelled):
    encoded = encode(
        labelled({"1.1": 3, "1.10": 3, "7": 3}), [Variable("g", "category", ("1.1", "1.10", "7"))]
    )
    assert encoded.values[:3, 0].tolist() == [0, 1, 2]
