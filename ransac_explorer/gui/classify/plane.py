"""The two coordinates in which labelled rows are drawn."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.classify.training import some_rows
from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import Problem, Variable
from ransac_explorer.datasets.classes import CLASS_SETS
from ransac_explorer.state.state import Rows

DISCRIMINANTS, COMPONENTS, INPUTS = "discriminants", "components", "inputs"
PROJECTIONS = {DISCRIMINANTS: "Discriminants", COMPONENTS: "Principal components", INPUTS: "Two inputs"}
_SURVEYED_ROWS = 3000
_JITTER = Variable("rows, spread out at random")


@dataclass(frozen=True)
class PlaneChoice:
    """With no `projection`, the data decide."""

    projection: str = ""
    columns: tuple[int, int] = (0, 1)


@dataclass(frozen=True, eq=False)
class Plane:
    """A row lies at (inputs − centre) @ `onto` + `origin`.

    `back` gives the inputs that are typical of a place, so a drawn boundary is a cut through the real one.
    """

    choice: PlaneChoice
    axes: tuple[Variable, Variable]
    variables: tuple[Variable, ...]
    centre: Floats
    origin: Floats
    onto: Floats
    back: Floats

    def place(self, inputs: Floats, ids: Ints) -> tuple[Floats, Floats]:
        places = np.ascontiguousarray(((inputs - self.centre) @ self.onto + self.origin).T)
        for values, axis, step in zip(places, self.axes, (0.7548776662, 0.5698402910), strict=True):
            if axis is _JITTER or axis.kind == "category":
                values += 0.7 * (ids * step % 1 - 0.5)  # or equal rows would hide each other
        return places[0], places[1]

    def inputs_at(self, x: Floats, y: Floats) -> Floats:
        return self._valid(self.centre + (np.column_stack([x, y]) - self.origin) @ self.back)

    def shifted(self, inputs: Floats, dx: float, dy: float) -> Floats:
        """A row's inputs once its point has moved. On a plane of two inputs, the others stay."""
        way = self.onto.T if self.choice.projection == INPUTS else self.back
        return self._valid((inputs + np.array([dx, dy]) @ way)[None])[0]

    def _valid(self, inputs: Floats) -> Floats:
        for column, variable in enumerate(self.variables):
            if variable.kind == "category":
                inputs[:, column] = inputs[:, column].round().clip(0, len(variable.levels) - 1)
        return inputs


def projections_for(variables: tuple[Variable, ...]) -> list[str]:
    numbers = sum(variable.kind != "category" for variable in variables)
    return list(PROJECTIONS) if len(variables) > 2 and numbers >= 2 else [INPUTS]


def plane_of(rows: Rows, choice: PlaneChoice) -> Plane:
    """It follows from the source alone, and its true labels if known, so no flip or edit moves a point."""
    source: Problem = rows.sample.problem
    count, offered = source.n_inputs, projections_for(source.variables)
    recipe = getattr(rows.sample, "recipe", None)
    generated = recipe is not None and CLASS_SETS[recipe.shape].centres  # in its first two inputs
    projection = choice.projection if choice.projection in offered else INPUTS if generated else offered[0]
    columns = choice.columns if max(choice.columns) < count and count > 2 else (0, 1)
    surveyed = some_rows(source.n_rows if count > 2 else 0, _SURVEYED_ROWS)
    centre, sizes, usual = _standardised(source, surveyed)
    onto, origin = np.zeros((count, 2)), np.zeros(2)
    if projection == INPUTS:
        for place, column in enumerate(columns[:count]):
            onto[column, place], origin[place] = 1, centre[column]
        axes = source.variables[columns[0]], source.variables[columns[1]] if count > 1 else _JITTER
    else:
        labels = np.asarray(getattr(rows.sample, "true_labels", source.target), np.intp)[surveyed]
        directions, names = (
            _discriminants(usual, labels) if projection == DISCRIMINANTS else _components(usual)
        )
        onto, axes = directions / sizes[:, None], (Variable(names[0]), Variable(names[1]))
    back = onto.T.copy()
    if count > 2:
        typical = np.linalg.lstsq(usual @ (onto * sizes[:, None] / _lengths(onto * sizes[:, None])), usual)[0]
        back = typical * sizes / _lengths(onto * sizes[:, None])[:, None]
        if projection == INPUTS:
            back[:, list(columns)] = np.eye(2)
    return Plane(PlaneChoice(projection, columns), axes, source.variables, centre, origin, onto, back)


def _lengths(directions: Floats) -> Floats:
    return np.maximum(np.linalg.norm(directions, axis=0), 1e-300)


def _standardised(source: Problem, surveyed: Ints) -> tuple[Floats, Floats, Floats]:
    """The centre, each input's size, and the rows in those terms. A category is held at its commonest."""
    inputs = source.inputs[surveyed]
    if not len(inputs):
        return np.zeros(source.n_inputs), np.ones(source.n_inputs), inputs
    low, high = np.sort(inputs, axis=0)[[len(inputs) // 50, -1 - len(inputs) // 50]]
    inputs = inputs.clip(low - (high - low), high + (high - low))  # an extreme cell must not set the scale
    for column, variable in enumerate(source.variables):
        if variable.kind == "category":
            inputs[:, column] = np.bincount(source.inputs[surveyed, column].astype(np.intp)).argmax()
    centre, sizes = inputs.mean(axis=0), inputs.std(axis=0)
    sizes[sizes == 0] = 1
    return centre, sizes, (inputs - centre) / sizes


def _components(usual: Floats) -> tuple[Floats, list[str]]:
    directions = np.linalg.eigh(usual.T @ usual)[1][:, :-3:-1]
    return _with_fixed_signs(directions), ["principal component 1", "principal component 2"]


def _discriminants(usual: Floats, labels: Ints) -> tuple[Floats, list[str]]:
    """Fisher's directions. Two classes have only one, so the widest of what is left stands beside it."""
    classes, labels = np.unique(labels, return_inverse=True)
    means = np.array([usual[labels == label].mean(axis=0) for label in range(len(classes))])
    within = usual - means[labels]
    values, vectors = np.linalg.eigh(within.T @ within / len(usual))
    whiten = vectors / np.sqrt(values.clip(min=0) + 0.05)
    directions = whiten @ np.linalg.svd((means - means.mean(axis=0)) @ whiten)[2][:2].T
    if len(classes) > 2:
        return _with_fixed_signs(directions), ["discriminant 1", "discriminant 2"]
    along = usual @ directions[:, 0]
    slopes = along @ usual / max(along @ along, 1e-300)
    widest = _components(usual - np.outer(along, slopes))[0][:, 0]
    directions[:, 1] = widest - directions[:, 0] * (slopes @ widest)
    return _with_fixed_signs(directions), ["discriminant", "widest other direction"]


def _with_fixed_signs(directions: Floats) -> Floats:
    """Each direction with its largest entry positive, since a decomposition may return either sign."""
    return directions * np.where(directions[abs(directions).argmax(axis=0), [0, 1]] < 0, -1, 1)
