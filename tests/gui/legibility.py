"""What a reader would find cut short or too faint."""

import numpy as np
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QAbstractButton, QLabel, QLineEdit, QTableView, QWidget

from ransac_explorer.gui.panels.widgets import Choice, OneLine
from ransac_explorer.gui.theme import themes


def cut_text(top):
    """The captions, labels and values on show in a window or dialog that do not have the room they need."""
    shown = [widget for widget in top.findChildren(QWidget) if widget.isVisible() and widget.window() is top]
    return [text for widget in shown if (text := _cut(widget))]


def _cut(widget):
    if isinstance(widget, OneLine | Choice):
        text, room = (
            (widget.currentText(), widget.room)
            if isinstance(widget, Choice)
            else (widget.text(), widget.width())
        )
        return themes.current.fitted(text, widget.font(), room)[0] != text and text
    if isinstance(widget, QLabel) and widget.wordWrap():
        return widget.heightForWidth(widget.width()) > widget.height() + 2 and widget.text()
    if isinstance(widget, QLabel | QAbstractButton):
        short = widget.sizeHint() - widget.size()
        return max(short.width(), short.height()) > 4 and widget.text()
    if isinstance(widget, QLineEdit) and widget.property("kind") == "value":
        text = widget.text() or widget.placeholderText()
        return QFontMetrics(widget.font()).horizontalAdvance(text) > widget.width() - 12 and text
    return ""


def cut_cells(view: QTableView):
    """The cells in sight that are narrower than Qt needs to draw them whole."""
    model, area, cut = view.model(), view.viewport().rect(), []
    for row in range(view.rowAt(0), model.rowCount()):
        if view.rowViewportPosition(row) > area.bottom():
            break
        for index in (model.index(row, column) for column in range(model.columnCount())):
            cell = view.visualRect(index)
            if cell.intersects(area) and view.sizeHintForIndex(index).width() > cell.width():
                cut.append(index.data())
    return cut


def contrast(colour, other):
    """WCAG's ratio for two colours of three bytes; 4.5 is what small text needs."""
    shares = np.array([colour, other]) / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    darker, lighter = np.sort(linear @ [0.2126, 0.7152, 0.0722])
    return (lighter + 0.05) / (darker + 0.05)


def drawn_contrast(image):
    """Between the commonest colour of some drawn text's pixels, and the one least like it."""
    colours, counts = np.unique(image.reshape(-1, 3), axis=0, return_counts=True)
    return max(contrast(colours[counts.argmax()], colour) for colour in colours)
