"""What a long run reports while it lasts."""

from dataclasses import dataclass

from ransac_explorer.core.arrays import Ints


@dataclass(frozen=True, eq=False)
class Progress:
    """A long run so far. The supports are None while no trials are being counted."""

    stage: str
    done: int
    total: int
    model_supports: Ints | None = None
    point_supports: Ints | None = None
