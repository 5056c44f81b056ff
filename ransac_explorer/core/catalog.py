"""The families of curves, noise models and shapes, by name. A name is known without importing its code."""

from collections.abc import Collection, Iterator
from functools import cache
from importlib import import_module
from typing import Any

from ransac_explorer.core.parameters import AUTO


class Catalog(Collection[str]):
    """The words that a setting accepts: `"auto"`, then each name.

    `locations` maps a name to where its code is, as `module:object`, or to several of those.
    """

    def __init__(self, **locations: str | tuple[str, ...]) -> None:
        self._entries: dict[str, Any] = dict(locations)

    def add(self, name: str, item: Any) -> None:
        if name == AUTO or isinstance(self._entries.get(name), str):
            raise ValueError(f"The name '{name}' is taken.")
        self._entries[name] = item

    def remove(self, name: str) -> None:
        del self._entries[name]

    def __getitem__(self, name: str) -> Any:
        item = self._entries[name]
        if isinstance(item, str):
            return _load(item)
        if isinstance(item, tuple):
            return tuple(map(_load, item))
        return item

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._entries)

    def items(self) -> list[Any]:
        return [self[name] for name in self._entries]

    def __contains__(self, name: object) -> bool:
        return name == AUTO or name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter((AUTO, *self._entries))

    def __len__(self) -> int:
        return 1 + len(self._entries)


@cache
def _load(location: str) -> Any:
    module, attribute = location.split(":")
    return getattr(import_module(f"ransac_explorer.{module}"), attribute)


FAMILIES = Catalog(
    linear="models.polynomial:LINEAR",
    polynomial="models.polynomial:POLYNOMIAL",
    spline="models.spline:SPLINE",
    series="models.series:SERIES",
    levels="models.levels:LEVELS",
    network="models.network:NETWORK",
    equation="models.equation.family:SIMPLE_EQUATIONS",
    tree="models.wrapped:TREE",
    svm="models.wrapped:SVM",
)
NOISE_MODELS = Catalog(
    constant=("mixture.likelihoods.constant:Constant",),
    proportional=("mixture.likelihoods.proportional:Proportional",),
    counts=("mixture.likelihoods.counts:Counts",),
    varying=("mixture.likelihoods.varying:Varying", "mixture.likelihoods.by_level:ByLevel"),
    skewed=("mixture.likelihoods.log_normal:LogNormal", "mixture.likelihoods.skewed:Skewed"),
)
SHAPES = Catalog(
    line=("models.shapes.flats:LINE", "models.shapes.flats:LINE_IN_SPACE"),
    circle=("models.shapes.spheres:CIRCLE",),
    ellipse=("models.shapes.ellipse:ELLIPSE",),
    plane=("models.shapes.flats:PLANE",),
    sphere=("models.shapes.spheres:SPHERE",),
    cylinder=("models.shapes.cylinder:CYLINDER",),
)
