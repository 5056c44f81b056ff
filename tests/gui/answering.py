"""A user's answers to the modal dialogs of saving."""

from contextlib import contextmanager

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QPushButton

from tests.gui.driving import click, settle


def go_on(dialog):
    """Press the dialog's default button."""
    click(next(button for button in dialog.findChildren(QPushButton) if button.isDefault()))


@contextmanager
def answering(window, *answers):
    """Each dialog gets the next answer: a path to type, a button to click, a function of it, or None for Esc.

    The list that is yielded collects each message box's text and each file dialog's suggested name.
    """
    waiting, asked, timer = list(answers), [], QTimer(interval=5)

    def answer():
        dialog = QApplication.activeModalWidget()
        if dialog is None:
            return
        reply, field = waiting.pop(0) if waiting else None, dialog.findChild(QLineEdit, "fileNameEdit")
        if callable(reply):
            asked.append(dialog.windowTitle())
            reply(dialog)
            return
        asked.append(field.text() if isinstance(dialog, QFileDialog) else dialog.text())
        if reply is None:
            QTest.keyClick(dialog, Qt.Key.Key_Escape)
        elif isinstance(dialog, QFileDialog):
            dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
            field.setText(str(reply))  # typing it would call up the completer, which takes the Return
            QTest.keyClick(field, Qt.Key.Key_Return)
        else:
            click(dialog.button(reply))

    timer.timeout.connect(answer)
    timer.start()
    try:
        yield asked
        settle(window)
    finally:
        timer.stop()
    assert len(asked) == len(answers), asked
    window.activateWindow()
    QApplication.processEvents()
