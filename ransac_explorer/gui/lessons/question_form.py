"""The part of the lesson editor in which a teacher writes questions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from ransac_explorer.gui.panels.widgets import Button, Choice, column, holder, label, row
from ransac_explorer.lessons.measures import MEASURES
from ransac_explorer.lessons.questions import ChoiceQuestion, Goal, NumberQuestion, Question, number_in

# Each field's caption and placeholder.
_FIELDS = {
    "ask": ("Question", ""),
    "options": ("Choices", "One on each line. Begin the right one with *"),
    "answer": ("Answer", "a number"),
    "within": ("Margin", "how far off a right answer may be"),
    "unit": ("Unit", "optional"),
    "measure": ("Measure", ""),
    "least": ("At least", "a number, or a share such as 95%"),
    "most": ("At most", "a number, or a share such as 95%"),
    "why": ("Explanation", "Shown with the answer"),
}
_KINDS: dict[type, tuple[str, tuple[str, ...]]] = {
    ChoiceQuestion: ("choice", ("options",)),
    NumberQuestion: ("number", ("answer", "within", "unit")),
    Goal: ("goal", ("measure", "least", "most")),
}


@dataclass
class _Draft:
    """A question as it is typed. `kept` has what the form cannot edit."""

    kind: type
    typed: dict[str, str] = field(default_factory=lambda: dict.fromkeys(_FIELDS, ""))
    kept: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, question: Question) -> "_Draft":
        values = {name: getattr(question, name, None) for name in _FIELDS}
        if isinstance(question, ChoiceQuestion):
            lines = (f"* {option}" if option == question.answer else option for option in question.options)
            values["options"] = "\n".join(lines)
        typed = {
            name: f"{value:.12g}" if isinstance(value, int | float) else value or ""
            for name, value in values.items()
        }
        return cls(type(question), typed, {"setup": question.setup, "solution": question.solution})

    def question(self) -> Question:
        typed = {name: text.strip() for name, text in self.typed.items()}
        common = {"ask": typed["ask"], "why": typed["why"], **self.kept}
        if self.kind is Goal:
            least, most = (number_in(typed[name]) if typed[name] else None for name in ("least", "most"))
            return Goal(measure=typed["measure"], least=least, most=most, **common)
        if self.kind is NumberQuestion:
            answer, within = number_in(typed["answer"]), number_in(typed["within"] or "0")
            return NumberQuestion(answer=answer, within=within, unit=typed["unit"], **common)
        lines = [line.strip() for line in typed["options"].splitlines() if line.strip()]
        options = tuple(line.removeprefix("*").strip() for line in lines)
        right = [option for option, line in zip(options, lines, strict=True) if line.startswith("*")]
        if len(right) != 1:
            raise ValueError("Begin the right choice, and no other, with *.")
        return ChoiceQuestion(options=options, answer=right[0], **common)


class QuestionForm(QWidget):
    """`measures` are those that a goal can use on these data."""

    changed = Signal()

    def __init__(self, questions: Sequence[Question], measures: Sequence[str]) -> None:
        super().__init__()
        self._drafts = list(map(_Draft.of, questions))
        self.which = Choice(hint="The question to edit", letters=10)
        self.remove = Button("remove", kind="link")
        self.adders = {name: Button(f"add a {name}", kind="link") for name, _ in _KINDS.values()}
        self.fields: dict[str, Any] = {}
        self._form = QFormLayout()
        self._form.setContentsMargins(0, 0, 0, 0)
        for name, (caption, placeholder) in _FIELDS.items():
            if name == "measure":
                used = [question.measure for question in questions if isinstance(question, Goal)]
                box: Any = Choice({key: MEASURES[key].caption for key in (*measures, *used)}, caption)
                box.chosen.connect(self._keep)
            elif name == "options":
                box = QPlainTextEdit(placeholderText=placeholder, tabChangesFocus=True)
                box.textChanged.connect(self._keep)
            else:
                box = QLineEdit(placeholderText=placeholder)
                box.textEdited.connect(self._keep)
            self.fields[name] = box
            self._form.addRow(label(caption), box)
        self._body, self._filling = holder(self._form), False
        self.setLayout(column(row(self.which, self.remove, None, *self.adders.values()), self._body, None))
        for kind, (name, _) in _KINDS.items():
            self.adders[name].clicked.connect(lambda _=False, kind=kind: self._add(kind))
        self.adders["goal"].setEnabled(bool(measures))
        self.remove.clicked.connect(self._remove)
        self.which.chosen.connect(self._show)
        self._show(0)

    def questions(self) -> tuple[Question, ...]:
        """Raises `ValueError`, naming the first that is not complete."""
        done = []
        for number, draft in enumerate(self._drafts, 1):
            try:
                done.append(draft.question())
            except ValueError as error:
                raise ValueError(f"Question {number}: {error}") from error
        return tuple(done)

    def _add(self, kind: type) -> None:
        self._drafts.append(_Draft(kind))
        self._show(len(self._drafts) - 1)
        self.fields["ask"].setFocus()
        self._keep()

    def _remove(self) -> None:
        del self._drafts[self.which.value]
        self._show(max(self.which.value - 1, 0))
        self.changed.emit()

    def _show(self, place: int) -> None:
        self.which.offer({at: f"{at + 1}: a {_KINDS[one.kind][0]}" for at, one in enumerate(self._drafts)})
        self.which.show_value(place)
        for widget in (self.which, self.remove, self._body):
            widget.setVisible(bool(self._drafts))
        if self._drafts:
            draft, self._filling = self._drafts[place], True
            for name, box in self.fields.items():
                write = {"measure": "show_value", "options": "setPlainText"}.get(name, "setText")
                getattr(box, write)(draft.typed[name])
                self._form.setRowVisible(box, name in ("ask", "why", *_KINDS[draft.kind][1]))
            self._filling = False

    def _keep(self) -> None:
        if not self._filling:
            boxes = dict(self.fields)
            typed = {
                "measure": boxes.pop("measure").value or "",
                "options": boxes.pop("options").toPlainText(),
            }
            self._drafts[self.which.value].typed = typed | {name: box.text() for name, box in boxes.items()}
            self.changed.emit()
