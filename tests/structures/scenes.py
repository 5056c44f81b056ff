"""The scenes that shapes are judged on, and a labelling that is told the truth."""

import numpy as np

from ransac_explorer import ShapeRANSAC, datasets

NOISE, POINTS = 0.0075, 60
# The scene, how many structures it has, and its share of outliers.
FIVE = [("line", 1, 0.8), ("line", 3, 0.3), ("line", 5, 0.5), ("circles", 1, 0.7), ("circles", 4, 0.5)]


def drawn(name, count, share, seed):
    n_rows = round(POINTS * count / (1 - share))
    return datasets.scene(
        name, n_structures=count, outlier_share=share, n_rows=n_rows, noise=NOISE, seed=seed
    )


def found(sample, **settings):
    return ShapeRANSAC(sample.recipe.shape, **{"n_structures": "auto"} | settings).fit(sample.points)


def told_the_labels(sample):
    """The share mislabelled by fits to the true points of each structure, with a threshold of 2.3σ."""
    own = (sample.points[sample.labels == label] for label in range(sample.recipe.structure_count))
    fits = [ShapeRANSAC(sample.recipe.shape, outlier_fraction=0).fit(points) for points in own]
    distances = np.hstack([fit.transform(sample.points) for fit in fits])
    return sample.mislabelled(np.where(distances.min(axis=1) < 2.3 * NOISE, distances.argmin(axis=1), -1))
