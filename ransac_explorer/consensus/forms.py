"""The bridge from settings to models: which curve is fitted, and which small model its trials use."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ransac_explorer.consensus.trials import Design
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.models.additive import AdditiveFamily
from ransac_explorer.models.network import NetworkFamily, TrialNetwork
from ransac_explorer.models.polynomial import PolynomialFamily, TrialPolynomial
from ransac_explorer.models.protocol import Family, TrialModel
from ransac_explorer.models.spline import MAX_INTERVALS, SMOOTH, Knots, SplineFamily, usual_intervals
from ransac_explorer.models.wrapped import Blueprint, TrialRegressor, WrappedFamily
from ransac_explorer.prepare.data import Data
from ransac_explorer.prepare.inputs import Encoding

BUILT_IN = ("network", "linear", "polynomial", "spline")
_TRIALS_PER_WINDOW = 10


def chosen(value: Any, automatic: Any) -> Any:
    """A setting's value, or `automatic` where it is `"auto"`."""
    return automatic if isinstance(value, str) and value == AUTO else value


@dataclass(frozen=True)
class Form:
    """A family and its size: hidden units, degree, or how many times a spline's knots are doubled.

    `model` is a name from `Settings.model`, or the user's regressor.
    """

    model: Any
    size: int = 0
    seed: int = 0
    reach: float = SMOOTH
    order: int = 2
    members: int = 1

    @property
    def name(self) -> str:
        return self.model if isinstance(self.model, str) else type(self.model).__name__

    @property
    def rigid(self) -> bool:
        """Whether its guesses far from the data deserve any trust."""
        return self.model in ("linear", "polynomial")

    def encoding(self, data: Data) -> Encoding:
        if not isinstance(self.model, str):
            return data.unscaled
        return data.straight if self.rigid else data.warped

    def family(self, data: Data, rows: Any, run: Run, plain: bool = False) -> Family:
        """The family on some rows. A `plain` one is for least squares alone, and may skip its variances."""
        x = np.ascontiguousarray(data.features(self.encoding(data))[:, rows])
        if self.rigid:
            return PolynomialFamily(x, data.curved, max(self.size, 1))
        if self.model == "network":
            return NetworkFamily(
                x, self.size, self.seed, learns_decay=not plain, members=self.members, run=run
            )
        if self.model != "spline":
            return WrappedFamily(x, self._blueprint(data), not plain, run.check)
        near = x[:, ((data.far_input < 0) & data.usable)[rows]]
        near = near if near.size else x
        if not data.one_dimensional:
            ranges = np.column_stack([near.min(axis=1), near.max(axis=1)])
            return AdditiveFamily(x, ranges, np.where(ranges[:, 0] < ranges[:, 1], data.n_levels, 1))
        n_intervals = min(data.n_levels[0] + 4, usual_intervals(x.shape[1])) << self.size
        knots = Knots.covering(near[0], min(n_intervals, MAX_INTERVALS))
        return SplineFamily(x, knots, self.reach, self.order, passes=6 if plain else 2)

    def design(self, data: Data, settings: Settings, n_trials: int) -> Design:
        """The trials that start this form. Those of a spline in one input are local."""
        size, window_rows = settings.subset_size, None
        model: TrialModel
        if self.model == "network" or (self.model == "spline" and not data.one_dimensional):
            usual = 2 if data.n_features == 1 and data.n_usable >= 14 else 1
            fitting = usual if size == AUTO else min(max((size - 1) // (data.n_features + 2), 1), 4)
            model = TrialNetwork(data.n_features, chosen(settings.trial_hidden_units, fitting))
        elif self.model in BUILT_IN:
            model = TrialPolynomial(data.curved, self.size if self.model == "polynomial" else 1)
        else:
            model = TrialRegressor(self._blueprint(data))
        if self.model == "polynomial" and settings.degree != AUTO and model.n_weights > data.n_usable:
            raise ValueError(
                f"Too few rows: degree = {self.size} has {model.n_weights} terms, on {data.n_usable} rows."
            )
        smallest = model.n_weights if self.model in BUILT_IN else data.n_features + 6
        size = chosen(size, min(smallest, data.n_usable))
        if self.model == "spline" and data.one_dimensional:
            fewest = -(-2 * data.n_rows * _TRIALS_PER_WINDOW // max(n_trials - 2 * _TRIALS_PER_WINDOW, 1))
            window_rows = max(int(data.n_rows**0.5), 10, 4 * size, fewest)
        return Design(
            "local line" if window_rows else "network" if isinstance(model, TrialNetwork) else self.name,
            model,
            self.encoding(data),
            int(size),
            settings.n_buckets,
            float(chosen(settings.min_distance, 0)),
            int(settings.random_state),
            not settings.paper_mode,
            window_rows,
        )

    def _blueprint(self, data: Data) -> Blueprint:
        return Blueprint(self.model, data.target_scale.centre, data.target_scale.scale, self.seed)


def asked_family(settings: Settings) -> Any:
    """The model that the user named, or implied by giving its size; otherwise `"auto"`."""
    implied = (
        "network" if settings.hidden_units != AUTO else "polynomial" if settings.degree != AUTO else AUTO
    )
    return chosen(settings.model, implied)


def is_determined(design: Design, data: Data) -> bool:
    """Whether a subset has as many rows as the trial model has weights, or as the data can spare."""
    return design.subset_size >= min(design.model.n_weights, data.n_usable)


def undetermined(design: Design) -> ValueError:
    return ValueError(
        f"subset_size = {design.subset_size} is too small: a {design.name} trial has "
        f"{design.model.n_weights} weights, so it needs at least that many rows."
    )
