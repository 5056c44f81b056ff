"""Generated data whose truth is known."""

from ransac_explorer.datasets.classes import CLASS_SETS, ClassRecipe, ClassSample, flip_labels, labelled
from ransac_explorer.datasets.outliers import OUTLIER_KINDS, inject_outliers
from ransac_explorer.datasets.regression import Recipe, Sample, case_1, case_2, friedman, generate
from ransac_explorer.datasets.scenes import SCENES, SceneRecipe, SceneSample, scene
from ransac_explorer.datasets.shapes import SHAPES

__all__ = [
    "CLASS_SETS",
    "OUTLIER_KINDS",
    "SCENES",
    "SHAPES",
    "ClassRecipe",
    "ClassSample",
    "Recipe",
    "Sample",
    "SceneRecipe",
    "SceneSample",
    "case_1",
    "case_2",
    "flip_labels",
    "friedman",
    "generate",
    "inject_outliers",
    "labelled",
    "scene",
]
