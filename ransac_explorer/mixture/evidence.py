"""The one number that chooses among candidates. docs/method.md has the formula in words."""

import math
from collections.abc import Sequence

from ransac_explorer.mixture.expectation import Expectation
from ransac_explorer.models.protocol import Family

# A prior count of good rows, so that a fit to a few rows cannot discard half of them.
_PRIOR_GOOD_ROWS = 8.0
# Real noise never quite follows its model, and junk would absorb the difference. So each junk row costs this
# many nats at first, and ever less once junk is common enough (this share of the rows) to be no surprise.
_PRICE_OF_JUNK, _COMMON_JUNK = 0.8, 0.12


def evidence(
    expectation: Expectation, log_likelihood: float, family: Family, counts: Sequence[float], n_good: float
) -> float:
    """In nats: the log likelihood, less the price of the curve, the noise and the faults.

    `counts` are the rows that each fault holds, and `n_good` those that the curve was trained on.
    """
    sample, fit = expectation.sample, expectation.training.fit
    n_rows, spare = len(sample.y), n_good - fit.dof
    # Laplace's method overrates a curve that has nearly as many degrees of freedom as rows.
    price = family.price + fit.complexity + max(fit.dof - spare, 0) ** 2 / (2 * max(spare, 0) + 2)
    price += expectation.training.noise.price
    faulty = junk = 0.0
    for fault, count in zip(expectation.faults, counts, strict=True):
        price += fault.price(sample, count)
        if not fault.benign:
            faulty += count
        if not fault.stands_apart:
            junk += count
    total = log_likelihood - price - price_of_outliers(faulty, junk, n_rows)
    return total if math.isfinite(total) else -1e300


def price_of_outliers(faulty: float, junk: float, n_rows: int) -> float:
    """The cost in nats of so many `faulty` rows, of which `junk` could pass for a tail of the noise."""
    price = -_PRIOR_GOOD_ROWS * math.log1p(-min(faulty, n_rows) / (n_rows + 1))
    return price - _PRICE_OF_JUNK * _COMMON_JUNK * n_rows * math.expm1(-junk / (_COMMON_JUNK * n_rows))
