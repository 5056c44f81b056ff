"""The consensus settings, with what each came to."""

import html
from dataclasses import fields, replace
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from ransac_explorer.core.parameters import AUTO, parameters_of
from ransac_explorer.core.problem import Variable
from ransac_explorer.core.settings import (
    CURVE_ONLY,
    MODEL_WISE,
    MODEL_WISE_ONLY,
    PAPER_SETTINGS,
    POINT_WISE,
    POINT_WISE_ONLY,
    Settings,
)
from ransac_explorer.groups.result import GroupedResult
from ransac_explorer.gui.fit import formulas
from ransac_explorer.gui.fit.diagnostics import most_votes
from ransac_explorer.gui.fit.document import FitDocument, single
from ransac_explorer.gui.fit.structure_picker import StructurePicker
from ransac_explorer.gui.panels.controls import Form, Span
from ransac_explorer.gui.panels.widgets import (
    Button,
    Fold,
    OneLine,
    Switch,
    column,
    holder,
    label,
    row,
    styled,
    tip,
)
from ransac_explorer.gui.plots.axes import show_number
from ransac_explorer.result import Result
from ransac_explorer.state.state import State

PAPER, AUTOMATIC, BOTH = "paper", "automatic", "both"
MAIN = ("outlier_fraction", "subset_size", "noise", "min_support", "n_trials")
_SPANS = {
    "outlier_fraction": Span(0, 0.9, percent=True),
    "subset_size": Span(1, 30, 1),
    "noise": Span(0.005, 2, log=True),
    "min_support": Span(0, 169, 1),
    "n_trials": Span(1, 30_000, 1, log=True),
}
_MODES = {
    PAPER: ("Paper", "The published algorithms, exactly. They need σ, ε and s from you."),
    AUTOMATIC: ("Automatic", "Chooses the model, the noise and the rest from the data."),
}
_METHODS = {
    POINT_WISE: (POINT_WISE, "PRANSAC: start from the rows that many trials agree with."),
    MODEL_WISE: (MODEL_WISE, "RANSAC: start from the trial that most rows agree with."),
    BOTH: (BOTH, "Both, side by side, on the same trials."),
}
_GROUPS = "A value that you give holds in every group. Each chooses the rest itself."
_MOST_TERMS = 60


def unavailable(state: State, result: Result | None) -> dict[str, str]:
    """Each setting that has no effect now, and why."""
    settings, reasons = state.settings, {}
    if not state.both:
        point_wise = settings.method == POINT_WISE
        names, user = (MODEL_WISE_ONLY, MODEL_WISE) if point_wise else (POINT_WISE_ONLY, POINT_WISE)
        reasons = dict.fromkeys(names, f"Only the {user} method uses this.")
    if settings.paper_mode:
        reasons |= dict.fromkeys(
            ("noise_model", "false_discovery_rate", "pretest"), "Only Automatic mode uses this."
        )
    for name, parameter in parameters_of(Settings).items():
        if parameter.family and settings.model not in (AUTO, parameter.family):
            reasons[name] = f"Only a {parameter.family} has this."
    if settings.shape:
        reasons |= dict.fromkeys(CURVE_ONLY, "Only a curve has this, and no shape.")
    if result is not None and not settings.shape:
        if result.plan.min_distance is None:
            reasons["min_distance"] = "Only for several inputs."
        else:
            reasons["n_buckets"] = "Only for one input."
    if result is not None and not result.plan.early_stop:
        reasons.setdefault("stop_share", "Only with an early stop.")
    return reasons


class DerivedValues(QWidget):
    """t, β, N and N′, each with its formula as a tooltip, and remarks on the values above them."""

    def __init__(self) -> None:
        super().__init__()
        self.values = {symbol: OneLine(kind="muted") for symbol in ("t", "β", "N", "N′")}
        self.remarks = [OneLine(kind="muted") for _ in range(2)]
        self._bounds, self._groups = OneLine(kind="muted"), label(_GROUPS, "muted", wrap=True)
        t, beta, model_wise, point_wise = self.values.values()
        first, second = row(t, beta, spacing=0), row(self._bounds, model_wise, point_wise, spacing=0)
        for line, shares in ((first, (69, 31)), (second, (39, 30, 31))):
            for place, share in enumerate(shares):
                line.setStretch(place, share)
        self._numbers = holder(column(first, second, *self.remarks, spacing=0))
        self.setLayout(column(self._numbers, self._groups, spacing=0))

    def show_result(self, result: Result | None, point_wise: bool) -> None:
        found: dict[QWidget, formulas.Worded] = {}
        if result is not None:
            worded = [
                formulas.threshold(result),
                formulas.support_share(result),
                formulas.model_wise_trials(result),
            ]
            if point_wise:
                worded.append(formulas.point_wise_trials(result))
            found = dict(zip(self.values.values(), worded, strict=False))
            found |= zip(self.remarks, formulas.remarks(result), strict=False)
            found[self._bounds] = formulas.Worded("paper's bounds:", "The trials that the paper asks for.")
        for line in (*self.values.values(), self._bounds, *self.remarks):
            words = found.get(line, formulas.Worded("", ""))
            line.setText(words.text)
            line.setToolTip(words.tooltip)

    def make_room(self, grouped: bool) -> None:
        self._numbers.setVisible(not grouped)
        self._groups.setVisible(grouped)
        for line in self.remarks:
            line.setVisible(bool(line.text()))


class MethodPanel(QFrame):
    def __init__(self, document: FitDocument) -> None:
        super().__init__()
        styled(self, "card")
        self.document = document
        self.beside_model = False  # whether the Model panel, which has the structures too, is in sight
        self._settings_by_mode: dict[str, Settings] = {}
        self._modes_set_for: Any = None
        self._scaled_for: Any = None
        self.mode, self.method = Switch(_MODES), Switch(_METHODS)
        self.preset = Button(
            "paper's values", hint="The paper's own settings for one input, σ = 0.05.", kind="link"
        )
        captions = {"model": {"svm": "SVM"}}
        self.form = Form(
            Settings,
            document.set,
            self,
            document,
            _SPANS,
            captions,
            omit=("method", "refinement", "shared", "shape", "n_structures"),
        )
        self.structures = StructurePicker(document)
        # Lessons show and hide these parts, so switching between the two is done on their holders.
        self._for_curves, self._for_structures = holder(row(self.preset)), holder(row(self.structures))
        controls = self.form.controls
        self.derived = DerivedValues()
        self.more = Fold(
            "More",
            holder(row(label("structures"), StructurePicker(document))),
            *(control for name, control in controls.items() if name not in MAIN),
        )
        heading = row(label("Method", "heading"), None, self._for_curves, self._for_structures)
        heading.setStretch(3, 12)
        sliders = column(*(controls[name] for name in MAIN), spacing=7)
        sliders.setContentsMargins(0, 5, 0, 2)
        self.setLayout(
            column(heading, self.mode, self.method, sliders, self.derived, self.more, spacing=4, margin=9)
        )
        self.mode.chosen.connect(self._set_mode)
        self.method.chosen.connect(self._set_method)
        self.preset.clicked.connect(self._use_preset)
        for signal in (document.reconfigured, document.refitted, document.gesture_ended):
            signal.connect(self.refresh)
        self.refresh()

    @property
    def parts(self) -> dict[str, QWidget]:
        own = {"settings": self, "mode": self.mode, "method": self.method, "preset": self.preset}
        own["structures"] = self.structures
        return {**own, "derived": self.derived, "more": self.more, **self.form.controls}

    def refresh(self) -> None:
        state, answer = self.document.state, self.document.answer
        result = single(answer and answer.result)
        self.mode.show_value(PAPER if state.settings.paper_mode else AUTOMATIC)
        self.method.show_value(BOTH if state.both else state.settings.method)
        has_structures = bool(state.settings.shape) or state.settings.n_structures != 1
        self._for_structures.setVisible(has_structures and not self.beside_model)
        self._for_curves.setVisible(not has_structures)
        chosen = {}
        if result is not None:
            chosen = {item.name: getattr(result.plan, item.name) for item in fields(result.plan)}
            if not self.document.in_gesture:
                self._scale_sliders(result)
        grouped = answer.result if answer and isinstance(answer.result, GroupedResult) else None
        self.derived.show_result(result, state.both or state.settings.method == POINT_WISE)
        if not self.document.in_gesture:  # a line that came or went could move the slider in hand
            self.derived.make_room(grouped is not None)
            if grouped is not None:
                self._scale_noise(grouped.noise, grouped.problem.target_variable)
        self._explain_sliders(result)
        self.form.show(state.settings, chosen, unavailable(state, result))

    def _explain_sliders(self, result: Result | None) -> None:
        """σ and N′ also show the formula that they enter."""
        point_wise = self.document.state.settings.method == POINT_WISE
        bound = formulas.point_wise_trials if point_wise else formulas.model_wise_trials
        for name, formula in (("noise", formulas.threshold), ("n_trials", bound)):
            control = self.form.controls[name]
            control.setToolTip(tip(control.parameter.help) + (formula(result).tooltip if result else ""))

    def _scale_sliders(self, result: Result) -> None:
        """Each slider covers the values that make sense for these data."""
        problem, plan, controls = result.problem, result.plan, self.form.controls
        most_rows = min(problem.n_rows, max(30, 4 * problem.n_inputs, plan.subset_size))
        controls["subset_size"].span = Span(1, max(most_rows, 2), 1)
        controls["min_support"].span = Span(0, most_votes(result), 1)
        self._scale_noise(plan.noise, problem.target_variable)

    def _scale_noise(self, noise: float, target: Variable) -> None:
        control, data = self.form.controls["noise"], (self.document.opened, target)
        if (
            control.span is None
            or self._scaled_for != data
            or not control.span.low <= noise <= control.span.high
        ):
            middle = 10.0 ** round(float(np.clip(np.log10(noise), -250, 250)))
            control.span, self._scaled_for = Span(middle / 20, middle * 20, log=True), data

    def _set_mode(self, mode: str) -> None:
        """Each mode takes up where it was left on these data, and otherwise starts with nothing set."""
        settings = self.document.state.settings
        current = PAPER if settings.paper_mode else AUTOMATIC
        if mode == current:
            return
        answer = self.document.answer
        data = self.document.opened, answer and answer.rows and answer.rows.problem.target_variable
        if self._modes_set_for != data:  # a σ that was set for another target would mean nothing
            self._modes_set_for, self._settings_by_mode = data, {}
        self._settings_by_mode[current] = settings
        resumed = self._settings_by_mode.get(
            mode, Settings(refinement="threshold" if mode == PAPER else "mixture")
        )
        kept = {name: getattr(settings, name) for name in ("method", "random_state", "shape", "n_structures")}
        self.document.change(settings=replace(resumed, **kept))

    def _set_method(self, method: str) -> None:
        state = self.document.state
        if method != (BOTH if state.both else state.settings.method):
            settings = replace(state.settings, method=POINT_WISE if method == BOTH else method)
            self.document.change(settings=settings, both=method == BOTH)

    def _use_preset(self) -> None:
        self.document.change(settings=replace(PAPER_SETTINGS, method=self.document.state.settings.method))


class CoefficientsPanel(QFrame):
    """Shown while the model is a line or a polynomial."""

    def __init__(self, document: FitDocument) -> None:
        super().__init__()
        styled(self, "card")
        self.document, self.wanted = document, True
        self.terms = label(wrap=True)
        self.terms.setTextFormat(Qt.TextFormat.RichText)
        self.terms.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        heading = row(label("Coefficients", "heading"), None, label("± standard error", "muted"))
        self.setLayout(column(heading, self.terms, spacing=4, margin=9))
        document.answered.connect(self.refresh)
        document.gesture_ended.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        answer = self.document.answer
        result = single(answer and answer.result)
        terms = result.predictor.coefficients if result and len(result.structures) == 1 else None
        lines = [
            f"<tr><td>{html.escape(term.name[:60])}</td><td align='right'><nobr>{show_number(term.value, 5)}"
            f"</nobr></td><td><nobr>&nbsp;± {show_number(term.standard_error, 2)}</nobr></td></tr>"
            for term in (terms or ())[:_MOST_TERMS]
        ]
        if terms and len(terms) > _MOST_TERMS:
            lines.append(f"<tr><td colspan='3'>and {len(terms) - _MOST_TERMS:,} more</td></tr>")
        self.terms.setText(f"<table width='100%'>{''.join(lines)}</table>")
        if not self.document.in_gesture:  # a scroll bar that came or went would move the slider in hand
            self.setVisible(bool(terms) and self.wanted)
