"""Compiles every kernel into numba's cache, by making one small fit of each kind.

The window runs this module in a process of its own. It can also be run by hand, as when preparing a
classroom's computers: `python -m ransac_explorer.warm_up`.
"""

import hashlib
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name

from ransac_explorer import datasets
from ransac_explorer.core.atomic import write_text
from ransac_explorer.core.catalog import NOISE_MODELS
from ransac_explorer.core.kernel import cache_folder


def is_needed() -> bool:
    """Whether this installation has not been warmed up yet, and has somewhere to keep the result."""
    record = _record()
    return record is not None and not (record.exists() and record.read_bytes() == _fingerprint().encode())


def warm_up() -> None:
    fingerprint = _fingerprint()
    for fits in KINDS:
        for estimator, *data in fits():
            if "n_jobs" in estimator.get_params():
                estimator.set_params(n_jobs=1)
            estimator.fit(*data).predict(data[0])
    if (record := _record()) is not None:
        write_text(record, fingerprint)


def _record() -> Path | None:
    folder = cache_folder(warm_up)
    return None if folder is None else folder / f"warmed-up.{sys.implementation.cache_tag}"


def _fingerprint() -> str:
    """Of all that makes numba compile again. A standalone application has no sources, only its program."""
    files = sorted(Path(__file__).parent.rglob("*.py")) or [Path(sys.executable)]
    stamps = [(status.st_size, status.st_mtime) for status in map(Path.stat, files)]
    return hashlib.sha256(repr((stamps, numba.__version__, get_host_cpu_name())).encode()).hexdigest()


# Each of these yields an estimator and the arguments of its `fit`.
Fits = Iterator[tuple[Any, ...]]


def _regressor(**settings: Any) -> Any:
    from ransac_explorer.estimators.regressors import PointWiseRANSAC

    return PointWiseRANSAC(**settings)


def _curves() -> Fits:
    yield _regressor(), *datasets.case_1()
    yield _regressor(), *datasets.generate("line", n_rows=30, outlier_share=0.1)
    yield _regressor(model="network", refinement="threshold", noise=0.1), *datasets.case_1()


def _equations() -> Fits:
    dose = np.repeat(np.logspace(-2, 2, 12), 3)
    response = 100 / (1 + 1 / dose) + np.random.default_rng(0).normal(0, 2, len(dose))
    response[7] += 50
    for model in ("dose-response", "y = a * x / (b + x)"):
        yield _regressor(model=model), dose[:, None], response


def _series() -> Fits:
    yield _regressor(), *datasets.generate("sensor", n_rows=1000, outlier_share=0.1)
    yield _regressor(), *datasets.generate("step", outlier_share=0.05)


def _tables() -> Fits:
    yield _regressor(), *datasets.friedman(0.1, n_rows=300)
    yield _regressor(), *datasets.generate("line", n_inputs=3, outlier_share=0.1)


def _classifiers() -> Fits:
    from ransac_explorer.estimators.classifiers import OLAM, ROLAM, Adaline, KernelLMS, Radaline

    for make in (ROLAM, Radaline, KernelLMS, OLAM, Adaline, partial(Radaline, rule="textbook")):
        yield make(), *datasets.labelled()


def _shapes() -> Fits:
    from ransac_explorer.estimators.shapes import ShapeRANSAC

    for name, kind in datasets.SCENES.items():
        yield ShapeRANSAC(kind.shape, n_structures="auto"), datasets.scene(name, n_rows=300).points
    yield _regressor(model="linear", n_structures=2), *datasets.generate("line")


def _rarer_curves() -> Fits:
    from ransac_explorer.baselines.catalog import NETWORK_LOSSES
    from ransac_explorer.baselines.estimator import NetworkRegressor

    x = np.linspace(1, 20, 200)[:, None]
    counts = 1.0 + np.random.default_rng(0).poisson(10 * x[:, 0])
    for noise_model in NOISE_MODELS.names:
        yield _regressor(noise_model=noise_model), x, counts
    for loss in NETWORK_LOSSES:
        yield NetworkRegressor(loss, hidden_units=1), *datasets.case_1(n_rows=20)


# The likeliest to be needed come first.
KINDS = _curves, _equations, _series, _tables, _classifiers, _shapes, _rarer_curves

if __name__ == "__main__":
    warm_up()
