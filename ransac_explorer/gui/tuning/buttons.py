"""The button that starts each of the panel's tools."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from ransac_explorer.gui.panels.widgets import tip


def command_button(text: str, hint: str) -> QPushButton:
    """A click leaves the focus where it was, so that Space still plays the timeline."""
    button = QPushButton(text)
    button.setToolTip(tip(hint))
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button
