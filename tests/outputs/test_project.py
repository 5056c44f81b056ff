import io
import json
import zipfile
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from ransac_explorer.core.notes import Note
from ransac_explorer.core.outcome import Reasons
from ransac_explorer.datasets.regression import Recipe
from ransac_explorer.export.report import report_html
from ransac_explorer.export.rows import result_columns
from ransac_explorer.export.writer import write_columns
from ransac_explorer.formats import project as project_file
from ransac_explorer.formats.project import Project, changed_on_disk, is_project, load_project, save_project
from ransac_explorer.formats.saved_answer import KEPT
from ransac_explorer.state.sharing import unused_columns
from ransac_explorer.state.state import TableSource
from tests.outputs.damage import repacked, spoilt_bytes, spoilt_json
from tests.outputs.examples import STATES, judgement, solve


def saved(folder, name):
    state = STATES[name](folder)
    rows, result = solve(state)
    save_project(folder / "work.ransac", Project.of(state, result), unused_columns(state))
    return folder / "work.ransac", state, rows, result


def rewrite(path, change):
    def edit(data):
        content = json.loads(data)
        change(content)
        return json.dumps(content)

    path.write_bytes(repacked(path.read_bytes(), "project.json", edit))


@pytest.mark.parametrize("name", STATES)
def test_it_reopens_the_same_without_the_source(tmp_path, name):
    path, state, rows, result = saved(tmp_path, name)
    for source in tmp_path.glob("*.csv"):
        source.unlink()
    project = load_project(path)
    again, fresh = solve(project.state)
    assert project.state.settings == state.settings and project.state.source.title == state.source.title
    assert type(project.state.source) is type(state.source)
    assert project.settle(fresh) is fresh and judgement(fresh) == judgement(result)
    write_columns(tmp_path / "before.csv", result_columns(rows, result))
    write_columns(tmp_path / "after.csv", result_columns(again, fresh))
    assert (tmp_path / "before.csv").read_bytes() == (tmp_path / "after.csv").read_bytes()


@pytest.mark.parametrize("name", ["generated", "generated labels"])
def test_the_saved_answer_wins_over_a_different_refit(tmp_path, name):
    path, state, _, result = saved(tmp_path, name)
    other = {"noise": 0.2} if name == "generated" else {"kernel": "linear"}
    fresh = solve(replace(state, settings=replace(state.settings, **other)))[1]
    shown = load_project(path).settle(fresh)
    assert judgement(fresh) != judgement(result) == judgement(shown) and shown.notes[0] == KEPT
    assert shown.predictor.predict(fresh.problem.inputs).tolist() == judgement(result)[1]


@pytest.mark.parametrize("name", ["generated", "generated labels", "tree"])
def test_a_saved_answer_is_shown_whole_and_survives_another_save(tmp_path, name):
    state = STATES[name](tmp_path)
    rows, result = solve(state)
    flagged, path = result.outcome.flagged, tmp_path / "work.ransac"
    reasons = Reasons.of(flagged, [f"fault {row % 3}" for row in np.flatnonzero(flagged)])
    result = result.with_outcome(replace(result.outcome, reasons=reasons, notes=(Note("old", "Said then."),)))
    other = {"kernel": "linear"} if name == "generated labels" else {"noise": 0.2, "n_trials": 7}
    fresh, shown = solve(replace(state, settings=replace(state.settings, **other)))[1], result
    for _ in range(2):
        save_project(path, Project.of(state, shown))
        shown = load_project(path).settle(replace(fresh, settings=state.settings))
        assert [note.code for note in shown.notes][1:] == ["old"] and shown.notes == shown.outcome.notes
        assert [(column.name, column.cells.to_list()) for column in result_columns(rows, shown)] == [
            (column.name, column.cells.to_list()) for column in result_columns(rows, result)
        ]
        added = f'<p class="note">{shown.notes[0]}</p>\n'
        assert report_html("", rows, shown).replace(added, "") == report_html("", rows, result)


def test_generated_rows_outlive_their_generator(tmp_path, monkeypatch):
    path, _, rows, _ = saved(tmp_path, "generated")
    draw = Recipe.sample
    monkeypatch.setattr(Recipe, "sample", lambda recipe: draw(replace(recipe, seed=99)))
    state = load_project(path).state
    assert isinstance(state.source, TableSource) and np.array_equal(
        state.rows().problem.target, rows.problem.target
    )


def test_display_and_no_result(tmp_path):
    state = replace(STATES["file"](tmp_path), both=True)
    save_project(tmp_path / "named.zip", Project(state, display={"selection": [np.int64(3)]}))
    project = load_project(tmp_path / "named.zip")
    assert project.settle is None and project.state.both and project.display == {"selection": [3]}
    assert is_project(tmp_path / "named.zip") and not is_project(tmp_path / "line.csv")


@pytest.mark.parametrize("name", ["edited file", "generated", "labels"])
def test_what_a_file_lacks_takes_its_default_and_what_is_new_is_passed_over(tmp_path, name):
    path, state, _, _ = saved(tmp_path, name)
    defaults = type(state.settings)()

    def thin(content):
        content["settings"] = {
            key: value
            for key, value in content["settings"].items()
            if key == "method" or value != getattr(defaults, key)
        }
        for key in ("both", "display", "lesson"):
            del content[key]
        for part in (content, content["settings"], content["source"], content["answer"]):
            part["from a later release"] = 1

    rewrite(path, thin)
    project = load_project(path)
    assert project.state.settings == state.settings and project.answer is not None


def test_work_that_cannot_be_fitted_is_still_kept(tmp_path):
    state = STATES["edited file"](tmp_path)
    unfit = replace(state.source, selection=replace(state.source.selection, inputs=("y",)))
    save_project(tmp_path / "work.ransac", Project(replace(state, source=unfit)))
    assert load_project(tmp_path / "work.ransac").state.edits.erased.tolist() == [7]


def test_it_never_replaces_its_source(tmp_path):
    with pytest.raises(ValueError, match="never overwritten"):
        save_project(tmp_path / "line.csv", Project(STATES["file"](tmp_path)))


def test_a_file_that_changed_meanwhile_is_not_replaced(tmp_path):
    path, state = tmp_path / "work.ransac", STATES["file"](tmp_path)
    seen = save_project(path, Project(state))
    path.write_bytes(path.read_bytes())  # as a backup or a synchronised folder may
    assert load_project(path).stamp == seen and not changed_on_disk(path, seen)
    save_project(path, Project(replace(state, both=True)), replacing=seen)
    with pytest.raises(ValueError, match="changed by something else"):
        save_project(path, Project(state), replacing=seen)
    assert load_project(path).state.both


def test_refusals(tmp_path, monkeypatch):
    path = saved(tmp_path, "file")[0]
    sound, pickled = path.read_bytes(), io.BytesIO()
    with pytest.raises(ValueError, match="not a RANSAC Explorer project"):
        load_project(tmp_path / "line.csv")
    rewrite(path, lambda content: content.update(version=99))
    with pytest.raises(ValueError, match="newer version"):
        load_project(path)
    np.save(pickled, np.array([{}], object))
    for data in (sound[: len(sound) // 2], repacked(sound, "arrays/1.npy", lambda _: pickled.getvalue())):
        path.write_bytes(data)
        with pytest.raises(ValueError, match="damaged project"):
            load_project(path)
    path.write_bytes(sound)
    monkeypatch.setattr(project_file, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacks to more than"):
        load_project(path)


@pytest.mark.parametrize("name", ["mixed file", "generated", "labels"])
def test_any_damage_gives_a_project_or_a_clear_error(tmp_path, name):
    path, _, rows, _ = saved(tmp_path, name)
    sound, random, refused = path.read_bytes(), Random(0), 0
    arrays = [member for member in zipfile.ZipFile(path).namelist() if member.endswith(".npy")]
    for _ in range(60):
        ways = (
            spoilt_bytes(sound, random),
            repacked(sound, "project.json", lambda data: spoilt_json(data, random)),
            repacked(sound, random.choice(arrays), lambda data: spoilt_bytes(data, random)),
        )
        for by_accident, data in zip((True, False, False), ways, strict=True):
            path.write_bytes(data)
            try:
                problem = load_project(path).state.rows().problem
            except ValueError as error:
                refused += 1
                assert "work.ransac" in str(error) and "\n" not in str(error)
            else:
                assert not by_accident or np.array_equal(problem.target, rows.problem.target)
    assert refused > 90
