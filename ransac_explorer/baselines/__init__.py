"""What consensus regression is compared with: the paper's three baselines, and everyday rivals."""

from typing import Any

from ransac_explorer.baselines.catalog import RIVALS, fit_rival

__all__ = ["RIVALS", "NetworkRegressor", "fit_rival"]


def __getattr__(name: str) -> Any:
    if name == "NetworkRegressor":  # on first use, since it loads scikit-learn
        from ransac_explorer.baselines.estimator import NetworkRegressor

        return NetworkRegressor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
