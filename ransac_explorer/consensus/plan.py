"""From what was asked to the numbers in force."""

from typing import Any

from ransac_explorer import theory
from ransac_explorer.consensus.history import Plan
from ransac_explorer.consensus.trials import Design
from ransac_explorer.core.parameters import chosen
from ransac_explorer.core.settings import Settings
from ransac_explorer.models.protocol import Family
from ransac_explorer.prepare.data import Data

UNKNOWN_OUTLIER_FRACTION = 0.5  # the paper's advice where there is no clue


def bounds(
    data: Data,
    settings: Settings,
    design: Design,
    outlier_fraction: float,
    noise: float,
    counted_with: float | None = None,
) -> dict[str, Any]:
    """The fields of `Plan` that the theory gives. `counted_with` is the trials' t, where σ did not set it."""
    span, alpha = chosen(settings.span, data.span), settings.inlier_probability
    threshold = theory.distance_threshold(noise, alpha)
    if counted_with is not None:
        alpha = theory.share_within(counted_with, noise)
    beta = theory.support_share_at(outlier_fraction, counted_with or threshold, span, alpha)
    try:
        point_wise = theory.trials_for_support(beta, settings.support_share, settings.confidence)
    except ValueError:
        point_wise = None
    return {
        "outlier_fraction": outlier_fraction,
        "trial_outlier_fraction": outlier_fraction,
        "noise": noise,
        "span": span,
        "threshold": threshold,
        "model_wise_trials": theory.model_wise_trials(
            outlier_fraction, design.subset_size, settings.confidence
        ),
        "point_wise_trials": point_wise,
        "inlier_support_share": beta,
    }


def make_plan(data: Data, family: Family, design: Design, **numbers: Any) -> Plan:
    sizes: dict[str, Any] = dict.fromkeys(("hidden_units", "trial_hidden_units", "degree"))
    sizes.update(family.sizes | design.model.sizes)
    return Plan(
        model=family.name,
        subset_size=design.subset_size,
        min_distance=None if data.one_dimensional else design.min_distance,
        **sizes,
        **numbers,
    )
