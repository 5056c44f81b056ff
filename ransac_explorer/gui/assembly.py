"""Puts the window together. Views and features know the window; only this module knows all of them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt

from ransac_explorer.gui import exporting, importing, lessons, many_files, overview, study, tuning
from ransac_explorer.gui.fit.view import FitView
from ransac_explorer.gui.memory import release_when_idle
from ransac_explorer.gui.menus import Menus
from ransac_explorer.gui.view import View
from ransac_explorer.gui.window import Window, use_remembered_theme

ViewClass = Callable[[Window], View]


def _classify_view() -> ViewClass:
    from ransac_explorer.gui.classify.view import ClassifyView

    return ClassifyView


def _study_view() -> ViewClass:
    from ransac_explorer.gui.study.view import StudyView

    return StudyView


# Each view's tooltip, and what imports its class.
_VIEWS: dict[str, tuple[str, Callable[[], ViewClass]]] = {
    "Fit": ("Fit a curve through outliers (Ctrl+1)", lambda: FitView),
    "Classify": ("Classify with wrong labels (Ctrl+2)", _classify_view),
    "Study": ("Compare methods over many runs (Ctrl+3)", _study_view),
}


def build_window(workers: int | None = None) -> Window:
    """The whole window, on the paper's example and not yet shown."""
    use_remembered_theme()
    window = bare_window(workers)
    Menus(window)
    release_when_idle(window.runner)
    window.show_view("Fit").document.settled.connect(
        partial(_import_views, window), Qt.ConnectionType.SingleShotConnection
    )
    for feature in (importing, exporting, overview, many_files, study, tuning, lessons):
        feature.install(window)
    window.menus["File"].addSeparator()
    window.add_action("File", "&Quit", window.close, "Ctrl+Q")
    window.example_requested.connect(lambda: window.show_view("Fit").data_panel.source.showPopup())
    window.restore_layout()
    return window


def bare_window(workers: int | None = None) -> Window:
    """With no feature, and no view until one is asked for."""
    return Window({name: hint for name, (hint, _) in _VIEWS.items()}, _build_view, workers)


def _build_view(window: Window, name: str) -> View:
    _, load = _VIEWS[name]
    return load()(window)


def _import_views(window: Window) -> None:
    """In the background, since importing is a third of the wait when a view is first shown."""
    window.runner.start(lambda run: [load() for _, load in _VIEWS.values()])
