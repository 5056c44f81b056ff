"""One view's data, settings, selection and latest answer. Panels talk to it, never to each other."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from ransac_explorer.core.arrays import Ints
from ransac_explorer.core.parameters import AUTO, in_form_words
from ransac_explorer.core.run import Run
from ransac_explorer.gui import compiling
from ransac_explorer.gui.runner import Lane, Runner
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import Rows, RowsCache, State, TableSource
from ransac_explorer.tables.selection import Selection

UNDO_STEPS = 200
UNDO_CELLS = 10_000_000  # of the tables that only older steps hold
PREVIEW_FROM_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Answer:
    """What came of `state`: a `result` for `rows`, or an `error` in words.

    A `preview` stands in while the whole fit is still running. It is fitted to a sample of large data, or is
    `carried_on` from the last answer while rows are dragged. `rows` is None if the data are at fault.
    """

    state: State
    rows: Rows | None
    result: Any = None
    details: Any = None
    error: str = ""
    preview: bool = False
    carried_on: bool = False


def _columns_used(selection: Selection) -> list[tuple[str, bool]]:
    """The target and then the inputs, each with whether it is on a log scale."""
    return [(name, name in selection.log) for name in (selection.target, *selection.inputs)]


def _only_moved(before: Answer, state: State, rows: Rows) -> bool:
    """Whether `state` has the settings and the rows of a fit, and differs only in where some of them lie."""
    old = before.state
    if before.result is None or before.rows is None or state.both:
        return False
    same_rows = np.array_equal(before.rows.ids, rows.ids) and np.array_equal(
        before.rows.problem.forced, rows.problem.forced
    )
    return old.source is state.source and old.settings is state.settings and same_rows


def _within_memory(steps: list[tuple[State, int]]) -> list[tuple[State, int]]:
    """The latest steps, as far back as their tables are small enough to keep. The last table always is."""
    seen: set[int] = set()
    cells = 0
    for place, (state, _) in reversed(list(enumerate(steps))):
        if isinstance(state.source, TableSource) and id(table := state.source.table) not in seen:
            cells += table.n_rows * len(table.columns) if seen else 0
            seen.add(id(table))
            if cells > UNDO_CELLS:
                return steps[place + 1 :]
    return steps


class Document(QObject):
    """A frozen `State` with undo, refitted in the background at every change.

    A subclass gives `solve`, and `describe` for anything else that is costly to draw.
    """

    changed = Signal()  # the state
    reconfigured = Signal()  # its source or its settings, and not only its hand edits
    refitted = Signal()  # a new `answer` that was not merely carried on from the last
    answered = Signal()  # a new `answer`, perhaps provisional
    settled = Signal()  # the full answer to the current state
    progressed = Signal(object)  # a value that `solve` reported
    selection_changed = Signal()
    gesture_ended = Signal()
    stopped = Signal()  # by the user, before the answer came

    label = "Fitting"
    # Names of settings: those that say which model is fitted, and those whose values suit only some columns.
    of_the_model: tuple[str, ...] = ()
    in_target_units: tuple[str, ...] = ()
    in_input_units: tuple[str, ...] = ()

    def __init__(self, runner: Runner, state: State, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.state = state
        self.answer: Answer | None = None
        self.selection: Ints = np.empty(0, np.int64)
        self.in_gesture = False
        self.opened = 0  # tells one data set from another: each `open` takes a new number, and undo the old
        self._numbers = count(1)
        self._past: list[tuple[State, int]] = []
        self._future: list[tuple[State, int]] = []
        self._recorded = False
        self._saved_edits = state.edits
        self.differs_from_file: Callable[[], bool] = lambda: False  # given by whatever saves it
        self._stored: tuple[State, Callable[[Any], Any]] | None = None
        self._rows = RowsCache()
        self._last_whole: Answer | None = None
        self._lane = Lane(runner, self)

    def solve(self, state: State, rows: Rows, run: Run) -> Any:
        """The result for `rows.problem`. Runs on a worker thread; a `ValueError` is shown inline."""
        raise NotImplementedError

    def carry_on(self, before: Answer, rows: Rows, run: Run) -> Any:
        """A quick stand-in for the result, once a few of `before`'s rows have moved; or None."""
        return None

    def describe(self, answer: Answer, run: Run) -> Any:
        """The answer's `details`. Runs on a worker thread, and only when there is a result."""
        return None

    def settings_for(self, source: TableSource) -> Any:
        """The settings to go on with when the table's columns are changed to those of `source`."""
        old, settings = self.state.source, self.state.settings
        before, after = _columns_used(old.selection), _columns_used(source.selection)
        stale: list[str] = []
        if before[0] != after[0] or old.selection.errors != source.selection.errors:
            stale += self.in_target_units
        if before[1:] != after[1:]:
            stale += self.in_input_units
        return replace(settings, **dict.fromkeys(stale, AUTO)) if stale else settings

    def fresh_settings(self, source: TableSource) -> Any:
        """Those that a new table opens with."""
        return type(self.state.settings)()

    def open_table(self, source: TableSource) -> None:
        """Start afresh, but keep the model if the table has the columns of the one before."""
        old, settings = self.state.source, self.state.settings
        is_alike = isinstance(old, TableSource) and old.has_columns_of(source.table)
        kept = {name: getattr(settings, name) for name in self.of_the_model if is_alike}
        self.open(State(source, replace(self.fresh_settings(source), **kept)))

    def change(self, **fields: Any) -> None:
        """Replace fields of the state, as one step of undo."""
        if any(getattr(self.state, name) is not value for name, value in fields.items()):
            self._record()
            self._set_state(replace(self.state, **fields))

    def set(self, **values: Any) -> None:
        """Change settings. A `ValueError` names a bad value and changes nothing."""
        settings = replace(self.state.settings, **values)
        # Types count: a minimum support of 1 is one trial, and of 1.0 is all of them.
        if any(repr(getattr(self.state.settings, name)) != repr(value) for name, value in values.items()):
            self.change(settings=settings)

    def edit(self, edits: Edits) -> None:
        self.change(edits=edits)

    def open(self, state: State, settle: Callable[[Any], Any] | None = None, undoable: bool = True) -> None:
        """Replace everything. Results for exactly this state pass through `settle`, on a worker thread."""
        self.end_gesture()
        if undoable:
            self._record()
        else:
            self._past.clear()
            self._future.clear()
        self.opened = next(self._numbers)
        self._saved_edits = state.edits
        self._stored = (state, settle) if settle else None
        self.select([])
        self._set_state(state)

    def begin_gesture(self) -> None:
        """Until `end_gesture`, changes make one step of undo and axes hold still."""
        self.in_gesture, self._recorded = True, False

    def end_gesture(self) -> None:
        if self.in_gesture:
            self.in_gesture = False
            self._lane.hurry()
            self._finish_if_carried_on()
            self.gesture_ended.emit()

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> None:
        self._step_through_history(self._past, self._future)

    def redo(self) -> None:
        self._step_through_history(self._future, self._past)

    @property
    def modified(self) -> bool:
        """Whether there are hand edits that no file holds, or any change that its project lacks."""
        return (
            bool(self.state.edits) and self.state.edits is not self._saved_edits
        ) or self.differs_from_file()

    def mark_saved(self, state: State | None = None) -> None:
        self._saved_edits = (state or self.state).edits

    def select(self, ids: ArrayLike) -> None:
        chosen = np.asarray(ids, np.int64)
        if not np.array_equal(chosen, self.selection):
            self.selection = chosen
            self.selection_changed.emit()

    @property
    def is_settled(self) -> bool:
        """Whether `answer` is the full answer to the current state."""
        return self.answer is not None and self.answer.state is self.state and not self.answer.preview

    @property
    def result(self) -> Any:
        """The result for the current state, or None while fitting and after an error."""
        return self.answer.result if self.answer is not None and self.is_settled else None

    @property
    def fitting(self) -> bool:
        return self._lane.busy

    def rows(self, state: State | None = None) -> Rows:
        """The rows of a state, by default the current one. Quick once they have been fitted."""
        return self._rows.of(state or self.state)

    def refit(self) -> None:
        state = self.state
        settle = self._stored[1] if self._stored and self._stored[0] is state else None
        self._lane.submit(
            partial(self._work, state, settle, self._last_whole if self.in_gesture else None),
            self._receive,
            progress=self._on_progress,
            failed=lambda message: self._receive(Answer(state, None, error=message)),
            label=self.label,
        )

    def stop(self) -> None:
        if self.fitting:
            self._lane.stop()
            self.stopped.emit()

    def _record(self) -> None:
        if not (self.in_gesture and self._recorded):
            self._past = _within_memory([*self._past[1 - UNDO_STEPS :], (self.state, self.opened)])
        self._recorded = True
        self._future.clear()

    def _step_through_history(
        self, source: list[tuple[State, int]], destination: list[tuple[State, int]]
    ) -> None:
        if source:
            self.end_gesture()
            destination.append((self.state, self.opened))
            state, opened = source.pop()
            if opened != self.opened:
                self.opened = opened
                self.select([])
            self._set_state(state)

    def _set_state(self, state: State) -> None:
        old, self.state = self.state, state
        self.refit()
        if self.answer is not None and self.answer.preview and not self.answer.carried_on:
            self._lane.hurry()
        if old.source is not state.source or old.settings is not state.settings or old.both != state.both:
            self.reconfigured.emit()
        self.changed.emit()

    def _work(
        self, state: State, settle: Callable[[Any], Any] | None, before: Answer | None, run: Run
    ) -> Answer:
        compiling.watch()
        rows = self._rows.of(state)
        if (preview := self._preview(state, rows, before, replace(run, progress=None))) and not preview.error:
            if preview.carried_on:  # the whole fit waits for the end of the drag
                return preview
            run.report(preview)
            # If the drag goes on at once, the whole fit is better not begun.
            run.stop.wait(0.05)
            run.check()
        return self._answer(Answer(state, rows), settle, run)

    def _preview(self, state: State, rows: Rows, before: Answer | None, run: Run) -> Answer | None:
        if rows.problem.group is not None:  # a sample would leave each group too few rows
            return None
        if rows.problem.n_rows > PREVIEW_FROM_ROWS:
            return self._answer(Answer(state, rows.thinned, preview=True), None, run)
        if before is None or not _only_moved(before, state, rows):
            return None
        if (result := self.carry_on(before, rows, run)) is None:
            return None
        answer = Answer(state, rows, result, preview=True, carried_on=True)
        return replace(answer, details=self.describe(answer, run))

    def _answer(self, answer: Answer, settle: Callable[[Any], Any] | None, run: Run) -> Answer:
        assert answer.rows is not None
        try:
            result = self.solve(answer.state, answer.rows, run)
        except ValueError as error:
            return replace(answer, error=in_form_words(str(error), answer.state.settings))
        answer = replace(answer, result=settle(result) if settle else result)
        return replace(answer, details=self.describe(answer, run))

    def _on_progress(self, value: Any) -> None:
        if isinstance(value, Answer):
            self._receive(value)
            self._lane.hurry()
        else:
            self.progressed.emit(value)

    def _receive(self, answer: Answer) -> None:
        self.answer = answer
        if not answer.preview:
            self._last_whole = answer
        if not answer.carried_on:
            self.refitted.emit()
        self.answered.emit()
        if self.is_settled:
            self.settled.emit()
        self._finish_if_carried_on()

    def _finish_if_carried_on(self) -> None:
        answer = self.answer
        if answer is not None and answer.carried_on and answer.state is self.state and not self.in_gesture:
            self.refit()
