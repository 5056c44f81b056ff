"""Every rival by name. Nothing heavy is imported until one is fitted."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ransac_explorer.core.blas import one_blas_thread
from ransac_explorer.core.run import Run

if TYPE_CHECKING:
    from ransac_explorer.core.problem import Problem
    from ransac_explorer.models.curve import Curve


@dataclass(frozen=True)
class Rival:
    """`colour` is the name of one of the theme's."""

    label: str
    colour: str
    help: str


NETWORK_LOSSES = ("mse", "lmls", "lmeds")
RIVALS = {
    "mse": Rival("MSE network", "plain", "The paper's network, trained on the squared error of every row."),
    "lmls": Rival("LMLS network", "series-1", "The same network, trained on the mean of ln(1 + r²/2)."),
    "lmeds": Rival("LMedS network", "series-4", "The same network, annealed to the least median of r²."),
    "sklearn-ransac": Rival("sklearn RANSAC", "series-9", "scikit-learn's RANSAC around a smooth curve."),
    "huber": Rival("Huber", "series-7", "scikit-learn's Huber regression, on a spline of each input."),
    "svr": Rival("SVR", "series-5", "scikit-learn's support vector regression, with a Gaussian kernel."),
    "boosting": Rival("Boosting", "series-8", "scikit-learn's boosted trees, trained on the absolute error."),
    "lowess": Rival("LOWESS", "series-6", "statsmodels' robust local regression, for one input."),
}


def unsuited(name: str, n_inputs: int) -> str:
    """Why a rival cannot run here; empty if it can."""
    if name == "lowess" and n_inputs > 1:
        return f"LOWESS takes one input, and there are {n_inputs}."
    if name == "lowess" and not _has_statsmodels():
        return "LOWESS needs statsmodels: install the extra 'ransac-explorer[rivals]'."
    return ""


def fit_rival(
    name: str, problem: Problem, seed: int = 0, run: Run | None = None, hidden_units: int = 10
) -> Curve:
    """Fit a rival to every row that is not forced out. `hidden_units` is for the three networks."""
    from ransac_explorer.prepare.data import Data

    if name not in RIVALS:
        raise ValueError(f"name must be one of {', '.join(RIVALS)}, not {name!r}.")
    if reason := unsuited(name, problem.n_inputs):
        raise ValueError(reason)
    # Every rival gets the robust scaling that our own fits get.
    data, run = (
        Data(problem if problem.forced.min() >= 0 else problem.take(problem.forced >= 0)),
        run or Run(),
    )
    with one_blas_thread():
        if name in NETWORK_LOSSES:
            from ransac_explorer.baselines.networks import train_network

            return train_network(name, data, hidden_units, seed, run)

        from ransac_explorer.baselines.everyday import train_rival

        return train_rival(name, data, seed, run)


@cache
def load_rival(name: str) -> None:
    """Import and compile what a rival needs, so that its first fit takes no longer than the next."""
    if name in NETWORK_LOSSES:
        from ransac_explorer.datasets import case_1

        fit_rival(name, case_1(n_rows=20).problem, hidden_units=1)
        return
    import_module(f"{__package__}.everyday")
    if name == "lowess" and _has_statsmodels():
        import_module("statsmodels.nonparametric.smoothers_lowess")


@cache
def _has_statsmodels() -> bool:
    return find_spec("statsmodels") is not None
