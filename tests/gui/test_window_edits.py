"""Hand edits as plain values."""

import io
import zipfile

import numpy as np
import pytest

from ransac_explorer.core.problem import Problem, Variable
from ransac_explorer.formats.archive import Members
from ransac_explorer.formats.state_record import EditsRecord
from ransac_explorer.state.edits import Edits


@pytest.mark.parametrize("seed", range(20))
def test_any_run_of_edits_matches_a_plain_dictionary_and_survives_json(seed):
    random = np.random.default_rng(seed)
    ids = np.sort(random.choice(40, 25, replace=False))
    values = random.normal(size=(25, 3))
    problem, edits = Problem.from_arrays(values[:, :2], values[:, 2]), Edits()
    rows = {int(number): [*row, 0] for number, row in zip(ids, values, strict=True)}
    drawn = 0
    for action in random.integers(4, size=15):
        number, new = int(random.choice(list(rows))), random.normal(size=3)
        if action == 0:
            edits, rows[number][:3] = edits.place([number], new), new
        elif action == 1:
            drawn -= 1
            edits, rows[drawn] = edits.add(new), [*new, 0]
        elif action == 2:
            edits = edits.erase([number])
            del rows[number]
        else:
            rows[number][3] = int(random.integers(-1, 2))
            edits = edits.force([number], rows[number][3])
    members, archive = Members(), zipfile.ZipFile(io.BytesIO(), "w")
    record = EditsRecord.of(edits, members)
    for name, data in members.items():
        archive.writestr(name, data)
    for candidate in (edits, record.edits(archive)):
        edited, edited_ids, origin = candidate.apply(problem, ids)
        assert edited_ids.tolist() == list(rows)
        np.testing.assert_array_equal(np.c_[edited.inputs, edited.target, edited.forced], list(rows.values()))
        np.testing.assert_array_equal(ids[origin[origin >= 0]], edited_ids[edited_ids >= 0])
    np.testing.assert_array_equal(np.c_[problem.inputs, problem.target], values)


def test_other_columns_keep_the_choices_about_rows_but_no_values():
    edits = Edits().place([1], [5, 5]).add([7, 7]).erase([2]).force([0, -1], 1)
    wider = Problem.from_arrays(np.zeros((4, 2)), np.arange(4))
    with pytest.raises(ValueError, match="other columns"):
        edits.apply(wider, np.arange(4))
    edited = edits.for_other_columns().apply(wider, np.arange(4))[0]
    assert (edited.target.tolist(), edited.forced.tolist()) == ([0, 1, 3], [1, 0, 0])


def test_a_point_in_a_category_that_the_data_lack_is_refused():
    problem = Problem.from_arrays([0, 1], [0, 1], (Variable("site", "category", ("a", "b")),))
    assert Edits().add([1, 5]).apply(problem, np.arange(2))[0].n_rows == 3
    with pytest.raises(ValueError, match="other columns"):
        Edits().add([2, 5]).apply(problem, np.arange(2))


def test_a_point_cannot_be_placed_nowhere():
    with pytest.raises(ValueError, match="finite"):
        Edits().add([1, np.nan])
