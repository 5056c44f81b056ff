"""When a plot's axes move. They stay still for as long as they can, so that a change in the fit is seen."""

from collections.abc import Sequence

from ransac_explorer.gui.plots.axes import Axis

Range = Sequence[float]

_SLACK = 0.035  # of a range: the margin at its ends, which may be out of view
# The least share of the view that an axis's limits must fill: if it has no core, and if it has one.
_LEAST_FILL, _LEAST_FILL_WITH_CORE = 0.6, 0.2


class Framing:
    """Chooses the x and y ranges for a series of pictures of the same data."""

    def __init__(self) -> None:
        self._framed = [Axis(), Axis()]  # each axis as it was when its range last moved

    def afresh(self, axes: Sequence[Axis]) -> list[Range]:
        """The ranges that the axes ask for."""
        self._framed = list(axes)
        return [axis.limits for axis in axes]

    def adjusted(self, shown: Sequence[Range], axes: Sequence[Axis], equal: bool) -> list[Range] | None:
        """The ranges to move to, or None if those `shown` still suit. `equal` axes move together."""
        suit = [_suits(*side) for side in zip(shown, axes, self._framed, strict=True)]
        if equal:
            # One side always has room to spare, so it is enough that the other is well filled.
            in_view = all(holds(own, axis.core or axis.limits) for own, axis in zip(shown, axes, strict=True))
            return None if in_view and any(suit) else self.afresh(axes)
        if all(suit):
            return None
        ranges = list(shown)
        for side, axis in enumerate(axes):
            if not suit[side]:
                ranges[side], self._framed[side] = axis.limits, axis
        return ranges


def holds(shown: Range, wanted: Range) -> bool:
    """Whether `wanted` is in view, apart from its margins."""
    slack = _SLACK * (wanted[1] - wanted[0])
    return shown[0] <= wanted[0] + slack and shown[1] >= wanted[1] - slack


def _suits(shown: Range, axis: Axis, framed: Axis) -> bool:
    """New verdicts on the same rows move an axis only if the inliers leave the view or fill little of it."""
    fill = (axis.limits[1] - axis.limits[0]) / (shown[1] - shown[0])
    if axis.core is None or axis.whole is None or framed.whole is None:
        return holds(shown, axis.limits) and fill > _LEAST_FILL
    has_grown = not holds(framed.whole, axis.whole)
    return holds(shown, axis.limits if has_grown else axis.core) and fill > _LEAST_FILL_WITH_CORE
