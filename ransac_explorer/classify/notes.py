"""Plain words for when a classification deserves doubt."""

import numpy as np

from ransac_explorer.classify.models import KernelModel
from ransac_explorer.classify.result import (
    COLLAPSED_SCALE,
    NO_STRAIGHT_BOUNDARY,
    NOTHING_LEARNT,
    SUSPECTS_TOGETHER,
)
from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.classify.suspects import lie_together
from ransac_explorer.classify.training import Examples, Step
from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.notes import Note

_FEW_ROWS = 5


def notes_on(
    settings: ClassifierSettings,
    examples: Examples,
    names: list[str],
    weights: Floats,
    last: Step,
    suspect: Mask,
    informed: bool,
) -> tuple[Note, ...]:
    notes = []
    if settings.robust and not settings.guarded:
        lost = np.bincount(examples.classes, weights) < 0.1 * examples.counts
        if lost.any():
            scale = min(weighting.scale for weighting in last.weightings)
            text = (
                f"The textbook rule's scale has collapsed to {scale:.2g}, so it rejects nearly every row of "
                f"{_listed(names, lost)}. Use the guarded rule."
            )
            notes.append(Note(COLLAPSED_SCALE, text))
    collapsed = bool(notes)
    if (few := examples.counts < _FEW_ROWS).any():
        text = f"There are under {_FEW_ROWS} rows of {_listed(names, few)}: too few to judge those labels."
        notes.append(Note("small-class", text))
    straight = not isinstance(last.model, KernelModel)
    if not informed and not collapsed:
        text = (
            "Nothing could be learnt from these labels: the boundary parts the classes no better than "
            "chance, so no label is judged."
        )
        advice = " If no straight line parts them, try kernel LMS."
        notes.append(Note(NO_STRAIGHT_BOUNDARY, text + advice) if straight else Note(NOTHING_LEARNT, text))
    if not notes and straight and lie_together(examples.features, examples.classes, suspect):
        text = (
            "The suspect rows lie together: either a whole batch is mislabelled, or the classes need a "
            "curved boundary, which kernel LMS can draw."
        )
        notes.append(Note(SUSPECTS_TOGETHER, text))
    return tuple(notes)


def _listed(names: list[str], chosen: Mask) -> str:
    quoted = [f"'{name}'" for name, keep in zip(names, chosen, strict=True) if keep]
    return ", ".join(quoted[:3]) + (f" and {len(quoted) - 3} more" if len(quoted) > 3 else "")
