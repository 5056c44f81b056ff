"""The Study view's sidebar: which study, over what, with which methods."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QGridLayout, QLineEdit, QPushButton, QWidget

from ransac_explorer.baselines.catalog import RIVALS, unsuited
from ransac_explorer.core.parameters import parameters_of
from ransac_explorer.datasets import OUTLIER_KINDS, Recipe
from ransac_explorer.gui.panels.controls import Control, Span
from ransac_explorer.gui.panels.widgets import Choice, card, column, holder, label, row, tip
from ransac_explorer.state.state import State
from ransac_explorer.study.base import Study
from ransac_explorer.study.catalog import RUNS, SEED, STUDIES, Options, make_study
from ransac_explorer.study.draws import Generated, OwnData, Population
from ransac_explorer.study.quantities import OUTLIER_SHARE, QUANTITIES
from ransac_explorer.study.sweep import Sweep, UserSweep

OWN = "sweep"
_HELP = {
    "point-wise": "The point-wise method, with the Fit view's settings.",
    "model-wise": "The model-wise method, with the Fit view's settings.",
    "automatic": "The default fit, which is given no setting.",
    "pransac": "The point-wise method, with the paper's settings.",
    "ransac": "The model-wise method, with the paper's settings.",
    **{name: rival.help for name, rival in RIVALS.items()},
}
_LONG_LABEL = 16


def recipe_of(state: State) -> Recipe | None:
    """The recipe, if the rows are generated and untouched; only then can fresh ones be drawn."""
    return state.source if isinstance(state.source, Recipe) and not state.edits else None


class PlanPanel(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.folder: Path | None = None
        self.boxes: dict[str, QCheckBox] = {}
        self._options: dict[str, Options] = {}  # by study, so that each keeps its own choices
        self._values: tuple[Any, ...] | None = None
        self._added: dict[str, Any] = {"outlier_share": 0.0, "outlier_kind": "uniform"}
        self._title = ""

        titles = {OWN: "The Fit view's data"} | {name: entry.title for name, entry in STUDIES.items()}
        self.study = Choice(titles, "Sweep your own data and settings, or repeat a published experiment.")
        self.summary = label(kind="muted", wrap=True)
        self.folder_button = QPushButton("Choose the data's folder…")
        self.varied = Choice(hint="What changes along the horizontal axis.", letters=16)
        self.values = QLineEdit()
        self.values.setAccessibleName("values")
        self.values.setToolTip(tip("The values to try, between commas; or a range, as in 5 to 20 by 3."))
        self.complaint = label(kind="problem", wrap=True)
        recipe = parameters_of(Recipe)
        share = replace(recipe["outlier_share"], label="outliers added", help="The share of rows to spoil.")
        kind = replace(
            recipe["outlier_kind"], words=tuple(OUTLIER_KINDS), help="Where the added outliers lie."
        )
        self.share = Control(share, partial(self._add, "outlier_share"), Span(0, 0.9, 0.05, percent=True))
        self.kind = Control(kind, partial(self._add, "outlier_kind"), captions=OUTLIER_KINDS)
        self.runs = Control(RUNS, partial(self._set, "runs"))
        self.seed = Control(SEED, partial(self._set, "seed"))
        varying = row(label("vary"), None, self.varied)
        self._sweep = holder(column(varying, self.values, self.complaint, self.share, self.kind, spacing=5))
        self._grid = QGridLayout()
        self._grid.setSpacing(5)
        self._methods = card(self._grid, title="Methods")
        parts = self.study, self.summary, self.folder_button, self._sweep, self.runs, self.seed
        self.setLayout(column(card(*parts, title="Study"), self._methods))
        self.complaint.hide()

        self.study.chosen.connect(self._choose_study)
        self.folder_button.clicked.connect(self._choose_folder)
        self.varied.chosen.connect(self._choose_quantity)
        self.values.editingFinished.connect(self._read_values)

    @property
    def options(self) -> Options:
        return self._options.get(self.study.value, Options())

    def maker(self, state: State) -> Callable[[], Study]:
        """What is asked for, given the Fit view's `state`, as a function for a worker thread."""
        name, generated = self.study.value, recipe_of(state) is not None
        varied, other_data = self.varied.value, state.source.title != self._title
        self._title = state.source.title
        offered = {
            key: quantity.label
            for key, quantity in QUANTITIES.items()
            if generated or not quantity.of_data or key == OUTLIER_SHARE
        }
        self.varied.offer(offered)
        # Values in one target's units would not suit another's.
        if self.varied.value != varied or (other_data and QUANTITIES[varied].scaled):
            self._values = None
        self._sweep.setVisible(name == OWN)
        self.share.setVisible(not generated and self.varied.value != OUTLIER_SHARE)
        self.kind.setVisible(not generated)
        self.share.show_value(self._added["outlier_share"])
        self.kind.show_value(self._added["outlier_kind"])
        self.folder_button.setVisible(name != OWN and STUDIES[name].needs_data)
        self.seed.show_value(self.options.seed)
        self.runs.show_value(self.options.runs)
        if name == OWN:
            mode = "Paper" if state.settings.paper_mode else "Automatic"
            self.summary.setText(f"{state.source.title}, with the Fit view's settings ({mode} mode).")
            return partial(_sweep, state, self.options, self.varied.value, self._values, dict(self._added))
        summary = STUDIES[name].summary
        self.summary.setText(f"{summary[0].upper()}{summary[1:]}.")
        return partial(make_study, name, replace(self.options, data=self.folder))

    def show_study(self, study: Study) -> None:
        """Show what the study chose for itself, and the methods that it offers."""
        self.runs.show_value(study.runs)
        if isinstance(study, Sweep) and not self.values.isModified():
            self.values.setText(study.quantity.text(study.values))
            self.values.setCursorPosition(0)
        if list(study.offered) != list(self.boxes):
            self._offer({name: method.label for name, method in study.offered.items()})
        for name, box in self.boxes.items():
            reason = unsuited(name, study.n_inputs)
            box.setChecked(any(method.name == name for method in study.methods))
            box.setEnabled(not reason)
            box.setToolTip(tip(reason or _HELP.get(name, "")))

    def _offer(self, labels: dict[str, str]) -> None:
        for box in self.boxes.values():
            box.hide()
            box.deleteLater()
        self.boxes = {name: QCheckBox(text) for name, text in labels.items()}
        place = 0
        for box in self.boxes.values():
            width = 1 + (len(box.text()) > _LONG_LABEL)
            place += place % width
            self._grid.addWidget(box, place // 2, place % 2, 1, width, Qt.AlignmentFlag.AlignLeft)
            place += width
            box.clicked.connect(self._choose_methods)
        self._methods.setVisible(bool(labels))

    def _set(self, name: str, value: Any) -> None:
        self._options[self.study.value] = replace(self.options, **{name: value})
        self.changed.emit()

    def _add(self, name: str, value: Any) -> None:
        self._added[name] = value
        self.changed.emit()

    def _choose_study(self) -> None:
        self._offer({})
        self.changed.emit()

    def _choose_methods(self) -> None:
        self._set("methods", tuple(name for name, box in self.boxes.items() if box.isChecked()))

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder with the study's data"):
            self.folder = Path(folder)
            self.changed.emit()

    def _choose_quantity(self) -> None:
        self.values.clear()
        self._take_values(None)

    def _read_values(self) -> None:
        if not self.values.isModified():
            return
        text = self.values.text().strip()
        try:
            self._take_values(QUANTITIES[self.varied.value].parse(text) if text else None)
        except ValueError as error:
            self.complaint.setText(str(error))
            self.complaint.show()

    def _take_values(self, values: tuple[Any, ...] | None) -> None:
        self._values = values
        self.values.setModified(False)
        self.complaint.hide()
        self.changed.emit()


def _sweep(state: State, options: Options, varied: str, values: Any, added: dict[str, Any]) -> Study:
    recipe = recipe_of(state)
    source: Population = OwnData(state.rows().problem, **added) if recipe is None else Generated(recipe)
    if options.methods:  # a rival that was ticked for other data may not suit these
        suited = (name for name in options.methods if not unsuited(name, source.n_inputs))
        options = replace(options, methods=tuple(suited) or None)
    return UserSweep(state.source.title, source, replace(state.settings, shared=()), options, varied, values)
