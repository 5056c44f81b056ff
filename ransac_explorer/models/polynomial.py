"""Linear and polynomial models: least squares on products of the inputs."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement, product
from math import comb, prod

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, require_shape
from ransac_explorer.core.parameters import AUTO, chosen
from ransac_explorer.core.problem import Variable
from ransac_explorer.core.records import ArrayRecord
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.core.sheet import Coefficient
from ransac_explorer.models.least_squares import (
    MAX_TERMS,
    combine,
    regress,
    row_blocks,
    variances,
)
from ransac_explorer.models.protocol import (
    Family,
    Fit,
    Learner,
    Model,
    ModelRecord,
    Term,
    Trial,
    TrialModel,
    spare_rows,
)
from ransac_explorer.prepare.data import MOST_KEPT_CELLS, Data
from ransac_explorer.prepare.inputs import Encoding
from ransac_explorer.prepare.targets import TargetScale

_MOST_AUTOMATIC_TERMS = 120  # beyond it a network is the better use of the time
_HIGHEST_DEGREE, _HIGHEST_ASKED_DEGREE = 5, 9  # higher ones swing at the ends
_ROWS_PER_TERM = 2.5  # fewer leave too few to check the fit by
_AMPLE_ROWS_PER_TERM = 40  # then the fit adds about a hundredth to the noise
_MOST_CELLS = 2_000_000  # rows × terms that the winner is trained on, which keeps it within a few frames


def term_count(curved: tuple[bool, ...], degree: int) -> int:
    return comb(sum(curved) + degree, degree) + len(curved) - sum(curved)


@lru_cache(maxsize=64)
def terms_of(curved: tuple[bool, ...], degree: int) -> tuple[Term, ...]:
    """Every feature, then the products up to `degree` of those marked `curved` (not two-valued ones)."""
    features = [index for index, flag in enumerate(curved) if flag]
    if (count := term_count(curved, degree)) > MAX_TERMS:
        raise ValueError(
            f"degree = {degree} on {len(curved)} inputs makes {count:,} terms; the limit is {MAX_TERMS}."
        )
    products = (
        term for power in range(2, degree + 1) for term in combinations_with_replacement(features, power)
    )
    return ((), *((index,) for index in range(len(curved))), *products)


def expand(x: Floats, terms: tuple[Term, ...]) -> Floats:
    """Terms × rows."""
    out = np.empty((len(terms), x.shape[1]))
    place = {term: index for index, term in enumerate(terms)}
    out[0], out[1 : 1 + len(x)] = 1, x
    for index, term in enumerate(terms[1 + len(x) :], 1 + len(x)):
        np.multiply(out[place[term[:-1]]], x[term[-1]], out=out[index])
    # High powers of an extreme input must not overflow when squared.
    return out.clip(-1e60, 1e60, out=out) if len(terms[-1]) > 3 else out


@dataclass(frozen=True, eq=False)
class Polynomial(Model):
    curved: tuple[bool, ...]
    degree: int
    coefficients: Floats
    covariance_root: Floats
    extrapolates = has_parameters = True

    @property
    def terms(self) -> tuple[Term, ...]:
        return terms_of(self.curved, self.degree)

    @property
    def description(self) -> str:
        return "linear" if self.degree == 1 else f"polynomial, degree {self.degree}"

    def predict(self, x: Floats) -> Floats:
        return np.concatenate(
            [combine(self.coefficients, expand(block, self.terms)) for block in row_blocks(x)]
        )

    def variance(self, x: Floats) -> Floats:
        parts = [variances(self.covariance_root, expand(block, self.terms)) for block in row_blocks(x)]
        return np.concatenate(parts)

    def record(self) -> ModelRecord:
        return PolynomialRecord(
            self.curved, self.degree, *map(ArrayRecord.of, (self.coefficients, self.covariance_root))
        )

    def parameters(
        self, encoding: Encoding, target: TargetScale, variables: tuple[Variable, ...], reach: float
    ) -> tuple[Coefficient, ...]:
        terms, values, errors = self._in_input_units(encoding)
        values = values * target.scale + [0.0 if term else target.centre for term in terms]
        errors = errors * target.scale
        names = [
            _feature_name(variables[source], level)
            for source, level in zip(encoding.sources, encoding.levels, strict=True)
        ]
        placed = [
            (
                (len(term), encoding.sources[term[0]] if len(term) == 1 else 0),
                _term_name(term, names),
                value,
                error,
            )
            for term, value, error in zip(terms, values.tolist(), errors.tolist(), strict=True)
            if all(names[feature] for feature in term)
        ]
        # An input that never varies has no feature, but keeps its place.
        idle = sorted(set(range(len(variables))) - {source for (order, source), *_ in placed if order == 1})
        placed += [((1, source), _feature_name(variables[source], -1), 0.0, 0.0) for source in idle]
        return tuple(
            Coefficient(name, value, error, value - reach * error, value + reach * error)
            for _, name, value, error in sorted(placed, key=lambda item: item[0])
        )

    def _in_input_units(self, encoding: Encoding) -> tuple[tuple[Term, ...], Floats, Floats]:
        centres, scales = encoding.centres, encoding.scales
        place = {term: index for index, term in enumerate(self.terms)}
        change = np.zeros((len(place), len(place)))
        for term, column in place.items():
            powers = Counter(term)
            for kept in product(*(range(power + 1) for power in powers.values())):
                pairs = list(zip(powers.items(), kept, strict=True))
                lower = tuple(feature for (feature, _), times in pairs for _ in range(times))
                change[place[lower], column] = prod(
                    comb(power, times) * (-centres[f] / scales[f]) ** (power - times) / scales[f] ** times
                    for (f, power), times in pairs
                )
        return self.terms, change @ self.coefficients, np.sqrt(variances(self.covariance_root, change.T))


def _feature_name(variable: Variable, level: int) -> str:
    if level < 0:
        return f"log₁₀ {variable.name}" if variable.log else variable.name
    return f"{variable.name} = {variable.levels[level]}" if level < len(variable.levels) else ""


def _term_name(term: Term, names: list[str]) -> str:
    powers = {names[feature]: term.count(feature) for feature in term}
    return (
        " × ".join(name if power == 1 else f"{name}^{power}" for name, power in powers.items()) or "intercept"
    )


class PolynomialRecord(ModelRecord, frozen=True, tag="polynomial"):
    curved: tuple[bool, ...]
    degree: int
    coefficients: ArrayRecord
    covariance_root: ArrayRecord

    def model(self, n_features: int) -> Polynomial:
        require_shape(np.array(self.curved), (n_features,))
        model = Polynomial(
            self.curved, self.degree, self.coefficients.floats(), self.covariance_root.floats()
        )
        require_shape(model.coefficients, (len(model.terms),))
        require_shape(model.covariance_root, (len(model.terms),) * 2)
        return model


class PolynomialLearner(Learner):
    def __init__(self, x: Floats, curved: tuple[bool, ...], degree: int) -> None:
        self.curved, self.degree = curved, degree
        self.basis = expand(x, terms_of(curved, degree))

    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        # Other families can ignore a useless input, so a line must not be penalised in full for one.
        switched = self.degree == 1 and len(self.basis) > 2
        found = regress(self.basis, y, precision, len(self.curved), switched)
        return Fit(Polynomial(self.curved, self.degree, *found[:2]), *found[2:])


@dataclass(frozen=True)
class TrialPolynomial(TrialModel):
    curved: tuple[bool, ...]
    degree: int
    name: str = "linear"
    local: bool = False

    @property
    def n_weights(self) -> int:
        return len(terms_of(self.curved, self.degree))

    def fit_subsets(self, x: Floats, y: Floats, subsets: Ints) -> Floats:
        basis = self.prepare(x[:, subsets.ravel()]).reshape(-1, *subsets.shape).transpose(1, 0, 2)
        products = basis @ basis.transpose(0, 2, 1)
        diagonal = np.einsum("ijj->ij", products)
        diagonal += 1e-11 * diagonal + 1e-100  # a subset may miss a category, or repeat an input
        return np.linalg.solve(products, basis @ y[subsets][:, :, None])[:, :, 0]

    def prepare(self, x: Floats) -> Floats:
        return expand(x, terms_of(self.curved, self.degree))

    def predict_trials(self, weights: Floats, prepared: Floats) -> Floats:
        return weights @ prepared


@dataclass(frozen=True)
class LinearFamily(Family):
    degree: int = 1
    name = "linear"
    records = (PolynomialRecord,)
    automatic = extrapolates = True

    def learner(self, data: Data, rows: Ints | slice, run: Run, plain: bool = False) -> Learner:
        return PolynomialLearner(data.features(data.straight, rows), data.curved, self.degree)

    def trial(self, data: Data, settings: Settings) -> Trial:
        return Trial(TrialPolynomial(data.curved, self.degree, self.name), data.straight)

    def most_rows(self, data: Data, dof: float) -> int:
        return int(max(_MOST_CELLS / (1 + dof), min(_AMPLE_ROWS_PER_TERM * dof, MOST_KEPT_CELLS / (1 + dof))))


@dataclass(frozen=True)
class PolynomialFamily(LinearFamily):
    name = "polynomial"
    guides = ("linear", "spline")
    price = 2.0  # few laws are polynomials, and one that is wrong errs more than a spline does

    def sized(self, data: Data, settings: Settings) -> Family:
        degree = chosen(settings.degree, 3 if data.one_dimensional else 2)
        if settings.degree != AUTO and (count := len(terms_of(data.curved, degree))) > data.n_usable:
            raise ValueError(f"Too few rows: degree = {degree} has {count} terms, on {data.n_usable} rows.")
        return PolynomialFamily(degree)

    def starting_trials(self, data: Data, settings: Settings, contaminated: bool) -> list[Trial]:
        # Among many outliers, a small subset is the only kind that is often clean.
        wanted = settings.asked_model == self.name or (contaminated and data.one_dimensional)
        return [self.sized(data, settings).trial(data, settings)] if wanted else []

    def candidates(self, data: Data, settings: Settings, n_inliers: float) -> list[Family]:
        if settings.degree != AUTO:
            return [self.sized(data, settings)]
        asked = settings.asked_model == self.name
        most = min(
            n_inliers / _ROWS_PER_TERM, _MOST_AUTOMATIC_TERMS, data.n_features + spare_rows(data, settings)
        )
        highest = _HIGHEST_ASKED_DEGREE if asked else _HIGHEST_DEGREE
        degrees = range(2, highest + 1) if any(data.curved) else ()
        affordable = [degree for degree in degrees if term_count(data.curved, degree) <= most]
        if asked and not affordable:
            return [PolynomialFamily(2)]
        return [PolynomialFamily(degree) for degree in affordable]

    @property
    def sizes(self) -> dict[str, int]:
        return {"degree": self.degree}


LINEAR, POLYNOMIAL = LinearFamily(), PolynomialFamily()
