"""Giving a whole lecture with two keys: through the timeline, the demonstration, the questions, and on."""

from ransac_explorer.gui.lessons.lessons import Lessons
from ransac_explorer.gui.lessons.presentation import Presentation
from ransac_explorer.gui.panels.timeline import Timeline, as_place
from ransac_explorer.gui.window import Window
from ransac_explorer.lessons.lecture import course

SINGLE_STEPS = 6  # of a long stage, after which one click plays the rest
_PLAYING_SECONDS = 4.0


def click_through(window: Window, lessons: Lessons, presentation: Presentation, direction: int) -> bool:
    """Act on Page Down (1) or Page Up (−1) in a presentation or a teacher's lecture; whether it did."""
    lesson, view = lessons.lesson, lessons.view
    is_lecturing = presentation.active or lessons.lecture not in (None, course())
    if lesson is None or view is not window.view or not is_lecturing:
        return False
    timeline = view.timeline
    if lessons.page == 0 and lesson.script.walked and timeline.isVisible():
        if not view.document.is_settled and view.document.fitting and timeline.place is not None:
            return True  # the steps on the timeline are still those of the lesson before
        opening = timeline.step_of(as_place(lesson.project.display.get("place")))
        ends = (0, opening) if direction < 0 else (timeline.n_steps - 1,)
        if timeline.n_steps > 1 and timeline.step not in ends:
            _walk(timeline, direction, opening)
            return True
    lessons.turn_to(lessons.page + direction)
    return True


def _walk(timeline: Timeline, direction: int, opening: int) -> None:
    stage, first = timeline.stage_of(timeline.step)
    last = first + stage.steps - 1
    last_single = max(first, opening if opening < last else first) + SINGLE_STEPS * stage.parts - 1
    if timeline.playing:
        timeline.go(last if direction > 0 else timeline.step)
    elif last > last_single + 1 and (timeline.step, direction) == (last_single, 1):
        timeline.play_to(last, _PLAYING_SECONDS)
    elif last > last_single + 1 and (timeline.step, direction) == (last, -1):
        timeline.go(last_single)
    else:
        timeline.go(timeline.step + direction)
