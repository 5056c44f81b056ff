"""Words shown in place, since a fit never opens a dialog."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from ransac_explorer.gui.panels.widgets import Button, label, row, styled


class Notice(QFrame):
    """A strip with the first of some messages and a link to the rest. It hides while it has none."""

    def __init__(self, closable: bool = False) -> None:
        super().__init__()
        self.messages: Sequence[str] = ()
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.more, self.action = Button(kind="link"), Button(kind="link")
        self.closer = Button(picture="close", hint="Dismiss")
        self._expanded = False
        self._act: Callable[[], None] | None = None
        layout = row(self.text, self.more, self.action, self.closer)
        layout.setStretch(0, 1)
        layout.setContentsMargins(9, 4, 5, 4)
        self.setLayout(layout)
        self.closer.setVisible(closable)
        self.closer.clicked.connect(self.clear)
        self.more.clicked.connect(self._toggle)
        self.action.clicked.connect(self._perform)
        self.hide()

    def tell(
        self,
        messages: Sequence[str],
        error: bool = False,
        action: tuple[str, Callable[[], None]] | None = None,
    ) -> None:
        self.messages = messages
        styled(self, "error" if error else "note")
        caption, self._act = action or ("", None)
        self.action.setText(caption)
        self.action.setVisible(action is not None)
        self._write()

    def clear(self) -> None:
        self.tell(())

    def _write(self) -> None:
        self.text.setText("\n".join(text[:600] for text in self.messages[: None if self._expanded else 1]))
        self.more.setText("fewer" if self._expanded else f"{len(self.messages) - 1} more")
        self.more.setVisible(len(self.messages) > 1)
        self.setVisible(bool(self.messages))

    def _toggle(self) -> None:
        self._expanded = not self._expanded
        self._write()

    def _perform(self) -> None:
        if self._act is not None:
            self._act()
