"""The Fit view's document, and the settings that it starts from."""

from dataclasses import dataclass, field, replace
from typing import Any

from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import MODEL_WISE, PAPER_SETTINGS, POINT_WISE
from ransac_explorer.datasets import Recipe
from ransac_explorer.gui.document import Answer, Document
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows, State

# The paper's σ is half the data's real scatter, and would flag many good rows in the first picture.
OPENING_SETTINGS = replace(PAPER_SETTINGS, noise=0.12, n_trials=169)


def opening_state() -> State:
    return State(Recipe(), OPENING_SETTINGS)


@dataclass(frozen=True, eq=False)
class Details:
    """`other` is the second method's result when both are asked for. `memo` lasts as long as the answer."""

    other: Result | None = None
    memo: dict[Any, Any] = field(default_factory=dict)


class FitDocument(Document):
    of_the_model = ("model", "degree", "hidden_units", "trial_hidden_units")
    in_target_units = ("noise", "span")
    in_input_units = ("min_distance",)
    cache: Any = None  # the engine's TrialCache, made on a worker thread since it imports numba

    def solve(self, state: State, rows: Rows, run: Run) -> Result:
        from ransac_explorer.fit import TrialCache, fit

        self.cache = self.cache or TrialCache()
        return fit(rows.problem, state.settings, run, self.cache)

    def describe(self, answer: Answer, run: Run) -> Details:
        if not answer.state.both or answer.rows is None:
            return Details()
        settings = answer.state.settings
        other = replace(settings, method=POINT_WISE if settings.method == MODEL_WISE else MODEL_WISE)
        return Details(self.solve(replace(answer.state, settings=other), answer.rows, run))
