"""The dialog in which a teacher puts lessons in order."""

from collections.abc import Callable, Iterable
from copy import copy
from functools import partial
from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemView,
    QDialog,
    QFileDialog,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
)

from ransac_explorer.formats.project import SUFFIX
from ransac_explorer.gui.exporting.dialogs import accept_or_cancel
from ransac_explorer.gui.panels.widgets import column, label, row
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.window import Window
from ransac_explorer.lessons.lecture import Lecture, course, load_lecture
from ransac_explorer.lessons.lesson import Lesson

_PLACE = Qt.ItemDataRole.UserRole


class LectureEditor(QDialog):
    """`ask_for_lesson` makes one of the view on screen, or gives None."""

    def __init__(
        self, window: Window, start: Lecture | None, ask_for_lesson: Callable[[], Lesson | None]
    ) -> None:
        super().__init__(window)
        self.setWindowTitle("Lecture")
        self._window, self._ask_for_lesson = window, ask_for_lesson
        self._lessons: list[Lesson] = []
        self.title = QLineEdit(start.title if start else "", placeholderText="Title", maxLength=120)
        self.list = QListWidget()
        self.list.setAccessibleName("Lessons")
        self.list.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.list.setMinimumSize(round(340 * themes.current.scale), round(240 * themes.current.scale))
        self.from_course, self.from_file = QPushButton("Add from the course"), QPushButton("Add from a file…")
        self.from_view = QPushButton("Add the view on screen…")
        self.up, self.down = QPushButton("Move up"), QPushButton("Move down")
        self.remove = QPushButton("Remove")
        self.from_course.setMenu(self._course_menu())
        self.from_view.setEnabled(window.document is not None)
        self.up.setShortcut(QKeySequence("Ctrl+Up"))
        self.down.setShortcut(QKeySequence("Ctrl+Down"))
        self.problem = label(kind="problem", wrap=True)
        self.save_button, buttons = accept_or_cancel(self, "Save…")
        adding = self.from_course, self.from_file, self.from_view
        ordering = self.up, self.down, self.remove
        for button in (*adding, *ordering):
            button.setAutoDefault(False)
        about = label("The file holds each lesson with its data. Drag a lesson to move it.", "muted")
        lists = row(self.list, column(*adding, None, *ordering))
        self.setLayout(column(self.title, lists, about, self.problem, buttons, margin=12))
        self.from_file.clicked.connect(self._add_files)
        self.from_view.clicked.connect(lambda: self.add(filter(None, [self._ask_for_lesson()])))
        self.up.clicked.connect(partial(self._move, -1))
        self.down.clicked.connect(partial(self._move, 1))
        self.remove.clicked.connect(self._remove)
        self.title.textChanged.connect(self._refresh)
        self.list.currentRowChanged.connect(self._refresh)
        self.list.model().rowsMoved.connect(self._refresh)
        self.add(start.lessons if start else ())

    def lecture(self) -> Lecture:
        # Copies, so that a lesson that comes twice has a place of its own each time.
        places = (self.list.item(line).data(_PLACE) for line in range(self.list.count()))
        return Lecture(self.title.text().strip(), tuple(copy(self._lessons[place]) for place in places))

    def add(self, lessons: Iterable[Lesson]) -> None:
        """After the selected lesson."""
        for lesson in lessons:
            item = QListWidgetItem(lesson.title)
            item.setData(_PLACE, len(self._lessons))
            self._lessons.append(lesson)
            self.list.insertItem(self.list.currentRow() + 1, item)
            self.list.setCurrentItem(item)
        self.problem.clear()
        self._refresh()

    def _course_menu(self) -> QMenu:
        menu = QMenu(self)
        for chapter, grouped in groupby(course().lessons, lambda lesson: lesson.script.chapter):
            submenu, lessons = menu.addMenu(chapter), list(grouped)
            submenu.addAction("The whole chapter", partial(self.add, lessons))
            submenu.addSeparator()
            for lesson in lessons:
                submenu.addAction(lesson.title, partial(self.add, [lesson]))
        return menu

    def _add_files(self) -> None:
        folder = str(self._window.preferences.value("export folder") or "")
        dialog = QFileDialog(self, "Add lessons", folder, f"Lessons and lectures (*{SUFFIX})")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        paths = dialog.selectedFiles() if dialog.exec() else []
        dialog.deleteLater()
        job = self._window.runner.start(
            lambda run: [lesson for path in paths for lesson in load_lecture(path).lessons],
            self.add,
            failed=self.problem.setText,
            label="Opening",
        )
        self.finished.connect(lambda _: job.stop())

    def _move(self, steps: int) -> None:
        line = self.list.currentRow()
        self.list.insertItem(line + steps, self.list.takeItem(line))
        self.list.setCurrentRow(line + steps)
        self._refresh()

    def _remove(self) -> None:
        self.list.takeItem(self.list.currentRow())
        self._refresh()

    def _refresh(self) -> None:
        line, count = self.list.currentRow(), self.list.count()
        self.up.setEnabled(line > 0)
        self.down.setEnabled(0 <= line < count - 1)
        self.remove.setEnabled(line >= 0)
        self.save_button.setEnabled(bool(self.title.text().strip()) and count > 0)
