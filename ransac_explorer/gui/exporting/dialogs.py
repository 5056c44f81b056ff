"""The questions that saving asks: where, and whether."""

import re
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QMessageBox, QPushButton

from ransac_explorer.gui.window import Window
from ransac_explorer.state.state import State, TableSource

Choice = QMessageBox.StandardButton
_KINDS = {
    "csv": "CSV",
    "xlsx": "Excel workbook",
    "tsv": "Tab-separated text",
    "png": "PNG image, 300 dpi",
    "svg": "SVG drawing",
    "pdf": "PDF drawing",
    "gif": "Animated GIF",
    "html": "Web page",
    "json": "Model",
    "py": "Python script",
    "ransac": "RANSAC Explorer project",
}


def ask_destination(
    window: Window, title: str, suffixes: tuple[str, ...], what: str = "", named: bool = True
) -> Path | None:
    """Ask for a file name. It suggests the data's own folder and `what`, after the data's name if `named`."""
    state = None if window.document is None else window.document.state
    dialog = QFileDialog(window, title, str(_folder(window, state)))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    filters = {f"{_KINDS[suffix]} (*.{suffix})": suffix for suffix in suffixes}
    dialog.setNameFilters(list(filters))
    dialog.setDefaultSuffix(suffixes[0])
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    name = window.view.name if state is None else re.sub(r"\.[A-Za-z]\w{1,5}$", "", state.source.title)
    words = f"{name[:80] if named else ''} {what[:40].lower()}"
    stem = re.sub(r"\W+", "-", re.sub("['’]", "", words)).strip("-")
    dialog.selectFile(f"{stem}.{suffixes[0]}")
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path is not None:
        window.preferences.setValue("export folder", str(path.parent))
    return path


def accept_or_cancel(dialog: QDialog, caption: str) -> tuple[QPushButton, QDialogButtonBox]:
    """The default button, which accepts the dialog, and the box that holds it beside Cancel."""
    buttons = QDialogButtonBox()
    accept = buttons.addButton(caption, QDialogButtonBox.ButtonRole.AcceptRole)
    buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
    accept.setDefault(True)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return accept, buttons


def ask_to_save(window: Window, title: str) -> Choice:
    """Save, Discard or Cancel."""
    question = f"Save your changes to “{title}” in a project?"
    box = QMessageBox(QMessageBox.Icon.Question, "Unsaved changes", question, parent=window)
    box.setStandardButtons(Choice.Save | Choice.Discard | Choice.Cancel)
    return _answer_to(box)


def ask_about_conflict(window: Window, path: Path) -> Choice:
    """Save for a copy, Yes to replace the file, or Cancel."""
    question = (
        f"“{path.name}” has changed since this window opened or saved it, perhaps in another window. "
        "Replacing it would erase those changes."
    )
    box = QMessageBox(QMessageBox.Icon.Warning, "The project has changed", question, parent=window)
    box.setStandardButtons(Choice.Save | Choice.Yes | Choice.Cancel)
    box.button(Choice.Save).setText("Save a copy…")
    box.button(Choice.Yes).setText("Replace it")
    return _answer_to(box)


def _answer_to(box: QMessageBox) -> Choice:
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(Choice.Save)
    choice = Choice(box.exec())
    box.deleteLater()
    return choice


def _folder(window: Window, state: State | None) -> Path:
    source = state.source.table.source if state and isinstance(state.source, TableSource) else None
    remembered = window.preferences.value("export folder")
    folders = (source and source.absolute().parent, remembered and Path(str(remembered)))
    return next((folder for folder in folders if folder and folder.is_dir()), Path.home())
