"""Small data and states that the tests of every export share."""

import csv
from dataclasses import replace

import numpy as np
import pandas as pd

from ransac_explorer import read_table
from ransac_explorer.classify.driver import classify
from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.core.settings import PAPER_SETTINGS, Settings
from ransac_explorer.datasets.classes import ClassRecipe
from ransac_explorer.datasets.regression import Recipe
from ransac_explorer.groups.driver import fit_problem
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import Blank, State, TableSource
from ransac_explorer.tables.memory import table_from
from ransac_explorer.tables.selection import choose


def line(n_rows=60):
    """y = 1 + 2x, with every tenth row far too high."""
    x = np.linspace(0, 10, n_rows)
    y = 1 + 2 * x + np.random.default_rng(0).normal(0, 0.1, n_rows)
    y[::10] += 8
    return x[:, None], y


def mixed_frame(n_rows=90):
    """A date, a category and a number as inputs, with every fifteenth level far too high."""
    generator = np.random.default_rng(1)
    days, dose = np.arange(n_rows), generator.uniform(1, 5, n_rows).round(2)
    site = np.array(["north", "south", "east"])[generator.integers(3, size=n_rows)]
    level = 20 + 0.05 * days + 3 * (site == "south") + 2 * dose + generator.normal(0, 0.1, n_rows)
    level[::15] += 9
    when = pd.Timestamp("2024-03-01") + pd.to_timedelta(days, "D")
    return pd.DataFrame(
        {"id": [f"{n:05}" for n in days], "when": when, "site": site, "dose": dose, "level": level.round(3)}
    )


def line_file(folder, name="line.csv"):
    path = folder / name
    X, y = line()
    pd.DataFrame({"x": X[:, 0], "y": y}).to_csv(path, index=False)
    return path


def mixed_file(folder):
    """The mixed frame, with row 3's dose missing."""
    path, frame = folder / "mixed.csv", mixed_frame()
    frame.loc[2, "dose"] = np.nan
    frame.to_csv(path, index=False)
    return path


def file_state(path, settings=None, edits=None, incomplete=False, **choice):
    table = read_table(path)
    selection = choose(table, classify=isinstance(settings, ClassifierSettings), **choice)
    selection = replace(selection, incomplete=incomplete)
    return State(TableSource(table, selection), settings or Settings(), edits or Edits())


def hand_edits(state):
    """Row 5 moved up, two points drawn, row 7 erased, row 0 forced in and row 1 forced out."""
    problem = state.rows().problem
    values = np.column_stack([problem.inputs, problem.target])
    moved = values[np.flatnonzero(state.rows().ids == 5)[0]].copy()
    moved[-1] = moved[-1] + 6.5 if problem.target_variable.kind != "category" else float(moved[-1] == 0)
    return Edits().place([5], moved).add(values[[11, 12]]).erase([7]).force([0], 1).force([1], -1)


def solve(state):
    """The state's rows and result, as the window has them."""
    rows = state.rows()
    return rows, (fit_problem if isinstance(state.settings, Settings) else classify)(
        rows.problem, state.settings
    )


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


def labels_file(folder):
    """Three classes along one number, with a category beside it and two wrong labels."""
    generator = np.random.default_rng(2)
    size = generator.uniform(0, 30, 90).round(2)
    kind = np.array(["2", "10", "30"])[(size // 10).astype(int)]
    kind[[size.argmin(), size.argmax()]] = "30", "2"
    frame = pd.DataFrame({"size": size, "site": generator.choice(["north", "south"], 90), "kind": kind})
    frame.to_csv(folder / "labels.csv", index=False)
    return folder / "labels.csv"


def edited(state):
    return replace(state, edits=hand_edits(state))


def _pasted(folder):
    table, selection = table_from(mixed_frame().drop(columns="id"), "level")
    return State(TableSource(table, selection, "Pasted"), Settings(model="linear"))


def _with_gaps(folder):
    mixed_frame().assign(dose=lambda frame: frame.dose.mask(frame.index % 9 == 4)).to_csv(
        folder / "gaps.csv", index=False
    )
    return file_state(folder / "gaps.csv", Settings(model="linear"), incomplete=True, target="level")


def _grouped(folder):
    settings = Settings(model="linear", shared=("dose",))
    return edited(file_state(mixed_file(folder), settings, incomplete=True, target="level", group="site"))


# One of each kind of source, with each kind of setting; each is called with a folder for its files.
STATES = {
    "file": lambda folder: file_state(line_file(folder)),
    "edited file": lambda folder: edited(
        file_state(line_file(folder), Settings(method="model-wise", stop_share=0.9, span=3.0))
    ),
    "mixed file": lambda folder: edited(
        file_state(
            mixed_file(folder), Settings(random_state=7), target="level", log=["dose", "level"], rows=(1, 80)
        )
    ),
    "gaps": _with_gaps,
    "groups": _grouped,
    "pasted": _pasted,
    "edited paste": lambda folder: edited(_pasted(folder)),
    "generated": lambda folder: edited(
        State(Recipe(n_rows=200, seed=4), replace(PAPER_SETTINGS, min_support=0.1))
    ),
    "series": lambda folder: State(
        Recipe("sensor", 500), Settings(period=(1.0, 7.0), outlier_side="above", wrap=None)
    ),
    "tree": lambda folder: State(Recipe("step", 80), Settings(model="tree", n_trials=10)),
    "drawn": lambda folder: State(Blank(), Settings(), Edits().add(np.column_stack(line())).force([-1], 1)),
    "labels": lambda folder: edited(file_state(labels_file(folder), ClassifierSettings(), target="kind")),
    "generated labels": lambda folder: edited(
        State(ClassRecipe("moons", 120, flipped_share=0.1), ClassifierSettings("kernel-lms", epochs=3))
    ),
}


def judgement(result):
    """The flagged rows and the predictions, of a fit or a classification."""
    if isinstance(result.settings, Settings):
        return (~result.inlier_mask).tolist(), result.fitted.tolist()
    return result.suspect.tolist(), result.predicted.tolist()


def script_judgement(script):
    names = {}
    exec(script, names)
    flagged = ~names["inlier_mask"] if "inlier_mask" in names else names["suspect_mask"]
    return flagged.tolist(), names["predictions"].tolist()
