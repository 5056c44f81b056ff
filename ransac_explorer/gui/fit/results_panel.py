"""The results sheet beside the plot, with the sliders, reading off, and other equations to try."""

import html
import math
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QScrollArea

from ransac_explorer.core.library import LIBRARY
from ransac_explorer.core.notes import counted
from ransac_explorer.core.sheet import Coefficient, Sheet
from ransac_explorer.gui.fit.data_picture import structure_colour
from ransac_explorer.gui.fit.document import FitDocument
from ransac_explorer.gui.fit.model_panel import described
from ransac_explorer.gui.fit.parameter_sliders import ParameterSliders
from ransac_explorer.gui.fit.read_off import ReadOff
from ransac_explorer.gui.fit.row_account import RowAccount
from ransac_explorer.gui.fit.summary import noise_words
from ransac_explorer.gui.panels.widgets import Button, card, column, holder, label, row, tip
from ransac_explorer.gui.plots.axes import show_number, show_quoted
from ransac_explorer.gui.runner import Lane, Runner
from ransac_explorer.gui.theme import themes
from ransac_explorer.result import Result

_MOST_TERMS, _SUGGESTED, _MOST_LETTERS = 60, 4, 200
_CELL = "<td style='padding-right:4px'>{}</td>"
_SUGGEST = (
    "Rank the library's equations on the inliers. Under 2 behind (in BIC) is a tie, and over 10 is decisive."
)


class ResultsPanel(QScrollArea):
    """`sheet` is the one on show. It is worked out only while the panel can be seen."""

    def __init__(self, document: FitDocument, runner: Runner) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document, self._lane, self._ranking = document, Lane(runner, self), Lane(runner, self)
        self.sheet: Sheet | None = None
        self._result: Result | None = None
        self._shown: Result | None = None
        self._names: list[str] = []
        self.equation, self.terms, self.counts = label(wrap=True), label(wrap=True), label(wrap=True)
        self.terms.setTextFormat(Qt.TextFormat.RichText)
        self.terms.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.warnings, self.refusal = label(kind="problem", wrap=True), label(kind="problem", wrap=True)
        self.sliders, self.read_off = ParameterSliders(document), ReadOff(document, runner)
        self.account = RowAccount(document, runner)
        self.copy = Button("copy", hint="Copy the results sheet as text.", kind="link")
        self.figure = Button("Figure…", hint="Lay out the large plot for print, and save it.", kind="link")
        self.suggest = Button("Suggest", hint=_SUGGEST, kind="link")
        self.suggestions = [Button(kind="link") for _ in range(_SUGGESTED)]
        heading = row(label("Results", "heading"), None, self.copy, self.figure)
        trying = row(label("Try instead", "heading"), None, self.suggest)
        self._others = holder(column(trying, self.refusal, *self.suggestions, spacing=0))
        parts = (
            self.equation,
            self.account,
            self.terms,
            self.counts,
            self.warnings,
            self.sliders,
            self.read_off,
        )
        self.setWidget(card(heading, *parts, self._others, None, spacing=7))
        self.copy.clicked.connect(self._copy)
        self.suggest.clicked.connect(self._suggest)
        for place, button in enumerate(self.suggestions):
            button.clicked.connect(partial(self._take, place))
        themes.changed.connect(self._recolour)
        self._offer([])
        self._show(None)

    def follow(self, result: Result | None) -> None:
        if result is None or self._result is None or result.problem is not self._result.problem:
            self._ranking.stop()
            self._offer([])
        self._result = result
        if self.isVisible():
            self._ask()

    def showEvent(self, event: QShowEvent) -> None:
        self._ask()

    def _ask(self) -> None:
        result = self._result
        self._lane.submit(lambda run: result and (result, result.sheet), self._show)

    def _show(self, found: tuple[Result, Sheet] | None) -> None:
        self.sheet = found and found[1]
        for widget in (
            self.terms,
            self.counts,
            self.warnings,
            self.sliders,
            self.copy,
            self.figure,
            self.suggest,
        ):
            widget.setVisible(found is not None)
        if found is None:
            self.equation.setText("There is no fit yet.")
            self.read_off.hide()
            return
        result, sheet = found
        formula = sheet.formula if len(sheet.formula) <= _MOST_LETTERS else ""  # the table has its values
        self.equation.setText((sheet.equation or formula or sheet.model)[:_MOST_LETTERS])
        self.equation.setToolTip(tip(sheet.formula[: 5 * _MOST_LETTERS]))
        self._shown = result
        self._recolour()
        self.counts.setText(f"{sheet.counts}  ·  {noise_words(result)}")
        self.warnings.setText("\n".join(sheet.warnings))
        self.warnings.setVisible(bool(sheet.warnings))
        self._others.setVisible(result.is_one_curve)
        if result.is_one_curve:
            self.sliders.show_values(result.predictor.curve.model.equation, sheet.fit.coefficients)
            self.read_off.follow(result.predictor)
        else:
            self.equation.setText((sheet.equation or sheet.model)[:_MOST_LETTERS])
            self.sliders.hide()
            self.read_off.hide()

    def _recolour(self) -> None:
        if self.sheet is not None and self._shown is not None:
            self.terms.setText(_table(self.sheet) if self._shown.is_one_curve else _structures(self._shown))

    def _copy(self) -> None:
        if self.sheet is not None:
            QGuiApplication.clipboard().setText(self.sheet.text())

    def _suggest(self) -> None:
        if self._result is not None:
            self._ranking.submit(
                self._result.suggestions, self._offer, failed=self._refuse, label="Ranking equations"
            )

    def _offer(self, ranked: list[Any]) -> None:
        self._names = [item.name for item in ranked]
        self.refusal.hide()
        for place, button in enumerate(self.suggestions):
            button.setVisible(place < len(ranked))
            if place < len(ranked):
                behind = f"{ranked[place].behind:.1f} behind" if place else "best"
                button.setText(f"{LIBRARY[ranked[place].name].title} ({behind})")
                button.setToolTip(tip(described(ranked[place].name)))

    def _refuse(self, message: str) -> None:
        self.refusal.setText(message)
        self.refusal.show()

    def _take(self, place: int) -> None:
        self.document.set(model=self._names[place])


def _table(sheet: Sheet) -> str:
    """A column for the fit and, where a row was flagged, one for the same fit with none removed."""
    muted = themes.current.colour("muted").name()
    fits = [sheet.fit, *([sheet.all_rows] if sheet.all_rows else [])]
    columns = [{item.name: _cell(item, muted) for item in fit.coefficients[:_MOST_TERMS]} for fit in fits]
    lines = [[html.escape(name[:40]), *(cells.get(name, "") for cells in columns)] for name in columns[0]]
    if (more := len(sheet.fit.coefficients) - _MOST_TERMS) > 0:
        lines.append([f"and {more:,} more"])
    for name, caption in (("r_squared", "R²"), ("rmse", "RMSE"), ("aicc", "AICc")):
        lines.append([caption, *(show_number(fit.statistics[name], 4) or "undefined" for fit in fits)])
    headings = ["", "± s.e., 95% interval" if columns[0] else "inliers", "no row removed"][: len(fits) + 1]
    lines.insert(0, [f"<span style='color:{muted}'>{text}</span>" for text in headings])
    body = "".join(f"<tr>{''.join(map(_CELL.format, line))}</tr>" for line in lines)
    return f"<table width='100%' cellspacing='1'>{body}</table>"


def _structures(result: Result) -> str:
    """Each one's parameters, under a heading in its colour."""
    muted = themes.current.colour("muted").name()
    several = len(result.structures) > 1
    lines = []
    for place, item in enumerate(result.structures):
        colour = themes.current.colour(structure_colour(place) if several else "inlier").name()
        name = f"structure {place}" if several else html.escape(item.description)
        about = f"{counted(item.size, 'row')}, σ = {show_number(item.noise, 3)}"
        lines.append(
            f"<td colspan='2' style='padding-top:5px'><span style='color:{colour}'>■</span> <b>{name}</b> "
            f"<span style='color:{muted}'>{about}</span></td>"
        )
        for term, values in list(item.parameters.items())[:_MOST_TERMS]:
            error = float(np.max(item.standard_errors[term]))
            parts = ", ".join(_to_its_error(value, error) for value in np.ravel(values).tolist())
            value = f"<b>{f'({parts})' if np.ndim(values) else parts}</b> ±&nbsp;{show_quoted(error, error)}"
            lines.append(_CELL.format(html.escape(term[:40])) + f"<td width='100%'>{value}</td>")
    return f"<table width='100%' cellspacing='1'>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _to_its_error(value: float, error: float) -> str:
    """Rounded to the error's second digit, so that a coordinate near 0 gets no more decimals than others."""
    decimals = 1 - math.floor(math.log10(error)) if 0 < error < math.inf else 0
    return (
        f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−")
        if 0 < decimals < 9
        else show_quoted(value, error)
    )


def quoted(item: Coefficient) -> list[str]:
    """Its value, standard error and interval's ends, each with as many digits as that error warrants."""
    numbers = item.value, item.standard_error, item.lower, item.upper
    return [show_quoted(number, item.standard_error) for number in numbers]


def _cell(item: Coefficient, muted: str) -> str:
    if item.is_fixed:
        return f"{show_number(item.value, 5)} <span style='color:{muted}'>fixed</span>"
    value, error, lower, upper = quoted(item)
    return f"<b>{value}</b> ±&nbsp;{error}<br><span style='color:{muted}'>{lower} to {upper}</span>"
