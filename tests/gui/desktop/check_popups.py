"""Each context menu and each dialog, opened twice, since the first closing may destroy what is shared."""

import pytest
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMenu, QMessageBox

from ransac_explorer.formats.project import Project, save_project
from ransac_explorer.gui.exporting.projects import Projects
from ransac_explorer.gui.importing.columns import ColumnPanel
from ransac_explorer.gui.importing.importer import Importer
from ransac_explorer.gui.tuning.panel import TunePanel
from tests.gui.desktop.seat import key, right_click, wait_for_picture
from tests.gui.driving import click, settle, wait_until
from tests.gui.legibility import cut_text


@pytest.fixture
def window(window):
    QApplication.setDoubleClickInterval(0)  # the second right-click comes quicker than any hand's
    wait_until(window.isActiveWindow)
    wait_for_picture(window)
    return window


@pytest.fixture
def table_file(tmp_path):
    path = tmp_path / "readings.csv"
    path.write_text(
        "sample,x,y\n" + "".join(f"tube-{x}a,{x},{2 * x + x * x % 7 / 9:.2f}\n" for x in range(40))
    )
    return path


def open_twice(command, opened, describe):
    """Check what `command` has `opened` and close it with Esc, twice; returns its description.

    Whatever is modal holds up the command, so it is looked at from a timer.
    """
    seen, failures = [], []

    def look():
        if (top := opened()) is not None:
            timer.stop()
            try:
                wait_for_picture(top)
                assert not cut_text(top)
            except AssertionError as failure:
                failures.append(failure)
            seen.append(describe(top))
            key("Escape")

    timer, before = QTimer(interval=5, timeout=look), QApplication.activeWindow()
    for count in (1, 2):
        timer.start()
        command()
        wait_until(lambda count=count: len(seen) == count and opened() is None)
        wait_until(lambda: QApplication.activeWindow() is before)
    assert not failures, (seen, failures)
    assert seen[0] == seen[1]
    return seen[0]


def open_menu_twice(widget, at=None):
    """Returns its entries."""
    entries = open_twice(
        lambda: right_click(widget, at),
        QApplication.activePopupWidget,
        lambda menu: [action.text() for action in menu.actions() if action.text()],
    )
    assert len(set(entries)) == len(entries) > 0
    return entries


def active_dialog():
    top = QApplication.activeWindow()
    return top if isinstance(top, QDialog) else None


def open_dialog_twice(command):
    """Returns its class."""
    return open_twice(command, active_dialog, type)


def entries_of(menu):
    for action in menu.actions():
        submenu = QMenu.menuInAction(action)  # in PySide6 6.8, `action.menu()` invalidates the menu's entries
        yield from entries_of(submenu) if submenu else [action]


def subclasses(kind):
    return [found for child in kind.__subclasses__() for found in (child, *subclasses(child))]


def show_study(window):
    view = window.show_view("Study")
    wait_until(
        lambda: view.large.isVisible() and view.saver.isEnabled()
    )  # stopped sooner, it has nothing to save
    window.stop()
    settle(window)
    return view


def test_each_context_menu_opens_twice(window, table_file):
    fit = window.view
    assert "Rivals" in open_menu_twice(fit.data_plot)
    for plot in list(fit.plots().values())[1:]:
        assert "Reset the view" in open_menu_twice(plot)
    open_menu_twice(fit.method_panel.form["noise"].field)

    fit.document.change(both=True)
    fit.document.select([3])
    click(fit.table_button)
    settle(window)
    assert "Rivals" in open_menu_twice(fit.other_plot)
    open_menu_twice(fit.named_plots["followed"])
    assert "Force the selected rows &out" in open_menu_twice(fit.table.view)

    tune = window.findChild(TunePanel)
    click(tune.button)
    window.stop()
    settle(window)
    open_menu_twice(tune.map.plot)
    click(tune.button)

    window.show_view("Classify")
    settle(window)
    for plot in window.view.plots().values():
        open_menu_twice(plot)
    for plot in show_study(window).plots().values():
        open_menu_twice(plot)

    window.open_path(table_file)
    settle(window)
    click(window.findChild(ColumnPanel).review)
    preview = window.findChild(Importer).preview
    wait_until(preview.isActiveWindow)
    wait_for_picture(preview)
    for table in (preview.lines, preview.cells, preview.cells.horizontalHeader()):
        open_menu_twice(table, QPoint(12, 8))


def test_each_dialog_opens_twice(window, table_file, tmp_path):
    window.open_path(table_file)
    settle(window)
    entries = [action for menu in window.menus.values() for action in entries_of(menu)]
    asking = [action for action in entries if action.text().endswith("…") and action.isEnabled()]
    assert len(asking) >= 12
    commands = [action.trigger for action in (*asking, window.menus["Help"].actions()[0])]
    commands.append(window.findChild(ColumnPanel).review.click)
    kinds = {open_dialog_twice(command) for command in commands}

    # This project holds no unused column, so these two now go straight to the name of a file.
    project = Project.of(window.document.state, None)
    save_project(tmp_path / "shared.ransac", project)
    window.open_path(tmp_path / "shared.ransac")
    settle(window)
    for action in asking:
        if action.text().replace("&", "") in ("Save project as…", "Report…"):
            assert open_dialog_twice(action.trigger) is QFileDialog
    (tmp_path / "shared.ransac").write_bytes(b"what another window saved")
    assert open_dialog_twice(window.findChild(Projects).save) is QMessageBox

    window.document.edit(window.document.state.edits.erase([1]))
    settle(window)
    kinds.add(open_dialog_twice(window.close))
    study = show_study(window)
    kinds |= {open_dialog_twice(button.click) for button in (study.saver, study.panel.folder_button)}

    own = {kind for kind in subclasses(QDialog) if kind.__module__.startswith("ransac_explorer")}
    assert own <= kinds, "a dialog that this test does not reach"
    wait_for_picture(window)
