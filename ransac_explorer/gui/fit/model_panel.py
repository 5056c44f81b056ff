"""Choosing the model: the families, the library, the user's own equations, and a box to type one in."""

import json
from contextlib import suppress
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QFontMetricsF, QIcon, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QFrame, QLineEdit

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.catalog import FAMILIES
from ransac_explorer.core.equation import Equation, equation_of
from ransac_explorer.core.formula import FUNCTIONS, EquationError
from ransac_explorer.core.library import LIBRARY
from ransac_explorer.core.parameters import AUTO, parameters_of
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.gui.fit.document import FitDocument
from ransac_explorer.gui.fit.method_panel import unavailable
from ransac_explorer.gui.fit.structure_picker import StructurePicker
from ransac_explorer.gui.panels.controls import Control
from ransac_explorer.gui.panels.widgets import Button, Choice, column, holder, label, row, styled, tip
from ransac_explorer.gui.runner import Runner
from ransac_explorer.gui.theme import themes

_TYPING_MILLISECONDS = 40  # gathers a burst of keys into one refit
_KEPT, _THUMBNAIL = "equations", QSize(30, 16)
_CAPTIONS = {"svm": "SVM", "levels": "a curve for each level", "equation": "exponential or sigmoid"}
_HELP = (
    "The input is x, or its column's name; with several, x1, x2 and so on. Every other name is a parameter, "
    f"and needs no starting value.\nFunctions: {', '.join(FUNCTIONS)}."
)


class EquationBox(QLineEdit):
    """Underlines the `mistake`, which is a position in the text."""

    mistake: int | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.mistake is not None:
            advance = QFontMetricsF(self.font()).horizontalAdvance
            text, cursor = self.text(), self.cursorRect()
            left = (
                cursor.center().x() + advance(text[: self.mistake]) - advance(text[: self.cursorPosition()])
            )
            with QPainter(self) as painter:
                painter.setPen(QPen(themes.current.colour("outlier"), 2.5))
                painter.drawLine(
                    QPointF(left, cursor.bottom()), QPointF(left + advance("m"), cursor.bottom())
                )


class ModelPanel(QFrame):
    def __init__(self, document: FitDocument, runner: Runner, preferences: QSettings) -> None:
        super().__init__()
        styled(self, "card")
        self.document, self._runner, self._preferences = document, runner, preferences
        self._thumbnails: dict[str, QIcon] | None = None
        self._shown: Any = None
        self.choice, self.box = Choice(hint="The model to fit"), EquationBox()
        self.choice.setIconSize(_THUMBNAIL)
        self.box.setPlaceholderText("or type one: y = a * exp(-x / tau)")
        self.box.setAccessibleName("Equation")
        self.box.setToolTip(tip(_HELP))
        self.keep = Button("keep", hint="Keep this equation in the list above, or forget it.", kind="link")
        self.message = label(kind="problem", wrap=True)
        self.message.hide()
        self.rate = Control(
            parameters_of(Settings)["false_discovery_rate"],
            lambda rate: document.set(false_discovery_rate=rate),
        )
        heading = row(label("Model", "heading"), None, self.keep)
        self.structures = holder(row(label("structures"), StructurePicker(document)))
        parts = self.choice, self.box, self.message, self.structures, self.rate
        self.setLayout(column(heading, *parts, spacing=4, margin=9))
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._typed)
        self.box.textEdited.connect(lambda _: self._typing.start())
        self.choice.chosen.connect(self._choose)
        self.keep.clicked.connect(self._keep_or_forget)
        document.reconfigured.connect(self.refresh)
        document.refitted.connect(self.refresh)
        document.data_replaced.connect(self._drop_unfinished)
        self.refresh()

    @property
    def own_equations(self) -> list[str]:
        with suppress(ValueError, TypeError):
            return [
                text
                for text in json.loads(str(self._preferences.value(_KEPT, "[]")))
                if isinstance(text, str)
            ]
        return []

    def refresh(self) -> None:
        state, result = self.document.state, self.document.result
        model, own = state.settings.model, self.own_equations
        equation = equation_of(model)
        name = equation.text if equation else model if isinstance(model, str) else None
        options: dict[Any, str] = {family: _CAPTIONS.get(family, family) for family in FAMILIES}
        options[AUTO] = (
            f"automatic: {result.predictor.description}" if result and model == AUTO else "automatic"
        )
        options |= {text: text[:60] for text in own} | {key: entry.title for key, entry in LIBRARY.items()}
        options.setdefault(name, "your equation" if equation else type(model).__name__)
        if not self.choice.is_open:
            self.choice.offer(options)
            self.choice.show_value(name)
            self._illustrate(list(options))
        if name != self._shown:  # otherwise it may hold a mistake that is still being mended
            self._shown = name
            if self.box.text() != (text := equation.written if equation else ""):
                self.box.setText(text)
                self.box.setCursorPosition(0)
            self._complain(None)
        for widget in (self.choice, self.box):
            widget.setVisible(not state.settings.shape)
        self.keep.setVisible(equation is not None and equation.entry is None and not state.settings.shape)
        self.keep.setText("forget" if name in own else "keep")
        reason = unavailable(state, None).get("false_discovery_rate", "")
        self.rate.show_value(state.settings.false_discovery_rate, None, reason)

    def _drop_unfinished(self) -> None:
        """A half-typed equation, and the message about it, belong to the data before."""
        self._typing.stop()
        self._shown = None
        self.refresh()

    def _illustrate(self, names: list[Any]) -> None:
        if self._thumbnails is None and self.isVisibleTo(self.window()) and self.document.result is not None:
            self._thumbnails = {}
            self._runner.start(_shapes, self._draw_thumbnails)
        for place, name in enumerate(names):
            if self._thumbnails and name in LIBRARY and self.choice.itemIcon(place).isNull():
                self.choice.setItemIcon(place, self._thumbnails[name])
                self.choice.setItemData(place, tip(described(name)), Qt.ItemDataRole.ToolTipRole)

    def _draw_thumbnails(self, shapes: dict[str, Floats]) -> None:
        self._thumbnails = {name: _thumbnail(values) for name, values in shapes.items()}
        self.refresh()

    def _choose(self, name: Any) -> None:
        if name is not None and name != self._shown:
            self._use(name)

    def _typed(self) -> None:
        text, before = self.box.text(), equation_of(self.document.state.settings.model)
        if not text.strip():
            self._use(AUTO)
            return
        try:
            names = Equation(text).formula.names
        except EquationError as error:
            self._complain(error)
            return
        parts = (before.start, before.bounds, before.fixed) if before else ()
        kept: list[Any] = [{name: part[name] for name in names if name in part} for part in parts]
        self._shown = text
        self._use(Equation(text, *kept) if any(kept) else text)

    def _use(self, model: Any) -> None:
        try:
            self.document.set(model=model)
        except ValueError as error:  # a kept equation, from a damaged file of preferences
            self._complain(error)
        else:
            self._complain(None)

    def _complain(self, error: ValueError | None) -> None:
        self.box.mistake = getattr(error, "position", None)
        self.box.update()
        self.message.setText(str(error or ""))
        self.message.setVisible(error is not None)

    def _keep_or_forget(self) -> None:
        own = self.own_equations
        own = [text for text in own if text != self._shown] if self._shown in own else [*own, self._shown]
        self._preferences.setValue(_KEPT, json.dumps(own))
        self.refresh()


def described(name: str) -> str:
    entry = LIBRARY[name]
    return "\n".join([entry.text, *(f"{key}: {meaning}" for key, (meaning, _) in entry.parameters.items())])


def _shapes(run: Run) -> dict[str, Floats]:
    from ransac_explorer.models.equation.program import example_curve  # loads numba

    return {name: example_curve(name) for name in LIBRARY}


def _thumbnail(values: Floats) -> QIcon:
    picture, margin = QPixmap(_THUMBNAIL * 2), 3
    picture.fill(Qt.GlobalColor.transparent)
    low = min(values.min(), 0)
    x = np.linspace(margin, picture.width() - margin, len(values))
    y = margin + (values.max() - values) / (values.max() - low) * (picture.height() - 2 * margin)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(themes.current.colour("inlier"), 2.5))
        painter.drawPolyline([QPointF(*point) for point in zip(x.tolist(), y.tolist(), strict=True)])
    return QIcon(picture)
