"""The three ways in, offered above the opening example until one is taken."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame, QPushButton

from ransac_explorer.gui.panels.widgets import Button, column, label, row, styled
from ransac_explorer.gui.window import Window
from ransac_explorer.lessons import lesson_files

_WELCOMED = "welcomed"


class Welcome(QFrame):
    def __init__(self, window: Window) -> None:
        super().__init__()
        styled(self, "card")
        self._window, self._opened = window, 0
        ways: dict[str, tuple[str, Callable[[], None]]] = {
            "Learn RANSAC": (f"{len(lesson_files())} short lessons, from the very start", self._learn),
            "Open my data…": ("A CSV file, a workbook or another table", window.open_requested.emit),
            "Explore an example": ("Lines, circles and curves, with sliders", self._explore),
        }
        self.buttons = {name: styled(QPushButton(name), "way") for name in ways}
        self.closer = Button(picture="close", hint="Dismiss. Help ▸ Ways to begin brings this back.")
        layout = row(
            label("Welcome. Where would you like to begin?", "title", wrap=True), spacing=14, margin=9
        )
        for name, (about, take) in ways.items():
            layout.addLayout(column(self.buttons[name], label(about, "muted", wrap=True), None, spacing=3))
            self.buttons[name].clicked.connect(partial(self._take, take))
        for place in range(layout.count()):
            layout.setStretch(place, 1)
        layout.addLayout(column(self.closer, None))
        self.setLayout(layout)
        self.closer.clicked.connect(self._dismiss)
        window.add_bar(self)
        self.hide()
        window.add_action("Help", "&Ways to begin", self._offer)
        window.started_empty.connect(self._offer_once)
        window.document_changed.connect(self._follow_document)

    def _offer_once(self) -> None:
        if not self._window.preferences.contains(_WELCOMED):
            self._offer()

    def _offer(self) -> None:
        self._opened = self._openings()
        self.show()

    def _openings(self) -> int:
        return sum(view.document.opened for view in self._window.views.values() if view.document)

    def _follow_document(self) -> None:
        if not self.isHidden() and self._openings() != self._opened:
            self._dismiss()

    def _dismiss(self) -> None:
        self._window.preferences.setValue(_WELCOMED, True)
        self._window.setFocus()
        self.hide()

    def _take(self, way: Callable[[], None]) -> None:
        self._dismiss()
        way()

    def _learn(self) -> None:
        self._window.lesson_requested.emit(next(iter(lesson_files())))

    def _explore(self) -> None:
        self._window.example_requested.emit()
