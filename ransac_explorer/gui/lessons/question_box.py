"""A lesson's question, and the checking of its answer."""

from functools import partial
from string import ascii_uppercase

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QPushButton, QWidget

from ransac_explorer.gui.panels.widgets import Button, column, holder, label, row, styled
from ransac_explorer.lessons.measures import MEASURES
from ransac_explorer.lessons.questions import MOST_OPTIONS, ChoiceQuestion, Goal, NumberQuestion, Question


class Option(QFrame):
    """A button whose words wrap."""

    def __init__(self, letter: str) -> None:
        super().__init__()
        self.button, self.words = Button(letter, kind="link"), label(kind="prose", wrap=True)
        layout = row(self.button, self.words, margin=3)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.button.click()


class QuestionBox(QWidget):
    solved = Signal()  # a choice or a number
    met = Signal(bool)  # a goal

    def __init__(self) -> None:
        super().__init__()
        self.question: Question | None = None
        self._answered = False
        self.ask, self.verdict = label(kind="prose", wrap=True), label(kind="prose", wrap=True)
        self.options = [Option(letter) for letter in ascii_uppercase[:MOST_OPTIONS]]
        self.reply, self.unit, self.check = QLineEdit(), label(), QPushButton("Check")
        self.reply.setPlaceholderText("your answer")
        self.reply.setAccessibleName("Your answer")
        self._number = holder(row(self.reply, self.unit, self.check))
        self.reading = label(kind="reading", wrap=True)
        self._verdict_box = QFrame()
        self._verdict_box.setLayout(column(self.verdict, margin=7))
        self.setLayout(
            column(self.ask, *self.options, self._number, self.reading, self._verdict_box, spacing=5)
        )
        for place, option in enumerate(self.options):
            option.button.clicked.connect(partial(self._choose, place))
        self.reply.returnPressed.connect(self._check_number)
        self.check.clicked.connect(self._check_number)

    def pose(self, question: Question, answered: bool) -> None:
        if question is not self.question or not answered:
            self.reply.clear()
            self.reading.clear()
        self.question, self._answered = question, answered
        self.ask.setText(question.ask)
        choices = question.options if isinstance(question, ChoiceQuestion) else ()
        for option in self.options[len(choices) :]:
            option.hide()
        for option, words in zip(self.options, choices, strict=False):
            option.words.setText(words)
            is_answer = answered and words == question.answer_text
            styled(option, "right" if is_answer else "option").setVisible(is_answer or not answered)
        self._number.setVisible(isinstance(question, NumberQuestion) and not answered)
        self.unit.setText(question.unit if isinstance(question, NumberQuestion) else "")
        self.reading.setVisible(isinstance(question, Goal))
        lead = f"Answer: {question.answer_text}" if isinstance(question, NumberQuestion) else ""
        self._say(f"{lead}\n{question.why}" if answered else "", "note")

    def measure(self, value: float | None) -> None:
        """Show a goal's measure for the current fit, and whether it meets the goal."""
        if isinstance(goal := self.question, Goal):
            met = goal.is_met(value)
            tick = "\N{NO-BREAK SPACE}✓" if met else ""
            self.reading.setText(MEASURES[goal.measure].written(value) + tick)
            if not self._answered:
                self._say(f"Done. {goal.why}" if met else "", "right")
                self.met.emit(met)

    def _choose(self, place: int) -> None:
        if isinstance(question := self.question, ChoiceQuestion) and not self._answered:
            if question.options[place] == question.answer:
                self._congratulate("")
            else:
                styled(self.options[place], "error")
                self._say(f"Not {ascii_uppercase[place]}. Try again.", "error")

    def _check_number(self) -> None:
        if isinstance(question := self.question, NumberQuestion):
            try:
                miss = question.miss(self.reply.text())
            except ValueError as error:
                self._say(str(error), "error")
                return
            if miss:
                self._say(f"Too {'high' if miss > 0 else 'low'}. Try again.", "error")
            else:
                self._congratulate(f": {question.answer_text}")

    def _congratulate(self, answer: str) -> None:
        assert self.question is not None
        self.solved.emit()
        self._say(f"✓ Right{answer}\n{self.question.why}", "right")

    def _say(self, text: str, kind: str) -> None:
        self.verdict.setText(text.strip())
        styled(self._verdict_box, kind).setVisible(bool(text.strip()))
