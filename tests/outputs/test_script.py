import subprocess
import sys

import pandas as pd
import pytest

from ransac_explorer.export import script
from ransac_explorer.export.script import python_script
from tests.outputs.examples import STATES, file_state, judgement, line, script_judgement, solve


@pytest.mark.parametrize("name", STATES)
def test_the_script_gives_exactly_the_result(tmp_path, name):
    state = STATES[name](tmp_path)
    text = python_script(state)
    assert script_judgement(text) == judgement(solve(state)[1])
    if name not in ("pasted", "edited paste", "drawn"):
        assert len(text.splitlines()) < 50


def test_it_runs_from_any_folder_without_qt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = python_script(STATES["file"](tmp_path.relative_to(tmp_path)))
    text += "import sys; assert 'PySide6' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", text], cwd=tmp_path.parent, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("54 inliers in 60 rows\n", "")


@pytest.mark.parametrize(
    "change", [lambda path: path.unlink(), lambda path: path.write_text("x,y\n1,2\n3,4\n")]
)
def test_a_file_that_has_changed_is_not_relied_on(tmp_path, change):
    state = STATES["edited file"](tmp_path)
    change(tmp_path / "line.csv")
    assert script_judgement(python_script(state)) == judgement(solve(state)[1])


@pytest.mark.parametrize("kept", [True, False])
def test_names_stay_text(tmp_path, kept):
    X, y = line()
    path = tmp_path / "it's {odd}.csv"
    pd.DataFrame({'a""" + 1/0, )': X[:, 0], "b'); 1/0 \\": y}).to_csv(path, index=False)
    state = file_state(path)
    if not kept:
        path.unlink()
    names = {}
    exec(python_script(state), names)
    assert names["problem"].variables == state.rows().problem.variables and names["inlier_mask"].sum() == 54


def test_too_many_rows_to_carry(tmp_path, monkeypatch):
    monkeypatch.setattr(script, "MAX_INLINE_VALUES", 100)
    with pytest.raises(ValueError, match="Export them"):
        python_script(STATES["pasted"](tmp_path))
