"""The Fit view's document, and the settings that it starts from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from PySide6.QtCore import Signal

from ransac_explorer.core.equation import equation_of
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import MODEL_WISE, PAPER_SETTINGS, POINT_WISE, Settings
from ransac_explorer.datasets import Recipe, SceneRecipe
from ransac_explorer.groups.result import GroupedResult
from ransac_explorer.gui.document import Answer, Document
from ransac_explorer.gui.runner import Runner
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows, State, TableSource
from ransac_explorer.tables.coordinates import is_point_cloud

Kept = TypeVar("Kept")

# The paper's σ is half the data's real scatter, and would flag many good rows in the first picture.
OPENING_SETTINGS = replace(PAPER_SETTINGS, noise=0.12, n_trials=169)
ONE_CURVE = "This works on one curve, and not on groups, shapes or several structures."
_TEXTBOOK = {"line": 2, "ring": 3}  # the scenes that open as the textbook's picture, with their s


def opening_state() -> State:
    return State(Recipe(), OPENING_SETTINGS)


def scene_settings(recipe: SceneRecipe) -> Settings:
    """What a generated scene opens with."""
    if size := _TEXTBOOK.get(recipe.scene):
        return Settings(
            MODEL_WISE,
            shape=recipe.shape,
            refinement="threshold",
            outlier_fraction=0.6,
            subset_size=size,
            early_stop=False,
        )
    return Settings(shape=recipe.shape, n_structures=AUTO if recipe.structure_count > 1 else 1)


@dataclass(frozen=True, eq=False)
class Details:
    """`other` is the second method's result when both are asked for. `memo` lasts as long as the answer."""

    other: Result | None = None
    memo: dict[Any, Any] = field(default_factory=dict)

    def kept(self, key: Any, work_out: Callable[[], Kept]) -> Kept:
        if key not in self.memo:
            self.memo[key] = work_out()
        return self.memo[key]


class FitDocument(Document):
    """`focus` names the group that the plots and panels attend to, or is None."""

    focus_changed = Signal()
    data_replaced = Signal()  # other data were opened, or brought back by Undo or Redo

    of_the_model = (
        "model",
        "shared",
        "degree",
        "hidden_units",
        "trial_hidden_units",
        "shape",
        "n_structures",
    )
    in_target_units = ("noise", "span")
    in_input_units = ("min_distance",)
    focus: str | None = None
    # The engine's, made on a worker thread since they import numba.
    cache: Any = None
    _group_cache: Any = None

    def __init__(self, runner: Runner, state: State) -> None:
        super().__init__(runner, state)
        self._announced = self.opened
        self.changed.connect(self._announce_other_data)

    def _announce_other_data(self) -> None:
        if self._announced != self.opened:
            self._announced = self.opened
            self.data_replaced.emit()

    @property
    def single(self) -> Result | None:
        """The result, unless it is one for each group."""
        return single(self.result)

    @property
    def one_curve(self) -> Result | None:
        """The result, unless it is of groups, shapes or several curves."""
        return one_curve(self.result)

    def set_focus(self, name: str | None) -> None:
        if name != self.focus:
            self.focus = name
            self.focus_changed.emit()

    def change(self, **fields: Any) -> None:
        state = replace(self.state, **fields)
        if _group_of(state) != _group_of(self.state):
            self.set_focus(None)
        if (
            state.settings.shape
            and isinstance(state.source, TableSource)
            and state.source.selection.incomplete
        ):
            whole = replace(state.source.selection, incomplete=False)  # a point needs every coordinate
            fields["source"] = replace(state.source, selection=whole)
        super().change(**fields | {"settings": _with_valid_sharing(state).settings})

    def fresh_settings(self, source: TableSource) -> Settings:
        return Settings(shape="plane" if is_point_cloud(source.table) else None)

    def open(self, state: State, settle: Callable[[Any], Any] | None = None, undoable: bool = True) -> None:
        self.set_focus(None)
        super().open(_with_valid_sharing(state), settle, undoable)

    def solve(self, state: State, rows: Rows, run: Run) -> Result | GroupedResult:
        from ransac_explorer.fit import TrialCache
        from ransac_explorer.groups.driver import fit_problem
        from ransac_explorer.groups.fits import GroupCache

        self.cache, self._group_cache = self.cache or TrialCache(), self._group_cache or GroupCache()
        return fit_problem(rows.problem, state.settings, run, self.cache, self._group_cache)

    def carry_on(self, before: Answer, rows: Rows, run: Run) -> Result | None:
        from ransac_explorer.provisional import carried_on

        try:
            return carried_on(before.result, rows.problem, run)
        except ValueError:  # the whole fit will say what is wrong
            return None

    def describe(self, answer: Answer, run: Run) -> Details:
        if isinstance(answer.result, GroupedResult):
            _ = answer.result.outcome  # gathering thousands of groups is no work for the window's thread
        if not answer.state.both or answer.rows is None or single(answer.result) is None:
            return Details()
        settings = answer.state.settings
        other = replace(settings, method=POINT_WISE if settings.method == MODEL_WISE else MODEL_WISE)
        return Details(single(self.solve(replace(answer.state, settings=other), answer.rows, run)))


def single(result: Any) -> Result | None:
    return result if isinstance(result, Result) else None


def one_curve(result: Any) -> Result | None:
    return result if isinstance(result, Result) and result.is_one_curve else None


def _group_of(state: State) -> str | None:
    return state.source.selection.group if isinstance(state.source, TableSource) else None


def _with_valid_sharing(state: State) -> State:
    """A parameter is no longer shared once the groups, or the model that had it, are gone."""
    settings, names = state.settings, []
    if settings.shared and _group_of(state) is not None:
        if equation := equation_of(settings.model):
            names = list(equation.formula.names)
        elif settings.asked_model == "linear":
            selection = state.source.selection
            names = [f"log₁₀ {name}" if name in selection.log else name for name in selection.inputs]
            names += ["intercept", "slope"] if len(names) == 1 else ["intercept"]
    shared = tuple(name for name in settings.shared if name in names)
    return state if shared == settings.shared else replace(state, settings=replace(settings, shared=shared))
