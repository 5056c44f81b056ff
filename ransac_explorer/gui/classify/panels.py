"""The Classify view's own cards: the method, flips on the user's data, and the suspect labels."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from ransac_explorer.classify.settings import METHODS, TUNING, ClassifierSettings, settings_of
from ransac_explorer.datasets.classes import ClassRecipe, flip_labels
from ransac_explorer.gui.classify.tools import relabelled
from ransac_explorer.gui.document import Document
from ransac_explorer.gui.panels.controls import Form, Span
from ransac_explorer.gui.panels.widgets import Fold, column, label, row, styled, tip
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import Rows, TableSource

FLIP_SPANS = {"flipped_share": Span(0, 0.6, percent=True)}
_SPANS = {
    "ridge": Span(0.01, 10_000, log=True),
    "learning_rate": Span(0.0001, 1, log=True),
    "epochs": Span(1, 60, step=1),
    "kernel_width": Span(0.05, 20, log=True),
    "radius": Span(0, 2, step=0.02),
    "n_trials": Span(0, 50, step=1),
}
_IN_SIGHT = ("method", "rule", "weight_function", "ridge", "learning_rate", "kernel_width")
_LOWER_CASE = ("bisquare", "logistic", "constant")  # the rest are people's names
_CAPTIONS = {
    "method": METHODS,
    "weight_function": {name: name if name in _LOWER_CASE else name.capitalize() for name in TUNING},
    "kernel": {"gaussian": "Gaussian"},
}


class MethodPanel(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        styled(self, "card")
        self.document = document
        self.form = Form(ClassifierSettings, document.set, self, document, _SPANS, _CAPTIONS)
        controls = self.form.controls
        self.more = Fold("More", *(control for name, control in controls.items() if name not in _IN_SIGHT))
        in_sight = (controls[name] for name in _IN_SIGHT)
        self.setLayout(column(label("Method", "heading"), *in_sight, self.more, spacing=4, margin=9))
        document.changed.connect(self.refresh)
        document.answered.connect(self.refresh)
        self.refresh()

    @property
    def parts(self) -> dict[str, QWidget]:
        controls = {f"method.{name}": control for name, control in self.form.controls.items()}
        return {"method": self, "method.more": self.more, **controls}

    def unused_parts(self) -> set[str]:
        """The controls of other methods."""
        used = ("method", *settings_of(self.document.state.settings.method))
        return {f"method.{name}" for name in self.form.controls if name not in used}

    def refresh(self) -> None:
        settings, answer = self.document.state.settings, self.document.answer
        chosen = answer.result.chosen if answer and answer.result else {}
        self.form.show(settings, chosen, {name: settings.why_unused(name) for name in self.form.controls})


class FlipPanel(QFrame):
    """Flips a share of a table's labels. Flips are hand edits, to be undone, saved and exported."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        styled(self, "card")
        self.document = document
        self._made: WeakKeyDictionary[Edits, tuple[Edits, ClassRecipe]] = WeakKeyDictionary()
        self._kind = ClassRecipe.flip_kind
        self.form = Form(
            ClassRecipe, self._set, self, document, FLIP_SPANS, omit=_all_but("flipped_share", "flip_kind")
        )
        self.setLayout(
            column(label("Try wrong labels", "heading"), *self.form.controls.values(), spacing=4, margin=9)
        )
        document.changed.connect(self.refresh)

    def refresh(self) -> None:
        self.form.show(self._origin()[1])

    def _origin(self) -> tuple[Edits, ClassRecipe]:
        """The edits before any flips, and the flips made since. Any other edit makes them permanent."""
        edits = self.document.state.edits
        return self._made.get(edits) or (edits, ClassRecipe(flip_kind=self._kind))

    def _set(self, **values: float | str) -> None:
        answer, source = self.document.answer, self.document.state.source
        if (
            not isinstance(source, TableSource)
            or not answer
            or not answer.rows
            or answer.state.source is not source
        ):
            return
        before, flips = self._origin()
        flips = replace(flips, **values)  # type: ignore[arg-type]
        self._kind, edits = flips.flip_kind, before
        if flips.flipped_share:
            rows = Rows.of(self.document.rows().sample, before)
            labels = flip_labels(rows.problem.target.astype(np.intp), flips.flipped_share, flips.flip_kind)
            changed = np.flatnonzero(labels != rows.problem.target)
            edits = replace(relabelled(before, rows, changed, labels[changed]))
            self._made[edits] = before, flips
        self.document.edit(edits)
        self.refresh()


def _all_but(*names: str) -> tuple[str, ...]:
    return tuple(name for name in ClassRecipe.__dataclass_fields__ if name not in names)


class SuspectPanel(QFrame):
    listing_requested = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        styled(self, "card")
        self.document = document
        self.summary = label(wrap=True)
        self.lister, self.corrector = QPushButton("List them"), QPushButton("Correct them")
        self.lister.setToolTip(tip("Show the suspect rows in the table, the surest first."))
        self.corrector.setToolTip(tip("Give each suspect row, or each selected one, its suggested class."))
        buttons = row(self.lister, self.corrector)
        self.setLayout(column(label("Suspect labels", "heading"), self.summary, buttons, spacing=5, margin=9))
        self.lister.clicked.connect(self.listing_requested)
        self.corrector.clicked.connect(self._correct)
        document.answered.connect(self.refresh)
        document.selection_changed.connect(self.refresh)

    def refresh(self) -> None:
        answer = self.document.answer
        if answer is None or answer.preview:
            return
        count = 0 if answer.result is None else np.count_nonzero(answer.result.suspect)
        self.lister.setEnabled(bool(count))
        self.corrector.setEnabled(bool(count))
        self.corrector.setText(
            "Correct selected" if count and len(self.document.selection) else "Correct them"
        )
        if answer.result is None or answer.rows is None:
            self.summary.setText("Nothing is judged yet.")
            return
        text = f"{count:,} of {answer.rows.problem.n_rows:,} {'looks' if count == 1 else 'look'} wrong."
        if (wrong := _truly_wrong(answer.rows)) is not None:
            caught, total = np.count_nonzero(wrong & answer.result.suspect), np.count_nonzero(wrong)
            found = f", of which {caught:,} are found" if total else ""
            text += f"\nTruly wrong: {total:,}{found}."
        self.summary.setText(text)

    def _correct(self) -> None:
        result, answer = self.document.result, self.document.answer
        if result is None or answer is None or answer.rows is None:
            return
        chosen = result.suspect
        if len(self.document.selection):
            chosen = chosen & np.isin(answer.rows.ids, self.document.selection)
        indices = np.flatnonzero(chosen & (result.suggested != result.problem.target))
        self.document.edit(relabelled(answer.state.edits, answer.rows, indices, result.suggested[indices]))


def _truly_wrong(rows: Rows) -> np.ndarray | None:
    """For an example, whose truth is known. A point drawn by hand counts as right."""
    truth = getattr(rows.sample, "true_labels", None)
    if truth is None or not len(truth):
        return None
    return (rows.problem.target != truth[rows.origin]) & (rows.origin >= 0)
