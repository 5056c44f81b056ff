"""The equations of El-Melegy (2014): the threshold, the trial counts and the breakdown probabilities."""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_LONGEST_SEARCH = 5_000_000


def distance_threshold(noise: float, inlier_probability: float = 0.95) -> float:
    """t, eq. 1: the distance within which `inlier_probability` of good rows lie (one degree of freedom)."""
    _require(0 < noise < math.inf, "noise", "positive", noise)
    _require(0 < inlier_probability < 1, "inlier_probability", "between 0 and 1", inlier_probability)
    return -noise * NormalDist().inv_cdf((1 - inlier_probability) / 2)


def model_wise_trials(outlier_fraction: float, subset_size: int, confidence: float) -> int:
    """N, eq. 2: the trials needed to draw one subset free of outliers with probability `confidence`."""
    _require(0 <= outlier_fraction < 1, "outlier_fraction", "at least 0 and below 1", outlier_fraction)
    _require(subset_size >= 1, "subset_size", "at least 1", subset_size)
    _require(0 < confidence < 1, "confidence", "between 0 and 1", confidence)
    clean = max((1 - outlier_fraction) ** subset_size, 1e-300)
    return 1 if clean == 1 else max(1, math.ceil(math.log1p(-confidence) / math.log1p(-clean)))


def inlier_support_share(
    outlier_fraction: float, noise: float, span: float, inlier_probability: float = 0.95
) -> float:
    """β: the chance that a row joins the consensus set of a correct model, under the mixture of eq. 3."""
    _require(0 <= outlier_fraction < 1, "outlier_fraction", "at least 0 and below 1", outlier_fraction)
    chance = _share_within_band(noise, span, inlier_probability)
    return (1 - outlier_fraction) * inlier_probability + outlier_fraction * chance


def point_wise_trials(
    outlier_fraction: float,
    noise: float,
    span: float,
    support_share: float,
    confidence: float,
    inlier_probability: float = 0.95,
) -> int:
    """N′: the fewest trials from which a row always reaches `support_share` with probability `confidence`.

    Raises `ValueError` where no such count exists, which is when β ≤ `support_share`.
    """
    _require(0 < support_share <= 1, "support_share", "above 0 and at most 1", support_share)
    _require(0 < confidence < 1, "confidence", "between 0 and 1", confidence)
    beta = inlier_support_share(outlier_fraction, noise, span, inlier_probability)
    cause = f"at outlier_fraction = {outlier_fraction:g} a row expects a support share β = {beta:.4g}"
    if beta <= support_share:
        raise ValueError(f"No N′ exists: {cause}, which is not above support_share = {support_share:g}.")
    return _settled_trial_count(beta, support_share, confidence, cause)


def model_wise_breakdown(outlier_fraction: ArrayLike, subset_size: int, n_trials: int) -> Any:
    """P_bd, eq. 4: the chance that every subset holds an outlier. Takes one share or an array of them."""
    _require(subset_size >= 1, "subset_size", "at least 1", subset_size)
    _require(n_trials >= 1, "n_trials", "at least 1", n_trials)
    with np.errstate(divide="ignore"):
        return np.exp(n_trials * np.log1p(-((1 - _shares(outlier_fraction)) ** subset_size)))


def point_wise_breakdown(
    outlier_fraction: ArrayLike,
    min_support: int,
    n_trials: int,
    noise: float,
    span: float,
    inlier_probability: float = 0.95,
) -> Any:
    """P′_bd, eq. 5: the chance that an outlier collects `min_support` votes. Takes one share or an array."""
    _require(min_support >= 0, "min_support", "at least 0", min_support)
    _require(n_trials >= 1, "n_trials", "at least 1", n_trials)
    gamma = _shares(outlier_fraction) * _share_within_band(noise, span, inlier_probability)
    return _at_least(min(math.ceil(min_support), n_trials + 1), int(n_trials), gamma)


def support_count(share: float, n_trials: ArrayLike) -> Any:
    """H for a share of the trials, rounded up; 0.56 × 25 is 14, though floating point says a little more."""
    return np.ceil(share * np.asarray(n_trials) - 1e-9).astype(np.int64)


@lru_cache(maxsize=256)
def _settled_trial_count(beta: float, share: float, confidence: float, cause: str) -> int:
    # The bound is not monotone, so look for its last failure. Hoeffding's inequality rules out later ones.
    last = math.ceil(-math.log1p(-confidence) / (2 * (beta - share) ** 2))
    if last > _LONGEST_SEARCH:
        raise ValueError(f"No practical N′ exists: {cause}, barely above support_share = {share:g}.")

    # Rounding H up costs less than one vote, so asking for a whole vote more gives a smooth upper bound.
    low, high = 1, last
    while high - low > 512:
        middle = (low + high) // 2
        if _at_least(min(share * middle + 1, middle), middle, beta) >= confidence:
            high = middle
        else:
            low = middle
    while high > 0:
        counts = np.arange(max(high - 1024, 0) + 1, high + 1)
        failing = counts[_at_least(support_count(share, counts), counts, beta) < confidence]
        if len(failing):
            return int(failing[-1]) + 1
        high -= 1024
    return 1


def _at_least(successes: Any, n_trials: Any, chance: Any) -> Any:
    """The binomial upper tail, continuous in `successes`."""
    from scipy.special import betainc  # slow to import, and the window starts without it

    tail = betainc(np.maximum(successes, 1e-9), np.maximum(n_trials - successes + 1, 1e-9), chance)
    return np.where(successes <= 0, 1.0, np.where(successes > n_trials, 0.0, tail))[()]


def _share_within_band(noise: float, span: float, inlier_probability: float) -> float:
    _require(span > 0, "span", "positive", span)
    return min(1.0, 2 * distance_threshold(noise, inlier_probability) / span)


def _shares(outlier_fraction: ArrayLike) -> Any:
    shares = np.asarray(outlier_fraction, dtype=float)
    _require(bool(((shares >= 0) & (shares <= 1)).all()), "outlier_fraction", "from 0 to 1", outlier_fraction)
    return shares


def _require(holds: bool, name: str, expected: str, value: object) -> None:
    if not holds:
        raise ValueError(f"{name} must be {expected}, not {value!r}.")
