"""Laying out a figure, with a preview of exactly what will be saved."""

from typing import Any

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QFontDatabase, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QScrollArea,
    QWidget,
)

from ransac_explorer.gui.exporting.figure_style import FONT_SIZES, SIZES, FigureStyle
from ransac_explorer.gui.exporting.figures import PIXELS_PER_INCH, image_of
from ransac_explorer.gui.panels.widgets import Choice, column, holder, label, row
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.texts import typed_number

_PREVIEW, _FORM_WIDTH, _PAUSE_MILLISECONDS = QSize(600, 460), 370, 60
_MOST_LAYERS, _LAYERS_HEIGHT = 8, 220
_ARROWS = 36  # pixels of a spin box


class FigureDialog(QDialog):
    """`figure` is the last style that could be drawn. Accepting asks for it to be saved."""

    def __init__(self, parent: QWidget, plot: Plot, figure: FigureStyle) -> None:
        super().__init__(parent)
        self.setWindowTitle("Figure")
        self.plot, self.figure = plot, figure
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self.refresh)
        self.sizes = [self._spin(size, SIZES, " mm") for size in (figure.width, figure.height)]
        self.font_size = self._spin(figure.font_size, FONT_SIZES, " pt")
        self.family = Choice(
            {"": "default"} | {name: name for name in QFontDatabase.families()}, "Font", letters=10
        )
        self.family.show_value(figure.font)
        self.family.chosen.connect(self._changed)
        self.title = self._field(figure.title, "none")
        picture = plot.picture
        self.labels = [
            self._field(figure.x_label, picture.x.label),
            self._field(figure.y_label, picture.y.label),
        ]
        self.ranges = [
            [self._field("" if end is None else f"{end:.12g}", "auto") for end in limits]
            for limits in (figure.x_range, figure.y_range)
        ]
        self.greyscale = self._tick("Greyscale", figure.greyscale)
        self.layers = {
            name: (
                self._tick(name, name not in figure.hidden),
                self._field(figure.names.get(name, name), "no entry"),
            )
            for name in dict.fromkeys(mark.label for mark in plot.figure_marks if mark.label)
        }
        self.preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.message = label(kind="problem", wrap=True)
        self.preview.setFixedSize(_PREVIEW)
        standard = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(standard.Save | standard.Close)
        self.save = self.buttons.button(standard.Save)
        self.save.setText("Save…")
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.setLayout(
            column(row(self._form(), self.preview, spacing=14), self.message, self.buttons, margin=12)
        )
        self.refresh()

    def _form(self) -> QWidget:
        form = QFormLayout()
        form.addRow("Size", row(self.sizes[0], label("×"), self.sizes[1]))
        form.addRow("Font", row(self.family, self.font_size))
        form.addRow("Title", self.title)
        for name, field, (low, high) in zip("xy", self.labels, self.ranges, strict=True):
            form.addRow(f"{name} label", field)
            form.addRow(f"{name} range", row(low, label("to"), high))
        form.addRow(self.greyscale)
        form.addRow(label("Layers, and their names in the legend", "heading"))
        layers = form if len(self.layers) <= _MOST_LAYERS else QFormLayout()
        for tick, field in self.layers.values():
            layers.addRow(tick, field)
        if layers is not form:  # a layer for each group would make the dialog taller than the screen
            form.addRow(area := QScrollArea(widgetResizable=True))
            area.setWidget(holder(layers))
            area.setFixedHeight(_LAYERS_HEIGHT)
        made = holder(form)
        made.setMinimumWidth(_FORM_WIDTH)
        return made

    def refresh(self) -> None:
        self._pause.stop()
        try:
            figure = self._asked()
            panel = figure.panel(self.plot)
        except ValueError as error:
            self.message.setText(str(error))
            self.save.setEnabled(False)
            return
        zoom = min(_PREVIEW.width() / panel.width, _PREVIEW.height() / panel.height)
        ratio = self.devicePixelRatio()
        image = image_of([panel], int(PIXELS_PER_INCH * zoom * ratio))
        image.setDevicePixelRatio(ratio)
        self.preview.setPixmap(QPixmap.fromImage(image))
        self.figure = figure
        self.message.setText("")
        self.save.setEnabled(True)

    def done(self, result: int) -> None:
        if self._pause.isActive():
            self.refresh()
        if self.save.isEnabled() or result != QDialog.DialogCode.Accepted:
            super().done(result)

    def _asked(self) -> FigureStyle:
        across, up = ((_end(low), _end(high)) for low, high in self.ranges)
        absent = [name for name in self.figure.hidden if name not in self.layers]
        return FigureStyle(
            self.sizes[0].value(), self.sizes[1].value(), self.family.value, self.font_size.value(),
            self.title.text(), self.labels[0].text(), self.labels[1].text(), across, up,
            self.figure.names | {name: field.text() for name, (_, field) in self.layers.items()},
            (*absent, *(name for name, (tick, _) in self.layers.items() if not tick.isChecked())),
            self.greyscale.isChecked(),
        )  # fmt: skip

    def _changed(self, _: Any) -> None:
        self._pause.start()

    def _spin(self, value: float, limits: tuple[int, int], suffix: str) -> QDoubleSpinBox:
        box = QDoubleSpinBox(decimals=1, minimum=limits[0], maximum=limits[1], suffix=suffix)
        box.setMinimumWidth(box.fontMetrics().horizontalAdvance(f"{limits[1]}.0{suffix}") + _ARROWS)
        box.setValue(value)
        box.valueChanged.connect(self._changed)
        return box

    def _field(self, text: str, placeholder: str) -> QLineEdit:
        field = QLineEdit(text, placeholderText=placeholder, maxLength=200)
        field.textChanged.connect(self._changed)
        return field

    def _tick(self, text: str, ticked: bool) -> QCheckBox:
        box = QCheckBox(text[:30].replace("&", "&&"))
        box.setChecked(ticked)
        box.toggled.connect(self._changed)
        return box


def _end(field: QLineEdit) -> float | None:
    text = field.text().strip()
    return typed_number(text) if text else None
