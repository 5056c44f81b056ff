import copy
import json
import pickle

import numpy as np
import pytest

from ransac_explorer.core.notes import Note
from ransac_explorer.core.outcome import FLAGGED
from tests.outputs.examples import STATES, judgement, solve


def test_a_note_is_text_that_keeps_its_code():
    note = Note("thin", "Too few rows.")
    for same in (note, pickle.loads(pickle.dumps(note)), copy.deepcopy(note)):
        assert same == "Too few rows." and same.code == "thin"
    assert json.dumps([note]) == '["Too few rows."]'


@pytest.mark.parametrize("name", STATES)
def test_every_method_gives_a_consistent_outcome(tmp_path, name):
    rows, result = solve(STATES[name](tmp_path))
    outcome, flagged = result.outcome, np.array(judgement(result)[0])
    assert flagged.any() and np.array_equal(outcome.labels, np.where(flagged, FLAGGED, 0))
    assert np.array_equal(outcome.reasons[:] != "", flagged)
    assert sorted(outcome.ranking) == np.flatnonzero(flagged).tolist()
    assert (np.diff(outcome.scores[outcome.ranking]) <= 0).all()
    assert all(len(column.values) == rows.problem.n_rows for column in outcome.columns.values())
    assert all(note.code for note in outcome.notes)
