"""Learning the inputs' encodings and their domain from the data."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.problem import Variable
from ransac_explorer.prepare.inputs import Domain, Encoding

MAX_FEATURES = 900
REGIME_SHARE = 0.15  # so large a share of the rows, far from the rest, is a second range of the data
_MARKS = np.linspace(0.03, 0.97, 12)  # the quantiles by which the evenness of an input is judged


@dataclass(frozen=True, eq=False)
class Survey:
    """`straight` keeps each input's own scale; `domain.encoding` evens out very skewed ones."""

    straight: Encoding
    domain: Domain
    n_levels: Ints  # distinct values of each feature


def survey(inputs: Floats, target: Floats, variables: tuple[Variable, ...], sample: Ints) -> Survey:
    """Look at the rows in `sample`; categories are counted over all rows."""
    ranges, fences = np.tile([-np.inf, np.inf], (2, len(variables), 1))
    # For each feature: its source and level, then the seven numbers of `_describe`.
    described: list[tuple[float, ...]] = []
    surveyed = inputs.take(sample, axis=0).T.copy()
    for column, variable in enumerate(variables):
        if variable.kind == "category":
            codes, counts = np.unique(inputs[:, column], return_counts=True)
            described += [
                (column, int(code), 0, 0, 0, 1, 0, 1, 2) for code in np.delete(codes, counts.argmax())
            ]
            continue
        values = surveyed[column]
        if values.min() == values.max():
            values = inputs[:, column]
        if values.min() < values.max():
            alone = target[sample] if len(variables) == 1 and len(values) == len(sample) else None
            ranges[column], fences[column], numbers = _describe(values, alone)
            described.append((column, -1, *numbers))
    if len(described) > MAX_FEATURES:
        widest = max(variables, key=lambda variable: len(variable.levels))
        raise ValueError(
            f"The inputs and their categories make {len(described):,} features; the limit is {MAX_FEATURES}. "
            f"'{widest.name}' has {len(widest.levels):,} categories."
        )
    # With no varying input there is still a constant to fit, on a feature that is always 0.
    table = np.array(described or [(0, np.iinfo(np.int32).max, 0, 0, 0, 1, 0, 1, 1)], dtype=float).T.copy()
    sources, levels, n_levels = table[[0, 1, 8]].astype(np.int64)
    pivots, knees, warped_centres, warped_scales, centres, scales = table[2:8]
    warped = straight = Encoding(sources, levels, pivots, np.zeros(len(sources)), centres, scales)
    if knees.any():
        warped = Encoding(sources, levels, pivots, knees, warped_centres, warped_scales)
    middle, whitener = _scatter(warped, inputs, sample, n_levels)
    return Survey(straight, Domain(ranges, fences, warped, middle, whitener), n_levels)


def _describe(values: Floats, target: Floats | None) -> tuple[Floats, Floats, tuple[float, ...]]:
    """An input's range and fences; its pivot, knee, centre and scale (warped, plain) and distinct count."""
    ordered = np.sort(values).clip(-1e300, 1e300)
    distinct = ordered[np.concatenate([[True], ordered[1:] > ordered[:-1]])]
    pivot, knee = _warp(distinct)

    def warped(numbers: Floats) -> Floats:
        if not knee:
            return numbers
        with np.errstate(over="ignore"):
            return np.arcsinh(((numbers - pivot) / knee).clip(-1e300, 1e300))

    fences, first, last = np.array([-np.inf, np.inf]), 0, len(distinct) - 1
    spaced = warped(distinct)
    for turn, upper in enumerate((True, False, True)):
        if turn == 2 and not first and last == len(distinct) - 1:
            break  # nothing was cut, so the upper fence stands
        inside = spaced[first : last + 1]
        kept, reach = _before_gap(inside if upper else -inside[::-1])
        edge = first + kept - 1 if upper else last - kept + 1
        if kept < len(inside):
            beyond = values > distinct[edge] if upper else values < distinct[edge]
            if _is_regime(beyond, len(inside) - kept, target):
                continue
        first, last = (first, edge) if upper else (edge, last)
        fence = spaced[edge] + (reach if upper else -reach)
        fences[int(upper)] = pivot + knee * np.sinh(np.clip(fence, -700, 700)) if knee else fence
    bulk = ordered[ordered.searchsorted(distinct[first]) : ordered.searchsorted(distinct[last], "right")]
    plain = _moments(bulk)
    return (
        distinct[[first, last]],
        fences,
        (pivot, knee, *(_moments(warped(bulk)) if knee else plain), *plain, last - first + 1),
    )


def _warp(distinct: Floats) -> tuple[float, float]:
    """The pivot and knee of the asinh that spreads the values most evenly; a knee of 0 if none helps much."""
    if len(distinct) < 6:
        return 0.0, 0.0
    places = _MARKS * (len(distinct) - 1)
    marks = np.interp(
        places if len(distinct) < len(_MARKS) else places.round(), np.arange(len(distinct)), distinct
    )

    def unevenness(places: Floats) -> Floats:
        gaps = np.sort(places[..., 1:] - places[..., :-1])[..., :-1] + 1e-300  # one gap is not a skew
        return np.log(gaps.mean(axis=-1)) - np.log(gaps).mean(axis=-1)

    plain = unevenness(marks)
    if plain < 0.4:
        return 0.0, 0.0
    pivots = marks[[0, 0, 0, -1, -1, -1, 6, 6]]
    knees = abs(marks[[1, 3, 5, -2, -4, -6, 5, 4]] - pivots) + 1e-290
    with np.errstate(over="ignore"):
        scores = unevenness(np.arcsinh(((marks - pivots[:, None]) / knees[:, None]).clip(-1e300, 1e300)))
    best = scores.argmin()
    return (pivots[best], knees[best]) if scores[best] < plain - 0.3 else (0.0, 0.0)


def _before_gap(ordered: Floats) -> tuple[int, float]:
    """How many values come before the first wide gap in the upper half, and how wide a gap there must be.

    A wide gap is wider than the values below it, and than their upper tail would lead one to expect.
    """
    count = len(ordered)
    half = max(count // 2, 1)
    gaps, widths = ordered[half + 1 :] - ordered[half:-1], ordered[half:] - ordered[count // 8]
    widths *= 1.0 if count >= 12 else 5.0
    for edge in [*((gaps > widths[:-1]).nonzero()[0] + half).tolist(), count - 1]:
        wide = max(widths[edge - half], 6 * (ordered[edge] - ordered[edge - 1 - edge // 10]))
        if edge == count - 1 or gaps[edge - half] > wide:
            break
    return edge + 1, float(wide)


def _is_regime(beyond: Mask, n_distinct: int, target: Floats | None) -> bool:
    """Whether the rows past a gap are a second range of the data, rather than strays."""
    share = beyond.mean()
    if share < REGIME_SHARE or share >= 0.5 or n_distinct > 1 or target is None:
        return bool(share >= REGIME_SHARE)
    # One value of the only input is a real setting if it tells something about the target.
    theirs, others = (np.percentile(target[rows].clip(-1e300, 1e300), [25, 75]) for rows in (beyond, ~beyond))
    return bool(np.ptp(theirs) <= 0.5 * np.ptp(others) or theirs[0] > others[1] or theirs[1] < others[0])


def _moments(ordered: Floats) -> tuple[float, float]:
    """The mean and standard deviation, whatever the magnitude."""
    middle, width = ordered[len(ordered) // 2], ordered[-1] - ordered[0]
    unit = (ordered - middle) / width
    mean = unit.sum() / len(unit)
    deviation = width * max(unit @ unit / len(unit) - mean * mean, 1e-12) ** 0.5
    return middle + mean * width, max(deviation, 1e-305)


def _median(values: Floats) -> Floats:
    """Along the last axis. Sorting is several times quicker than numpy's own on so few values."""
    ordered, count = np.sort(values), values.shape[-1]
    return (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2


def _scatter(encoding: Encoding, inputs: Floats, sample: Ints, n_levels: Ints) -> tuple[Floats, Floats]:
    """A centre and whitening matrix from the central rows, by a few concentration steps."""
    count = len(n_levels)
    if count == 1:
        x = np.sort(encoding.features(inputs[sample])[0])
        spread = (x[3 * len(x) // 4] - x[len(x) // 4]) / 1.349
        return x[len(x) // 2, None], np.array([[1 / max(spread, 0.3)]])
    measured = (n_levels > 2).nonzero()[0]
    middle, whitener = np.zeros(count), np.zeros((len(measured), count))
    if len(measured):
        x = encoding.features(inputs[sample[:2000]])[measured].clip(-1e3, 1e3)
        white = x - _median(x)[:, None]
        for _ in range(3):
            squares = np.einsum("ij,ij->j", white, white)
            central = x.compress(squares <= np.sort(squares)[3 * (len(squares) - 1) // 4], axis=1)
            middle[measured] = centre = central.sum(axis=1) / central.shape[1]
            central -= centre[:, None]
            covariance = central @ central.T / central.shape[1]
            covariance += np.diag(1e-3 * covariance.diagonal() + 1e-6)
            root = np.linalg.inv(np.linalg.cholesky(covariance))
            white = root @ (x - centre[:, None])
        squares = np.einsum("ij,ij->j", white, white)
        # Scaled so that the median distance is that of Gaussian inputs (Wilson and Hilferty's median).
        typical = len(measured) * (1 - 2 / (9 * len(measured))) ** 3
        whitener[:, measured] = root * np.sqrt(typical / max(float(_median(squares)), 1e-6))
    return middle, whitener
