"""The equations of El-Melegy (2014): the threshold, the trial counts and the breakdown probabilities."""

import math
from dataclasses import replace
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ransac_explorer.core.parameters import Parameter

_LONGEST_SEARCH = 5_000_000
_POSITIVE = Parameter("", "", kinds=(float,), low=0, low_open=True)
_COUNT = Parameter("", "", kinds=(int,), low=1)
_PROBABILITY = replace(_POSITIVE, high=1, high_open=True)
_ARGUMENTS = {
    "noise": _POSITIVE,
    "span": _POSITIVE,
    "subset_size": _COUNT,
    "n_trials": _COUNT,
    "confidence": _PROBABILITY,
    "inlier_probability": _PROBABILITY,
    "outlier_fraction": replace(_PROBABILITY, low_open=False),
    "support_share": replace(_PROBABILITY, high_open=False),
    "min_support": replace(_POSITIVE, low_open=False),
}

MEDIAN_TO_SIGMA = 1.4826  # σ over the median distance of Gaussian noise from its mean


def distance_threshold(noise: float, inlier_probability: float = 0.95) -> float:
    """t, eq. 1: the distance within which `inlier_probability` of good rows lie (one degree of freedom)."""
    _require(noise=noise, inlier_probability=inlier_probability)
    tangent = inlier_probability * math.sqrt(math.pi / 2)  # exact where 1 − α rounds to 1
    return noise * max(-NormalDist().inv_cdf((1 - inlier_probability) / 2), tangent)


def model_wise_trials(outlier_fraction: float, subset_size: int, confidence: float) -> int:
    """N, eq. 2: the trials needed to draw one subset free of outliers with probability `confidence`."""
    _require(outlier_fraction=outlier_fraction, subset_size=subset_size, confidence=confidence)
    clean = max((1 - outlier_fraction) ** subset_size, 1e-300)
    return 1 if clean == 1 else max(1, math.ceil(math.log1p(-confidence) / math.log1p(-clean)))


def inlier_support_share(
    outlier_fraction: float, noise: float, span: float, inlier_probability: float = 0.95
) -> float:
    """β: the chance that a row joins the consensus set of a correct model, under the mixture of eq. 3."""
    _require(outlier_fraction=outlier_fraction, span=span)
    threshold = distance_threshold(noise, inlier_probability)
    return support_share_at(outlier_fraction, threshold, span, inlier_probability)


def support_share_at(outlier_fraction: float, threshold: float, span: float, good_within: float) -> float:
    """β for any t, within which the share `good_within` of the good rows lie."""
    return (1 - outlier_fraction) * good_within + outlier_fraction * min(1.0, 2 * threshold / span)


def share_within(threshold: float, noise: float) -> float:
    """α, from eq. 1 turned round."""
    return math.erf(threshold / noise / math.sqrt(2))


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
    _require(support_share=support_share, confidence=confidence)
    beta = inlier_support_share(outlier_fraction, noise, span, inlier_probability)
    return trials_for_support(beta, support_share, confidence, f"at outlier_fraction = {outlier_fraction:g} ")


def trials_for_support(beta: float, support_share: float, confidence: float, where: str = "") -> int:
    """N′ for a given β. An error's message says `where` that β holds."""
    cause = f"{where}a row expects a support share β = {beta:.4g}"
    if beta <= support_share:
        raise ValueError(f"No N′ exists: {cause}, which is not above support_share = {support_share:g}.")
    return _settled_trial_count(beta, support_share, confidence, cause)


def model_wise_breakdown(outlier_fraction: ArrayLike, subset_size: int, n_trials: int) -> Any:
    """P_bd, eq. 4: the chance that every subset holds an outlier. Takes one share or an array of them."""
    _require(subset_size=subset_size, n_trials=n_trials)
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
    _require(min_support=min_support, n_trials=n_trials)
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
    _require(span=span)
    return min(1.0, 2 * distance_threshold(noise, inlier_probability) / span)


def _shares(outlier_fraction: ArrayLike) -> Any:
    shares = np.asarray(outlier_fraction)
    if shares.dtype.kind not in "iuf" or not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError(f"outlier_fraction must be from 0 to 1, not {outlier_fraction!r}.")
    return shares.astype(float)


def _require(**arguments: Any) -> None:
    for name, value in arguments.items():
        if not _ARGUMENTS[name].accepts(value):
            raise ValueError(f"{name} must be {_ARGUMENTS[name].expected}, not {value!r}.")
