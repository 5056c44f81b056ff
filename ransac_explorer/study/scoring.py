"""How a fit is scored."""

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.theory import MEDIAN_TO_SIGMA

FAILURE = (
    "A fit has failed if it ends in an error, or if its RMS distance from the true curve is more than twice "
    "the scatter of the good rows and also more than a quarter of the curve's own standard deviation."
)
CUT_OFF = 2.5


def rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def within_cut_off(residuals: Floats) -> Mask:
    """The residuals within 2.5 robust standard deviations of zero: always half of them at least.

    The deviation is taken about zero, or a fit that is wrong by a constant would seem tight.
    """
    sizes = np.abs(residuals)
    return sizes <= CUT_OFF * MEDIAN_TO_SIGMA * np.median(sizes)


def trimmed_rmse(residuals: Floats) -> float:
    """The paper's score for held-out rows that may be outliers themselves (its section 5.3)."""
    return rms(residuals[within_cut_off(residuals)])


def precision_and_recall(flagged: Mask, outliers: Mask) -> dict[str, float]:
    """Both are NaN where there is no outlier to find, and precision is where nothing is flagged."""
    found, flags, wanted = (int(mask.sum()) for mask in (flagged & outliers, flagged, outliers))
    return {
        "precision": found / flags if flags and wanted else np.nan,
        "recall": found / wanted if wanted else np.nan,
    }
