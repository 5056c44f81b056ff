"""The network with one hidden layer: the paper's model, both small and full-size."""

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from ransac_explorer.core.arrays import Floats, Ints, require_shape
from ransac_explorer.core.parameters import AUTO, chosen
from ransac_explorer.core.records import ArrayRecord
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.models import network_kernels as kernels
from ransac_explorer.models.least_squares import variances, weighted_moments
from ransac_explorer.models.protocol import (
    Family,
    Fit,
    Learner,
    Model,
    ModelRecord,
    Trial,
    TrialModel,
    spare_rows,
)
from ransac_explorer.prepare.data import Data

MAX_WEIGHTS = 1200
MAX_TRIAL_WEIGHTS = 160
_MAX_TRAINING_ROWS = 20_000
_FLOPS_PER_CALL = 6e8  # about 20 ms, which keeps a fit quick to stop
_DECAY = 0.3
# Laplace's method sees only one of a network's many equivalent optima, and misses the gain from averaging
# them, so it overstates a large network's complexity. That is capped at Akaike's one nat for each degree of
# freedom, plus these nats.
_PRICE_OF_LARGE = 20.0
_HIDDEN_UNITS = (3, 8, 16)  # the sizes that are tried when none is given
_MOST_AUTOMATIC_WEIGHTS = 360  # a step's time grows with their square
_ROWS_PER_WEIGHT = 3  # with fewer, a network can pick a smooth surface out of junk
_MOST_MEMBERS = 10
_TOLERATED_DISAGREEMENT = 0.01  # the variance of the members' mean, as a share of the noise variance


def weight_count(n_features: int, hidden_units: int) -> int:
    return hidden_units * (n_features + 2) + 1


@lru_cache(maxsize=64)
def initial_weights(n_features: int, hidden_units: int, seed: int) -> Floats:
    """Units that bend at evenly spread places among standardised inputs. The result is shared: copy it."""
    random = np.random.default_rng(seed)
    directions = random.normal(size=(hidden_units, n_features))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    steepness = 1.5 if n_features == 1 else 0.7
    places = 3.2 * ((np.arange(hidden_units) + random.uniform(0.3, 0.7, hidden_units)) / hidden_units - 0.5)
    units = steepness * np.column_stack([directions, -places * np.sign(directions[:, 0])])
    return np.concatenate([units.ravel(), random.normal(0, 0.1, hidden_units), [0.0]])


@dataclass(frozen=True, eq=False)
class Network(Model):
    """The mean of one or more networks: `offset` + `scale` × their output. Each has a row of `weights`.

    `decay` and `covariance_root` belong to the first, whose variance stands for them all.
    """

    n_features: int
    weights: Floats
    offset: float
    scale: float
    decay: Floats
    damping: float = 1e-2
    covariance_root: Floats | None = None

    def __post_init__(self) -> None:
        size = weight_count(self.n_features, max(self.hidden_units, 1))
        require_shape(self.weights, (max(len(self.weights), 1), size))
        if self.covariance_root is not None:
            require_shape(self.covariance_root, (size, size))

    @property
    def hidden_units(self) -> int:
        return (self.weights.shape[-1] - 1) // (self.n_features + 2)

    @property
    def description(self) -> str:
        units = "1 hidden unit" if self.hidden_units == 1 else f"{self.hidden_units} hidden units"
        return (
            f"network, {units}"
            if len(self.weights) == 1
            else f"mean of {len(self.weights)} networks, {units}"
        )

    def predict(self, x: Floats) -> Floats:
        outputs = kernels.predict(self.weights, x)
        return self.offset + self.scale * (outputs[0] if len(outputs) == 1 else outputs.mean(axis=0))

    def disagreement(self, x: Floats) -> Floats:
        """The variance among the networks' predictions."""
        count = len(self.weights)
        return kernels.predict(self.weights, x).var(axis=0) * self.scale**2 * count / max(count - 1, 1)

    def variance(self, x: Floats) -> Floats:
        out = np.zeros(x.shape[1])
        if self.covariance_root is not None:
            root = self.covariance_root.astype(np.float32)
            for first in range(0, x.shape[1], 2048):
                block = np.ascontiguousarray(x[:, first : first + 2048])
                out[first : first + 2048] = variances(root, kernels.jacobian(self.weights[0], block))
        return out * self.scale**2

    def record(self) -> ModelRecord:
        root = None if self.covariance_root is None else ArrayRecord.of(self.covariance_root)
        return NetworkRecord(ArrayRecord.of(self.weights), self.offset, self.scale, root)


class NetworkRecord(ModelRecord, frozen=True, tag="network"):
    weights: ArrayRecord
    offset: float
    scale: float
    covariance_root: ArrayRecord | None = None

    def model(self, n_features: int) -> Network:
        root = None if self.covariance_root is None else self.covariance_root.floats()
        return Network(
            n_features, self.weights.floats(), self.offset, self.scale, np.empty(0), covariance_root=root
        )


@dataclass(frozen=True, eq=False)
class NetworkLearner(Learner):
    """Takes up to `steps` steps a fit, and several times as many from scratch.

    With `learns_decay`, each input's weights and the output weights get the decay that the evidence favours
    (MacKay's rule), which switches off inputs that do not matter. Without it, a fit reports no variance.
    Further `members` start from other weights and share the first's decay; their mean errs less than each.
    """

    x: Floats
    hidden_units: int
    seed: int = 0
    steps: int = 6
    learns_decay: bool = True
    members: int = 1
    run: Run = field(default_factory=Run)

    def __post_init__(self) -> None:
        size = weight_count(len(self.x), self.hidden_units)
        if size > MAX_WEIGHTS:
            raise ValueError(
                f"hidden_units = {self.hidden_units} on {len(self.x)} inputs makes {size} weights; "
                f"the limit is {MAX_WEIGHTS}. Use fewer, or the linear model."
            )

    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        rows = precision.nonzero()[0]
        stride = -(-len(rows) // _MAX_TRAINING_ROWS)
        rows = rows[::stride]
        y, precision = y[rows], precision[rows] * stride
        if isinstance(previous, Network) and previous.hidden_units == self.hidden_units:
            network, steps = previous, self.steps
        else:
            network, steps = self._untrained(y, precision), 3 * self.steps
        x, targets = self.x.take(rows, axis=1), (y - network.offset) / network.scale
        root = np.sqrt(precision) * network.scale
        network = self._train(network, x, targets, root, steps)
        if self.learns_decay:
            size = len(network.decay)
            curvature = kernels.train(network.weights[0], x, targets, root, network.decay, 0.0, 0, 0.0)[0]
            return self._assess(network, curvature[:size, :size], len(rows), float(root @ root))
        return Fit(network, network.predict(self.x), np.zeros(self.x.shape[1]), 0.0, 0.0)

    def _untrained(self, y: Floats, precision: Floats) -> Network:
        weights = initial_weights(len(self.x), self.hidden_units, self.seed)
        offset, scale = weighted_moments(y, precision)
        return Network(len(self.x), weights[None], offset, scale, np.full(len(weights), _DECAY))

    def _train(self, network: Network, x: Floats, targets: Floats, root: Floats, steps: int) -> Network:
        size = len(network.decay)
        at_once = max(1, int(_FLOPS_PER_CALL / (size**2 * (len(root) + 3 * size))))

        def train(member: int) -> tuple[Floats, float]:
            if member < len(network.weights):
                weights, damping, budget = network.weights[member].copy(), network.damping, steps
            else:
                weights = initial_weights(len(x), self.hidden_units, self.seed + member).copy()
                damping, budget = 1e-2, 6 * self.steps
            for done in range(0, budget, at_once):
                self.run.check()
                _, damping, converged = kernels.train(
                    weights, x, targets, root, network.decay, damping, min(at_once, budget - done), 0.05
                )
                if converged:
                    break
            return weights, damping

        if self.members == 1:
            first, damping = train(0)
            return Network(len(x), first[None], network.offset, network.scale, network.decay, damping)
        trained = list(self.run.map(train, range(self.members)))
        weights = np.array([member for member, _ in trained])
        # On precise data a member that is stuck would spoil the mean.
        misfits = (((kernels.predict(weights, x) - targets) * root) ** 2).sum(axis=1)
        weights = weights[misfits <= 1.3 * misfits[0]]
        return Network(len(x), weights, network.offset, network.scale, network.decay, trained[0][1])

    def _assess(self, network: Network, curvature: Floats, n_rows: int, information: float) -> Fit:
        weights, decay = network.weights[0], network.decay
        diagonal = np.diag_indices(len(weights))
        # The curvature was summed in float32; a little more on the diagonal keeps it positive definite.
        curvature[diagonal] = curvature[diagonal] * (1 + 2e-5) + decay
        lower = dpotrf(curvature, lower=1)[0]
        root = dtrtri(lower, lower=1)[0]
        determined = 1 - decay * np.einsum("ij,ij->j", root, root)
        complexity = 0.5 * (decay @ weights**2 - np.log(decay).sum()) + np.log(lower[diagonal]).sum()

        n_features, n_units = len(self.x), self.hidden_units
        groups = np.r_[np.tile(np.arange(n_features + 1), n_units), np.full(n_units + 1, n_features + 1)]
        # A weak prior in each group, like a fifth of a weight of ordinary size, keeps its decay finite.
        wanted = (np.bincount(groups, determined) + 0.2) / (np.bincount(groups, weights**2) + 0.2 * 0.01)
        network = replace(network, decay=np.sqrt(decay * wanted[groups]), covariance_root=root)
        dof = float(determined.sum())
        # Each input in use costs what it costs a line, or a network would win on a plane with many inputs.
        used = float(np.bincount(groups, determined)[:n_features].clip(0, 1).sum())
        inputs = 0.5 * used * math.log1p(information / n_features)
        complexity = min(complexity, _PRICE_OF_LARGE + inputs + dof * n_rows / max(n_rows - dof, 1))
        return Fit(network, network.predict(self.x), network.variance(self.x), dof, complexity)


@dataclass(frozen=True)
class TrialNetwork(TrialModel):
    """The small network of a trial, trained in float32."""

    n_features: int
    hidden_units: int
    name = "network"
    batch = kernels.LANES

    def __post_init__(self) -> None:
        if self.n_weights > MAX_TRIAL_WEIGHTS:
            raise ValueError(
                f"trial_hidden_units = {self.hidden_units} on {self.n_features} inputs makes "
                f"{self.n_weights} weights; the limit is {MAX_TRIAL_WEIGHTS}. Use fewer, or the linear model."
            )

    @property
    def n_weights(self) -> int:
        return weight_count(self.n_features, self.hidden_units)

    @property
    def sizes(self) -> dict[str, int]:
        return {"trial_hidden_units": self.hidden_units}

    def fit_subsets(self, x: Floats, y: Floats, subsets: Ints) -> Floats:
        initial = initial_weights(self.n_features, self.hidden_units, 0)
        return kernels.train_subsets(x, y, subsets, initial, 3e-3, 20)

    def prepare(self, x: Floats) -> Floats:
        return x.astype(np.float32)

    def predict_trials(self, weights: Floats, prepared: Floats) -> Floats:
        return kernels.predict(weights, prepared)


def network_trial(data: Data, settings: Settings) -> Trial:
    """The paper's small network, with no more weights than a subset has rows."""
    size = settings.subset_size
    usual = 2 if data.n_features == 1 and data.n_usable >= 14 else 1
    fitting = usual if size == AUTO else min(max((size - 1) // (data.n_features + 2), 1), 4)
    return Trial(TrialNetwork(data.n_features, chosen(settings.trial_hidden_units, fitting)), data.warped)


@dataclass(frozen=True)
class NetworkFamily(Family):
    hidden_units: int = 10
    seed: int = 0
    members: int = 1
    name = "network"
    records = (NetworkRecord,)
    guides = ("linear", "spline")
    races = False
    automatic = True
    price = 6.0  # its learnt decays give it an edge of a few nats even on a plane
    growth = np.inf  # a small network says nothing of what a larger one can do
    tolerance = 4.0  # its steps are slow, and its evidence creeps up long after the curve has settled

    def learner(self, data: Data, rows: Ints | slice, run: Run, plain: bool = False) -> NetworkLearner:
        x = data.features(data.warped, rows)
        return NetworkLearner(
            x, self.hidden_units, self.seed, learns_decay=not plain, members=self.members, run=run
        )

    def trial(self, data: Data, settings: Settings) -> Trial:
        return network_trial(data, settings)

    def starting_trials(self, data: Data, settings: Settings, contaminated: bool) -> list[Trial]:
        wanted = settings.asked_model == self.name or settings.trial_hidden_units != AUTO
        return [network_trial(data, settings)] if wanted else []

    def sized(self, data: Data, settings: Settings) -> Family:
        # About three rows a weight, should half of them be outliers.
        affordable = int(np.clip(data.n_usable // (6 * (data.n_features + 2)), 1, 10))
        return NetworkFamily(chosen(settings.hidden_units, affordable), settings.random_state)

    def candidates(self, data: Data, settings: Settings, n_inliers: float) -> list[Family]:
        asked = settings.asked_model == self.name
        # With one input a spline does all that a network can, and sooner.
        if not asked and (data.one_dimensional or spare_rows(data, settings) < 3):
            return []
        sizes = self._affordable(data, settings, n_inliers)[:1]
        if asked and not sizes:
            sizes = [chosen(settings.hidden_units, 1)]
        return [NetworkFamily(units, settings.random_state) for units in sizes]

    def successors(self, fit: Fit, data: Data, settings: Settings, n_inliers: float) -> list[Family]:
        larger = [units for units in self._affordable(data, settings, n_inliers) if units > self.hidden_units]
        return [replace(self, hidden_units=units) for units in larger[:1]]

    def _affordable(self, data: Data, settings: Settings, n_inliers: float) -> list[int]:
        if settings.hidden_units != AUTO:
            return []
        most = min(_MOST_AUTOMATIC_WEIGHTS, n_inliers / _ROWS_PER_WEIGHT)
        return [units for units in _HIDDEN_UNITS if weight_count(data.n_features, units) <= most]

    def ensemble(self, fit: Fit, x: Floats, precision: Floats) -> Family | None:
        """First two members, then as many as make their disagreement negligible beside the noise."""
        assert isinstance(fit.model, Network)
        if self.members != 2:
            return replace(self, members=2) if self.members == 1 else None
        gap = fit.model.disagreement(x) @ precision / np.count_nonzero(precision > 0)
        wanted = round(min(float(gap) / _TOLERATED_DISAGREEMENT, _MOST_MEMBERS))
        return replace(self, members=wanted) if wanted > 2 else None

    @property
    def sizes(self) -> dict[str, int]:
        return {"hidden_units": self.hidden_units}


NETWORK = NetworkFamily()
