"""The results of a fit with groups: a line of parameters for each, and what they share."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QCheckBox, QGridLayout, QScrollArea

from ransac_explorer.core.equation import equation_of, is_equation
from ransac_explorer.core.run import Run
from ransac_explorer.groups.result import GroupedResult
from ransac_explorer.gui.fit.document import FitDocument
from ransac_explorer.gui.fit.group_pictures import group_colour
from ransac_explorer.gui.fit.parameter_sliders import ParameterSliders
from ransac_explorer.gui.fit.read_off import ReadOff
from ransac_explorer.gui.fit.results_panel import quoted
from ransac_explorer.gui.fit.row_account import RowAccount
from ransac_explorer.gui.panels.parameter_browser import ParameterBrowser
from ransac_explorer.gui.panels.parameter_pages import FitLine, group_lines, parameter_page
from ransac_explorer.gui.panels.row_pages import Page
from ransac_explorer.gui.panels.widgets import Button, Fold, Switch, card, holder, label, row, styled, tip
from ransac_explorer.gui.runner import Lane, Runner

TOGETHER, PANELS = "Together", "Panels"
_LAYOUTS = {
    TOGETHER: (TOGETHER, "All the groups in one plot, each in its colour."),
    PANELS: (PANELS, "A small plot for each group, on the same axes and in the order of the table."),
}
_TICKS_ACROSS, _MOST_TICKS, _MOST_LETTERS = 4, 24, 200
_FEWEST_LINES, _MOST_LINES, _PLOT_HEIGHT = 2, 4, 150
_CANNOT_SHARE = "Choose an equation or a line as the model, and its parameters can be shared."


class GroupsPanel(QScrollArea):
    layout_changed = Signal()

    def __init__(self, document: FitDocument, runner: Runner) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document, self._lane = document, Lane(runner, self)
        self._result: GroupedResult | None = None
        self._model: Any = None
        self.browser, self.switch = ParameterBrowser(self, narrow=True), Switch(_LAYOUTS)
        self.switch.show_value(TOGETHER)
        self.equation, self.shared, self.test = (label(wrap=True) for _ in range(3))
        self.counts = label(kind="muted", wrap=True)
        self.copy = Button("copy", hint="Copy the results sheet as text.", kind="link")
        self.figure = Button("Figure…", hint="Lay out the large plot for print, and save it.", kind="link")
        self.everything = Button("show all", hint="Bring the other groups back.", kind="link")
        self.ticks: dict[str, QCheckBox] = {}
        self._tick_grid = QGridLayout()
        self._tick_grid.setContentsMargins(0, 0, 0, 0)
        self._tick_grid.setSpacing(3)
        self.sliders = ParameterSliders(document)
        self.read_off = ReadOff(document, runner)
        self.account = RowAccount(document, runner)
        self.fixing = Fold("Fix or bound a parameter in every group", self.sliders)
        self.browser.plot.setMinimumHeight(_PLOT_HEIGHT)
        parts = (
            row(label("Results", "heading"), None, self.copy, self.figure),
            self.equation,
            self.counts,
            row(self.switch, None, self.everything),
            self.browser.table,
            row(label("Across the groups", "heading"), None, self.browser.choice),
            self.browser.plot,
            label("Share", "heading"),
            holder(self._tick_grid),
            self.shared,
            self.test,
            self.fixing,
            self.account,
            self.read_off,
        )
        self.setWidget(frame := card(*parts, spacing=4))
        for place, share in ((4, 3), (6, 2)):
            frame.layout().setStretch(place, share)  # type: ignore[union-attr]
        self.browser.picked.connect(self._pick)
        for signal in (self.switch.chosen, self.browser.reordered):
            signal.connect(lambda *_: self.layout_changed.emit())
        self.everything.clicked.connect(lambda: document.set_focus(None))
        self.copy.clicked.connect(self._copy)
        document.focus_changed.connect(self._show_focus)
        document.selection_changed.connect(self._follow_selection)

    @property
    def panel_order(self) -> tuple[str, ...] | None:
        """The groups' names as the table has them, while small multiples are asked for."""
        tiled = self.switch.buttons[PANELS].isChecked()
        return tuple(line.summary.name for line in self.browser.in_order) if tiled else None

    def follow(self, result: GroupedResult | None) -> None:
        if result is None:
            self._lane.stop()
            if self._result is not None:
                self._result = None
                self.browser.show([], Page())
        else:
            self._lane.submit(partial(_listed, result), self._show)

    def _show(self, found: tuple[GroupedResult, list[FitLine], Page]) -> None:
        result, lines, page = found
        self._result = result
        sheet, table, order = result.sheet, self.browser.table, self.panel_order
        self.equation.setText((sheet.equation or sheet.model)[:_MOST_LETTERS])
        self.counts.setText(sheet.counts)
        self.browser.show(lines, page)
        line = table.verticalHeader().defaultSectionSize()
        frame = 2 * table.horizontalHeader().sizeHint().height() - 8
        table.setMinimumHeight(frame + line * min(max(len(lines), _FEWEST_LINES), _MOST_LINES))
        table.setMaximumHeight(frame + line * max(len(lines), _FEWEST_LINES))
        self._show_sharing(result)
        self._show_focus()
        if order != self.panel_order:
            self.layout_changed.emit()

    def _show_sharing(self, result: GroupedResult) -> None:
        terms = result.fits[0][1].predictor.coefficients or ()
        self._model = _common_model(result)
        equation, can_share = equation_of(self._model), self._model is not None
        fixed = equation.fixed if equation else ()
        names = [item.name for item in terms if can_share and item.name not in fixed][:_MOST_TICKS]
        if names != list(self.ticks):
            self._make_ticks(names)
        for name, tick in self.ticks.items():
            tick.setChecked(any(item.name == name for item in result.shared))
        values = ["{} = {} ± {} ({} to {})".format(item.name, *quoted(item)) for item in result.shared]
        test = result.sharing_test
        styled(self.test, "problem" if test and not test.justified else "muted")
        for widget, text in (
            (self.shared, "\n".join(values)),
            (self.test, test.text if test else "" if can_share else _CANNOT_SHARE),
        ):
            widget.setText(text)
            widget.setVisible(bool(text))

    def _make_ticks(self, names: list[str]) -> None:
        for tick in self.ticks.values():
            tick.hide()
            tick.deleteLater()
        self.ticks = {name: QCheckBox(name[:24].replace("&", "&&")) for name in names}
        across = max(min(_TICKS_ACROSS, 34 // max([3, *map(len, names)])), 1)
        for place, (name, tick) in enumerate(self.ticks.items()):
            tick.setToolTip(tip(f"Fit one value of {name} to all the groups."))
            tick.clicked.connect(self._share)
            self._tick_grid.addWidget(tick, *divmod(place, across))

    def _share(self) -> None:
        self.document.set(
            model=self._model, shared=tuple(name for name, tick in self.ticks.items() if tick.isChecked())
        )

    def _show_focus(self) -> None:
        result, name = self._result, self.document.focus
        line = next((line for line in self.browser.lines if line.summary.name == name), None)
        self.browser.mark(line)
        self.everything.setVisible(line is not None)
        if result is None:
            return
        chosen = result.predictor.fitted_members.get(name) if name is not None else None
        predictor, equation = chosen or result.fits[0][1].predictor, equation_of(result.settings.model)
        self.sliders.show_values(equation, predictor.coefficients or ())
        self.fixing.setVisible(equation is not None)
        if chosen:
            self.read_off.follow(chosen)
        else:
            self.read_off.hide()

    def _pick(self, line: FitLine) -> None:
        self.document.set_focus(None if line.summary.name == self.document.focus else line.summary.name)

    def _follow_selection(self) -> None:
        """Rows of one group bring that group forward."""
        answer = self.document.answer
        if answer and answer.rows and (place := (problem := answer.rows.problem).group) is not None:
            levels = np.unique(problem.inputs[answer.rows.find(self.document.selection), place])
            if len(levels) == 1:
                self.document.set_focus(problem.variables[place].levels[int(levels[0])])

    def _copy(self) -> None:
        if self._result is not None:
            QGuiApplication.clipboard().setText(self._result.sheet.text())


def _common_model(result: GroupedResult) -> Any:
    """The equation or the line that was asked for, or that every group chose; None if there is none."""
    if is_equation(result.settings.model):
        return result.settings.model
    from ransac_explorer.models.polynomial import LINEAR, Polynomial  # loads numba

    models = [fit.predictor.curve.model for _, fit in result.fits]
    if all(isinstance(model, Polynomial) and model.degree == 1 for model in models):
        return LINEAR.name
    equations = {model.equation for model in models}
    return equations.pop() if len(equations) == 1 else None


def _listed(result: GroupedResult, run: Run) -> tuple[GroupedResult, list[FitLine], Page]:
    lines = coloured_lines(result)
    return result, lines, parameter_page(lines, narrow=True)


def coloured_lines(result: GroupedResult) -> list[FitLine]:
    lines = group_lines(result.sheet, result.predictor.group_variable.name)
    return [replace(line, colour=group_colour(place)) for place, line in enumerate(lines)]
