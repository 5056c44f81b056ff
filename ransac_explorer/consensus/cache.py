"""What one fit can leave for the next: the prepared data and the trained trials."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from ransac_explorer.consensus.trials import Design, Trials
from ransac_explorer.core.problem import Problem
from ransac_explorer.prepare.data import Data

Kept = TypeVar("Kept")

_PROBLEMS_KEPT = 2  # the whole data, and the sample that stands in for them during a drag
_ENTRIES_KEPT = 64


class Workspace:
    """One problem's data, with whatever has been worked out from them lately."""

    def __init__(self, problem: Problem, kind: type[Data] = Data) -> None:
        self.data = kind(problem)
        self._entries: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def remember(self, key: Hashable, work_out: Callable[[], Kept]) -> Kept:
        """`key` must hold all that the value depends on, besides the data."""
        value = self._entries.get(key)
        if value is None:
            value = work_out()
        with self._lock:
            value = self._entries[key] = self._entries.pop(key, value)
            if len(self._entries) > (_ENTRIES_KEPT if self.data.n_rows <= 50_000 else 8):
                del self._entries[next(iter(self._entries))]
        return value

    def trials(self, design: Design) -> Trials:
        return self.remember(design, lambda: Trials(self.data, design))

    @property
    def trained(self) -> int:
        with self._lock:
            return sum(entry.n_trained for entry in self._entries.values() if isinstance(entry, Trials))


class TrialCache:
    """Pass one to every fit of a document. It changes no result, and is safe to share between threads."""

    def __init__(self) -> None:
        self._workspaces: list[Workspace] = []
        self._lock = threading.Lock()

    def workspace(self, problem: Problem, kind: type[Data] = Data) -> Workspace:
        with self._lock:
            alike = (kept for kept in self._workspaces if type(kept.data) is kind)
            found = next((kept for kept in alike if kept.data.describes(problem)), None)
            found = found or Workspace(problem, kind)
            others = [kept for kept in self._workspaces if kept is not found]
            self._workspaces = [found, *others][:_PROBLEMS_KEPT]
            return found

    @property
    def trained(self) -> int:
        """How many stored trials have been trained."""
        return sum(workspace.trained for workspace in self._workspaces)
