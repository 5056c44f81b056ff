"""Setting a view up as a lesson asks."""

from contextlib import suppress

from ransac_explorer.gui.plots.wording import Wording
from ransac_explorer.gui.workspace import Teaching, Workspace, row_ids
from ransac_explorer.lessons.changes import Change
from ransac_explorer.lessons.lesson import Lesson


def teaching_of(lesson: Lesson) -> Teaching:
    script, followed = lesson.script, row_ids(lesson.project.display.get("selection"))
    return Teaching(Wording(script.words, script.hide), script.notes, script.chapter, followed)


def show_change(view: Workspace, lesson: Lesson, change: Change) -> None:
    """The view must have the lesson open. Raises `ValueError` for a change that does not suit it."""
    state, document = change.applied_to(lesson.project.state), view.document
    if not state.same_as(document.state):
        document.change(source=state.source, settings=state.settings, edits=state.edits, both=state.both)
        document.mark_saved()  # the lesson's own edits are no work to lose
    with suppress(AttributeError, LookupError, TypeError, ValueError):  # no reason to refuse the lesson
        view.set_display(lesson.project.display | change.display)
