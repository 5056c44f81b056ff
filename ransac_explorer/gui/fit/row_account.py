"""How the inputs of the selected row add up to its fit."""

import html
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from ransac_explorer.core.run import Run
from ransac_explorer.gui.document import Answer, Document
from ransac_explorer.gui.panels.widgets import column, label
from ransac_explorer.gui.plots.axes import show_number, show_value
from ransac_explorer.gui.runner import Lane, Runner
from ransac_explorer.gui.theme import themes

_MOST_NAMED, _LONGEST_BAR = 8, 44  # inputs; pixels
_HINT = "Click a row in the plot to see how its inputs add up to its fit."

Part = tuple[str, float]


class RowAccount(QWidget):
    """It is there for a fit to several inputs. `parts` has what each adds, the largest first."""

    def __init__(self, document: Document, runner: Runner) -> None:
        super().__init__()
        self._document, self._lane = document, Lane(runner, self)
        self.parts: list[Part] = []
        self.heading = label(kind="heading", wrap=True)
        self.reason = label(kind="muted", wrap=True)
        self.table = label(wrap=True)
        self.table.setTextFormat(Qt.TextFormat.RichText)
        self.setLayout(column(self.heading, self.reason, self.table, spacing=2))
        for signal in (document.selection_changed, document.settled, themes.changed):
            signal.connect(self._ask)
        self.hide()

    def showEvent(self, event: QShowEvent) -> None:
        self._ask()

    def _ask(self) -> None:
        answer, chosen = self._document.answer, self._document.selection[-1:]
        if answer is None or answer.rows is None or self._document.result is None:
            self.setVisible(self.isVisibleTo(self.parentWidget() or self) and not self._document.is_settled)
            return
        problem = answer.rows.problem
        self.setVisible(
            problem.n_inputs - (problem.group is not None) > 1
            and getattr(answer.result, "is_one_curve", True)
        )
        if self.isVisible() and len(chosen):
            self._lane.submit(partial(_account, answer, chosen), self._show)
        else:
            self._lane.stop()
            self._show(None)

    def _show(self, account: tuple[str, str, list[Part], dict[str, float]] | None) -> None:
        heading, reason, self.parts, sums = account or ("", _HINT, [], {})
        for widget, text in (
            (self.heading, heading),
            (self.reason, reason),
            (self.table, _table(self.parts, sums)),
        ):
            widget.setText(text)
            widget.setVisible(bool(text))


def _account(
    answer: Answer, ids: np.ndarray, run: Run
) -> tuple[str, str, list[Part], dict[str, float]] | None:
    assert answer.rows is not None
    result, found = answer.result, answer.rows.find(ids)
    if not len(found) or np.isnan(result.fitted[found[0]]):
        return None
    problem, row = result.problem, int(found[0])
    inputs = problem.inputs[found]
    added = result.predictor.contributions(inputs)[0]
    order = [place for place in np.argsort(-abs(added), kind="stable").tolist() if place != problem.group]
    parts = []
    count = _MOST_NAMED + (len(order) == _MOST_NAMED + 1)
    for place in order[:count]:
        variable = problem.variables[place]
        value = "missing" if problem.gaps[row, place] else show_value(variable, inputs[0, place], 4)
        parts.append((f"{variable.label[:24]} {value[:20]}", float(added[place])))
    if rest := order[count:]:
        parts.append((f"{len(rest):,} more", float(added[rest].sum())))
    fitted, target = float(result.fitted[row]), problem.target_variable.label[:30]
    sums = {
        "a typical row": fitted - float(added.sum()),
        "fit": fitted,
        f"observed {target}": float(problem.target[row]),
    }
    return answer.rows.name(row).capitalize(), result.outcome.reasons[row] or "inlier", parts, sums


def _table(parts: list[Part], sums: dict[str, float]) -> str:
    if not parts:
        return ""
    longest = max(abs(added) for _, added in parts) or 1.0
    first, *last = (
        _line(f"<b>{html.escape(name)}</b>", f"<b>{show_number(value)}</b>") for name, value in sums.items()
    )
    lines = [
        _line(html.escape(name), ("+" if added > 0 else "") + show_number(added, 3), _bar(added / longest))
        for name, added in parts
    ]
    return f"<table width='100%' cellspacing='0'>{''.join([first, *lines, *last])}</table>"


def _line(name: str, value: str, bars: str = "<td colspan='2'></td>") -> str:
    return f"<tr><td>{name}</td>{bars}<td align='right'><nobr>{value}</nobr></td></tr>"


def _bar(share: float) -> str:
    """Two cells, with a bar from the line between them to the left or to the right."""
    width = max(round(abs(np.nan_to_num(share)) * _LONGEST_BAR), 1)
    colour = themes.current.colour("inlier").name()
    side = "left" if share > 0 else "right"
    bar = (
        f"<table align='{side}' cellspacing='0' cellpadding='0' style='margin-top:3px'><tr>"
        f"<td width='{width}' bgcolor='{colour}' style='font-size:7px'></td></tr></table>"
    )
    cells = ("", bar) if share > 0 else (bar, "")
    return "".join(f"<td width='{_LONGEST_BAR}'>{cell}</td>" for cell in cells)
