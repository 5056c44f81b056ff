"""A lesson's words, at the top of the sidebar."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame

from ransac_explorer.gui.keys import with_local_keys
from ransac_explorer.gui.lessons.question_box import QuestionBox
from ransac_explorer.gui.panels.widgets import Button, OneLine, column, label, row, styled
from ransac_explorer.lessons.lecture import Lecture
from ransac_explorer.lessons.lesson import Lesson


class LessonCard(QFrame):
    """Shows one page. `page_wanted` gives the page to turn to; one past the last means the next lesson."""

    page_wanted = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        styled(self, "card")
        self.place = OneLine(kind="muted")
        self.title = label(kind="title", wrap=True)
        self.text, self.task = label(kind="prose", wrap=True), label(kind="prose", wrap=True)
        self.question = QuestionBox()
        self.previous = Button(picture="back", hint="The lesson before (Ctrl+Page Up)")
        self.next = Button(picture="on", hint="The next lesson (Ctrl+Page Down)")
        self.reset = Button("Reset", hint="Put the lesson back as it began (R)", kind="link")
        self.leave = Button(picture="close", hint="Leave the lesson, and show every control")
        self.back, self.demonstrate, self.onward = (Button(kind="link") for _ in range(3))
        self._targets: dict[Button, int] = {}
        self._task_box = styled(QFrame(), "note")
        self._task_box.setLayout(column(self.task, margin=7))
        heading = row(self.place, self.reset, self.previous, self.next, self.leave, spacing=0)
        footer = row(self.back, self.demonstrate, None, self.onward, spacing=4)
        parts = self.title, self.text, self._task_box, self.question
        self.setLayout(column(heading, *parts, footer, spacing=5, margin=9))
        for words in (self.text, self.task):
            words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            words.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.question.met.connect(self._offer_pages)
        for link in (self.back, self.demonstrate, self.onward):
            link.clicked.connect(lambda _=False, link=link: self.page_wanted.emit(self._targets[link]))

    def write(self, lesson: Lesson, number: int, lecture: Lecture | None) -> None:
        """`number` is that of the page."""
        script, page = lesson.script, lesson.pages[number]
        place, count = (lecture.lessons.index(lesson) + 1, len(lecture.lessons)) if lecture else (0, 0)
        self.place.setText(f"Lesson {place} of {count}" if place else "Lesson")
        for button, applies in ((self.previous, place > 1), (self.next, place < count)):
            button.setVisible(place > 0)
            button.setEnabled(applies)
        self.title.setText(script.title)
        self.text.setText(script.text)
        self.text.setVisible(bool(script.text) and page.question is None)
        task = page.change.caption if number and page.change else script.task and f"Try it: {script.task}"
        self.task.setText(with_local_keys(task))
        self._task_box.setVisible(bool(task) and page.question is None)
        self.question.setVisible(page.question is not None)
        if page.question is not None:
            self.question.pose(page.question, page.answered)
        self._written = lesson, number, place < count
        self._offer_pages()

    def _offer_pages(self, goal_is_met: bool = False) -> None:
        """Caption the links at the foot. Once a goal is met, its answer page is skipped."""
        lesson, number, has_next = self._written
        shown, page = len(lesson.script.demonstration), lesson.pages[number]
        onward = max(number, shown) + 1 + goal_is_met
        if onward == len(lesson.pages):
            caption = "Next lesson ›" if has_next else ""
        elif lesson.pages[onward].answered:
            caption = "Show the answer"
        else:
            caption = "Next question ›" if page.question else "Question ›"
        demonstrate = "Show more" if number else "Show me"
        links = {
            self.back: ("‹ The text" if page.question is not None else "", 0),
            self.demonstrate: (demonstrate if number < shown else "", number + 1),
            self.onward: (caption, onward),
        }
        for link, (text, target) in links.items():
            self._targets[link] = target
            link.setText(text)
            link.setAccessibleName(text)
            link.setVisible(bool(text))
