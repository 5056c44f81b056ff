"""Generated data whose truth is known."""

from ransac_explorer.datasets.outliers import OUTLIER_KINDS, inject_outliers
from ransac_explorer.datasets.regression import Recipe, Sample, case_1, case_2, friedman, generate
from ransac_explorer.datasets.shapes import SHAPES

__all__ = [
    "OUTLIER_KINDS",
    "SHAPES",
    "Recipe",
    "Sample",
    "case_1",
    "case_2",
    "friedman",
    "generate",
    "inject_outliers",
]
