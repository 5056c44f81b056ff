"""One line on what the last change of a setting did to the start and to the answer."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ransac_explorer.core.notes import counted
from ransac_explorer.core.parameters import parameters_of
from ransac_explorer.gui.document import Answer, Document
from ransac_explorer.gui.panels.widgets import OneLine
from ransac_explorer.gui.plots.axes import show_number
from ransac_explorer.result import Result
from ransac_explorer.state.state import State

_IN_PERCENT = ("outlier_fraction", "outlier_share", "min_support", "flipped_share", "cluster_share")


class ChangeLine(OneLine):
    """It keeps its height when it is empty, so that the plot above it never moves.

    A drag is compared with where it began, and any other change with the answer before it.
    """

    def __init__(self, document: Document) -> None:
        super().__init__(kind="muted")
        self._document = document
        self._before: Answer | None = None
        self._opened = document.opened
        self.setAccessibleName("What changed")
        document.changed.connect(self._forget)
        document.answered.connect(self._compare)
        document.gesture_ended.connect(self._move_on)

    def _forget(self) -> None:
        if self._opened != self._document.opened:
            self._opened, self._before = self._document.opened, None
        if not self._document.in_gesture:
            self.setText("")

    def _compare(self) -> None:
        answer = self._document.answer
        if answer is None or answer.preview or not (self._document.in_gesture or self._document.is_settled):
            return
        if self._before is None or answer.result is None:
            self.setText("")
        elif answer.state is not self._before.state:
            self.setText(what_changed(self._before, answer))
        self._move_on()

    def _move_on(self) -> None:
        if not self._document.in_gesture and self._document.result is not None:
            self._before = self._document.answer


def what_changed(before: Answer, after: Answer) -> str:
    """Empty unless one setting, of the method or of generated data, is all that differs."""
    causes = list(_causes(before.state, after.state))
    if len(causes) != 1 or before.state.edits is not after.state.edits:
        return ""
    old, new = before.result, after.result
    same_rows = old.problem.n_rows == new.problem.n_rows
    effects = []
    if isinstance(old, Result) and isinstance(new, Result) and same_rows:
        effects += _on_start(old, new)
    was, now = old.outcome.accepted, new.outcome.accepted
    noun = "inlier" if new.outcome.verdicts[0] == "inlier" else "trusted label"
    if was.sum() != now.sum() or not same_rows:
        effects.append(f"{was.sum():,} → {counted(int(now.sum()), noun)}")
    elif swapped := np.count_nonzero(was & ~now):
        effects.append(f"still {counted(int(now.sum()), noun)}, {swapped:,} of them new")
    else:
        effects.append(f"the same {counted(int(now.sum()), noun)}")
    whose = f" ({new.settings.method})" if after.state.both else ""
    return f"{causes[0]}{whose}: {'; '.join(effects)}."


def _causes(before: State, after: State) -> Iterator[str]:
    pairs = [(before.settings, after.settings)]
    if before.source is not after.source:
        if type(before.source) is not type(after.source) or not hasattr(after.source, "seed"):
            yield from ("other", "data")
            return
        pairs.append((before.source, after.source))
    for old, new in pairs:
        for name, parameter in parameters_of(new).items():
            if repr(was := getattr(old, name)) != repr(now := getattr(new, name)):
                yield f"{parameter.symbol or parameter.label} {_shown(name, was)} → {_shown(name, now)}"


def _shown(name: str, value: Any) -> str:
    if isinstance(value, float):
        return f"{100 * value:.3g}%" if name in _IN_PERCENT else show_number(value)
    return "none" if value is None else str(value)[:24]


def _on_start(old: Result, new: Result) -> list[str]:
    """With several structures the start is that of one, which need not be the same one as before."""
    if new.traced_structure is not None or old.traced_structure is not None:
        was, now = len(old.structures), len(new.structures)
        return [] if was == now else [f"{was} → {counted(now, 'structure')}"]
    lost, gained = old.start & ~new.start, new.start & ~old.start
    n_lost, n_gained = int(lost.sum()), int(gained.sum())
    if not (n_lost or n_gained):
        return ["the same start"]
    if n_lost >= n_gained:
        start = f"the start lost {counted(n_lost, 'row')}" + (f" and gained {n_gained:,}" if n_gained else "")
        return [start, f"refinement won {_part(int((lost & new.inlier_mask).sum()), n_lost)} back"]
    start = f"the start gained {counted(n_gained, 'row')}" + (f" and lost {n_lost:,}" if n_lost else "")
    return [start, f"refinement dropped {_part(int((gained & ~new.inlier_mask).sum()), n_gained)}"]


def _part(count: int, whole: int) -> str:
    return ("them" if whole > 1 else "it") if count == whole else f"{count:,}" if count else "none"
