"""From what was asked to the numbers in force."""

from typing import Any

from ransac_explorer import theory
from ransac_explorer.consensus.forms import Form, chosen
from ransac_explorer.consensus.trials import Design
from ransac_explorer.core.settings import Settings
from ransac_explorer.models.network import TrialNetwork
from ransac_explorer.prepare.data import Data
from ransac_explorer.result import Plan

UNKNOWN_OUTLIER_FRACTION = 0.5  # the paper's advice where there is no clue


def bounds(
    data: Data, settings: Settings, design: Design, outlier_fraction: float, noise: float
) -> dict[str, Any]:
    """The fields of `Plan` that the theory gives."""
    span, alpha = chosen(settings.span, data.span), settings.inlier_probability
    try:
        point_wise = theory.point_wise_trials(
            outlier_fraction, noise, span, settings.support_share, settings.confidence, alpha
        )
    except ValueError:
        point_wise = None
    return {
        "outlier_fraction": outlier_fraction,
        "noise": noise,
        "span": span,
        "threshold": theory.distance_threshold(noise, alpha),
        "model_wise_trials": theory.model_wise_trials(
            outlier_fraction, design.subset_size, settings.confidence
        ),
        "point_wise_trials": point_wise,
        "inlier_support_share": theory.inlier_support_share(outlier_fraction, noise, span, alpha),
    }


def make_plan(data: Data, form: Form, design: Design, **numbers: Any) -> Plan:
    return Plan(
        model=form.name,
        hidden_units=form.size if form.model == "network" else None,
        trial_hidden_units=design.model.hidden_units if isinstance(design.model, TrialNetwork) else None,
        degree=form.size if form.model == "polynomial" else None,
        subset_size=design.subset_size,
        min_distance=None if data.one_dimensional else design.min_distance,
        regressor=None if isinstance(form.model, str) else form.model,
        **numbers,
    )
