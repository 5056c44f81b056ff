"""A lesson's words, at the top of the sidebar."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from ransac_explorer.gui.keys import with_local_keys
from ransac_explorer.gui.panels.widgets import Button, OneLine, column, label, row, styled
from ransac_explorer.gui.theme import themes
from ransac_explorer.lessons import lesson_files
from ransac_explorer.lessons.lesson import Lesson

_LEAST_TEXT_PIXELS = 13  # paragraphs want larger type than captions


class LessonCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        styled(self, "card")
        self.place = OneLine(kind="muted")
        self.title, self.text, self.task = (
            label(kind="heading", wrap=True),
            label(wrap=True),
            label(wrap=True),
        )
        self.previous = Button(picture="back", hint="The lesson before (Ctrl+Page Up)")
        self.next = Button(picture="on", hint="The next lesson (Ctrl+Page Down)")
        self.reset = Button("Reset", hint="Put the lesson back as it began (R)", kind="link")
        self.leave = Button(picture="close", hint="Leave the lesson, and show every control")
        self._task_box = styled(QFrame(), "note")
        self._task_box.setLayout(column(self.task, margin=7))
        heading = row(self.place, self.reset, self.previous, self.next, self.leave, spacing=0)
        self.setLayout(column(heading, self.title, self.text, self._task_box, spacing=5, margin=9))
        for words in (self.text, self.task):
            words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            words.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        themes.changed.connect(self._restyle)
        self._restyle()

    def write(self, lesson: Lesson) -> None:
        names = list(lesson_files())
        number = names.index(lesson.name) + 1 if lesson.name else 0
        self.place.setText(f"Lesson {number} of {len(names)}" if number else "Lesson")
        self.title.setText(lesson.title)
        self.text.setText(lesson.text)
        self.task.setText(f"Try it: {with_local_keys(lesson.task)}")
        self.text.setVisible(bool(lesson.text))
        self._task_box.setVisible(bool(lesson.task))
        for button, applies in ((self.previous, number > 1), (self.next, number < len(names))):
            button.setVisible(number > 0)
            button.setEnabled(applies)

    def _restyle(self) -> None:
        text = max(themes.current.font().pixelSize(), _LEAST_TEXT_PIXELS)
        for words, pixels in ((self.title, text + 2), (self.text, text), (self.task, text)):
            words.setStyleSheet(f"font-size: {pixels}px")
