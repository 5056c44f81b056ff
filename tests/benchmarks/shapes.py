"""Shapes beside scikit-image and Open3D, which are told the threshold and the number of shapes."""

import warnings
from importlib.util import find_spec

import numpy as np

from ransac_explorer import ShapeRANSAC, datasets
from tests.benchmarks.harness import Figure, seconds
from tests.structures.scenes import FIVE, NOISE, drawn, found, told_the_labels

DRAWS, THRESHOLD = 50, 2.3 * NOISE


def _peer(points, shape, trials, seed):
    from skimage.measure import CircleModel, LineModelND, ransac

    model, size = (LineModelND, 2) if shape == "line" else (CircleModel, 3)
    return ransac(points, model, size, THRESHOLD, max_trials=trials, rng=seed)


def _one_after_another(sample, seed):
    labels = np.full(len(sample.points), -1)
    for label in range(sample.recipe.structure_count):
        left = np.flatnonzero(labels < 0)
        model, _ = _peer(sample.points[left], sample.recipe.shape, 1000, seed)
        labels[left[abs(model.residuals(sample.points[left])) < THRESHOLD]] = label
    return sample.mislabelled(labels)


def scenes():
    for name, count, share in [*FIVE, ("ring", 1, 0.9)]:
        samples = [drawn(name, count, share, seed) for seed in range(DRAWS)]
        fits, title = list(map(found, samples)), f"{count} × {samples[0].recipe.shape}, {share:.0%} outliers"
        ours = 100 * np.mean([item.mislabelled(fit.labels_) for item, fit in zip(samples, fits, strict=True)])
        theirs = 100 * np.mean([_one_after_another(item, seed) for seed, item in enumerate(samples)])
        told = 100 * np.mean(list(map(told_the_labels, samples)))
        yield Figure(f"{title}: mislabelled", ours, "%", "scikit-image", theirs, f"≤ {told:.1f}% + 2; > 1×")
        right = 100 * np.mean([len(fit.structures_) == count for fit in fits])
        yield Figure(f"{title}: the count is right", right, "%", target="≥ 90%")
    noise = [
        ShapeRANSAC(shape, n_structures="auto").fit(
            np.random.default_rng(seed).random((50 + 10 * seed, size))
        )
        for shape, size in (("line", 2), ("circle", 2), ("plane", 3))
        for seed in range(DRAWS)
    ]
    share = 100 * np.mean([bool(fit.structures_) for fit in noise])
    yield Figure("uniform noise gives a structure", share, "%", target="≤ 5%")


def circle():
    # Among fewer outliers, scikit-image would stop before the trials that it is given.
    points = datasets.scene("ring", n_rows=1000, outlier_share=0.85).points
    ours = seconds(lambda: ShapeRANSAC("circle", n_trials=1000).fit(points), 21)
    theirs = seconds(lambda: _peer(points, "circle", 1000, 0))
    yield Figure("a circle in 1,000 points, 1,000 trials", ours, "s", "scikit-image", theirs, "≥ 20×")
    told = {"method": "model-wise", "refinement": "threshold", "noise": THRESHOLD / 1.96}
    ours = seconds(lambda: ShapeRANSAC("circle", n_trials=1000, **told).fit(points), 21)
    yield Figure("the same, in Paper mode and told the threshold too", ours, "s", "scikit-image", theirs)


def planes():
    import open3d

    normal = np.array([-0.2, -0.1, 1]) / np.sqrt(1.05)
    for n_points in (100_000, 1_000_000):
        random = np.random.default_rng(0)
        points, own = random.random((n_points, 3)), random.random(n_points) < 0.3
        points[own, 2] = 0.3 + points[own, :2] @ [0.2, 0.1] + random.normal(0, 0.002, own.sum())
        cloud, fits, planes = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points)), [], []
        ours = seconds(
            lambda points=points, fits=fits: fits.append(ShapeRANSAC("plane").fit(points).structures_)
        )
        theirs = seconds(
            lambda cloud=cloud, to=planes: to.append(cloud.segment_plane(0.005, 3, 1000, 0.99)[0])
        )
        yield Figure(f"a plane in {n_points:,} points", ours, "s", "Open3D", theirs, "≥ 4×")
        angles = [
            np.degrees(np.median([np.linalg.norm(np.cross(item, normal)) for item in normals]))
            for normals in ([fit[0].parameters["normal"] for fit in fits], [plane[:3] for plane in planes])
        ]
        yield Figure("the same: the normal's error", angles[0], "°", "Open3D", angles[1], "≥ 1×")


def measure():
    warnings.simplefilter("ignore")
    yield from circle()
    if find_spec("open3d"):  # it has no wheel for some platforms, so no extra asks for it
        yield from planes()
    yield from scenes()
