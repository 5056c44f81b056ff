"""A copy of unsaved work, offered at the next start if the program did not close in order.

Each window keeps its copies in a folder of its own, locked for as long as its process lives.
"""

import shutil
import time
import uuid
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from ransac_explorer.formats.project import SUFFIX, Project, load_project, project_title, save_private_copy
from ransac_explorer.gui.exporting.projects import Projects, Revision
from ransac_explorer.gui.keys import with_local_keys
from ransac_explorer.gui.panels.notice import Notice
from ransac_explorer.gui.panels.widgets import Button, holder, row
from ransac_explorer.gui.view import View
from ransac_explorer.gui.window import Window

DELAY_MILLISECONDS = 1000
_REST_PER_WORK = 10  # the pause after a copy, over its duration: a large table must not slow the fits


class Recovery(QObject):
    def __init__(self, window: Window, projects: Projects) -> None:
        super().__init__(window)
        self._window, self._projects = window, projects
        self._folder = Path(window.preferences.fileName()).parent / "recovery" / uuid.uuid4().hex
        self._lock = _lock_of(self._folder)
        self._copied: dict[str, Revision] = {}
        self._copying = self._warned = self._closed = False
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MILLISECONDS)
        self._timer.timeout.connect(self.update_copies)
        self.notice, self.discard_button = Notice(), Button("Discard")
        self.bar = holder(row(self.notice, self.discard_button))
        self.discard_button.clicked.connect(self._discard)
        window.add_bar(self.bar)
        window.document_changed.connect(self._schedule)
        window.closed.connect(self._close)
        self._left = self._left_behind()
        self._offer()

    def update_copies(self) -> None:
        """Copy one view whose unsaved work has changed, and drop the copies that are no longer needed."""
        for view in self._window.views.values():
            if view.document is None or self._copying or self._closed:
                continue
            if not view.document.modified:
                if self._copied.pop(view.name, None) is not None:
                    self._path(view.name).unlink(missing_ok=True)
            elif not self._projects.revision_of(view.document).same_as(self._copied.get(view.name)):
                self._copy(view)

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _path(self, view_name: str) -> Path:
        return self._folder / f"{view_name}{SUFFIX}"

    def _claim_folder(self) -> None:
        if not self._lock.isLocked():
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            self._lock.tryLock(0)
            self._folder.mkdir(mode=0o700, exist_ok=True)

    def _copy(self, view: View) -> None:
        assert view.document is not None
        try:
            self._claim_folder()
        except OSError as error:
            self._warn(f"{error.strerror}.")
            return
        self._copied[view.name] = self._projects.revision_of(view.document)
        self._copying, started = True, time.monotonic()

        def ended() -> None:
            self._copying = False
            rest = _REST_PER_WORK * 1000 * (time.monotonic() - started)
            self._timer.start(round(max(DELAY_MILLISECONDS, rest)))

        path, project = self._path(view.name), self._projects.snapshot(view.document)
        self._window.runner.start(
            lambda run: save_private_copy(path, project()), failed=self._warn, ended=ended
        )

    def _warn(self, cause: str) -> None:
        if not self._warned:
            self._warned = True
            advice = with_local_keys("Changes cannot be kept for recovery, so save them with Ctrl+S.")
            self._window.complain(f"{advice} {cause}")

    def _close(self) -> None:
        self._closed = True
        shutil.rmtree(self._folder, ignore_errors=True)  # a copy that is still being written then fails
        self._lock.unlock()

    def _left_behind(self) -> list[Path]:
        """The copies of windows that died, the newest first."""
        copies: list[Path] = []
        with suppress(OSError):
            for folder in self._folder.parent.iterdir():
                lock = _lock_of(folder)
                if folder.is_dir() and lock.tryLock(0):
                    found = list(folder.glob(f"*{SUFFIX}"))
                    copies += found
                    if not found:
                        shutil.rmtree(folder)
                    lock.unlock()
            copies.sort(key=lambda path: -path.stat().st_mtime)
        return copies

    def _offer(self) -> None:
        self._left = [path for path in self._left if path.exists()]
        self.bar.setVisible(bool(self._left))
        if self._left:
            path = self._left[0]
            when = datetime.fromtimestamp(path.stat().st_mtime).isoformat(" ", "minutes")
            text = f"Changes to “{project_title(path)}” were left unsaved when the program ended ({when})."
            self.notice.tell([text], False, ("Recover them", self._recover))

    def _discard(self) -> None:
        self._left[0].unlink(missing_ok=True)
        self._offer()

    def _recover(self) -> None:
        path = self._left[0]

        def show(project: Project) -> None:
            if (document := self._projects.show(project, None)) is not None:
                name = self._window.view.name
                self._left.remove(path)
                with suppress(OSError):
                    self._claim_folder()
                    path.replace(self._path(name))
                    self._copied[name] = self._projects.revision_of(document)

        def ended() -> None:
            self.bar.setEnabled(True)
            self._offer()

        self.bar.setEnabled(False)
        self._window.runner.start(lambda run: load_project(path), show, ended=ended, label="Recovering")


def _lock_of(folder: Path) -> QLockFile:
    lock = QLockFile(f"{folder}.lock")
    lock.setStaleLockTime(0)  # stale only once its process is gone, however old
    return lock
