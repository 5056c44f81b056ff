"""Keep samples of the current format versions: `python -m tests.outputs.keep_samples`.

Run it after raising a format's version. It never replaces a sample: those stand for users' files.
"""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from ransac_explorer.core.settings import Settings
from ransac_explorer.datasets import Recipe
from ransac_explorer.formats import model, project
from ransac_explorer.state.state import State, TableSource
from tests.outputs.examples import STATES, judgement, solve

SAMPLES = Path(__file__).parent / "samples"
PROJECTS = ("mixed file", "generated", "drawn", "labels", "generated labels", "gaps", "groups")
MODELS = {
    "network": STATES["generated"],
    "linear": STATES["pasted"],
    "spline": lambda folder: State(Recipe("sine", 60, outlier_share=0.1), Settings(model="spline")),
    "sum of splines": lambda folder: State(
        Recipe("surface", 60, outlier_share=0.1), Settings(model="spline")
    ),
    **{
        f"{name} noise": lambda folder, name=name: State(
            Recipe("friedman", 60), Settings(model="linear", noise_model=name)
        )
        for name in ("proportional", "counts", "varying", "skewed")
    },
    "groups": STATES["groups"],
    "linear classifier": STATES["labels"],
    "kernel classifier": STATES["generated labels"],
}


def expected_of(sample):
    return sample.with_suffix(".expected")


def keep(stored, name, suffix, make):
    """Yield the path to write, with the state and result, unless that sample exists."""
    path = SAMPLES / f"{stored.noun}-{stored.version}-{name.replace(' ', '-')}{suffix}"
    if not path.exists():
        with tempfile.TemporaryDirectory() as folder:
            state = make(Path(folder))
        if isinstance(source := state.source, TableSource):  # no path of this machine
            state = replace(state, source=replace(source, table=replace(source.table, source=None)))
        yield path, state, solve(state)[1]


def main():
    SAMPLES.mkdir(exist_ok=True)
    for name in PROJECTS:
        for path, state, result in keep(project.FORMAT, name, project.SUFFIX, STATES[name]):
            project.save_project(path, project.Project.of(state, result))
            flagged, predictions = judgement(result)
            rows = [row for row, is_flagged in enumerate(flagged) if is_flagged]
            expected = {"rows": len(flagged), "flagged": rows, "first predictions": predictions[:8]}
            if isinstance(state.settings, Settings):
                expected["reasons"] = result.outcome.reasons[rows].tolist()
            expected_of(path).write_text(json.dumps(expected) + "\n")
    for name, make in MODELS.items():
        for path, state, result in keep(model.FORMAT, name, ".json", make):
            model.write_model(path, model.SavedModel.of(result.predictor, state.settings))
            expected = {
                "inputs": result.problem.inputs[::10].tolist(),
                "predictions": judgement(result)[1][::10],
            }
            if isinstance(state.settings, Settings):
                inputs, predictor = result.problem.inputs[::10], result.predictor
                expected |= {
                    "noise": predictor.noise(inputs).tolist(),
                    "bands": predictor.band(inputs).tolist(),
                }
            expected_of(path).write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
