import threading

import numpy as np
import pytest
import xlsxwriter
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QContextMenuEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu

from ransac_explorer.core.settings import Settings
from ransac_explorer.formats.project import Project, save_project
from ransac_explorer.gui.importing.columns import ColumnPanel
from ransac_explorer.gui.importing.importer import Importer
from ransac_explorer.gui.importing.inputs_list import LOG, NAME, ONLY
from ransac_explorer.state.state import TableSource
from ransac_explorer.tables import reader
from ransac_explorer.tables.selection import Selection
from tests.gui.driving import LEFT, PLAIN, choose, click, count_colour, press, settle, type_into, wait_until
from tests.reading.books import save_book
from tests.reading.test_public_files import FACTS


def rows(form, count=30):
    wobble = np.random.default_rng(0).normal(size=count).round(2)
    lines = (
        form.format(n=n, x=n + 0.5, y=round(2 * n + 9 + w, 2), w=w, g="ab"[int(w > 0)], day=n % 12 + 1)
        for n, w in enumerate(wobble)
    )
    return "\n".join(lines) + "\n"


CLEAN = "x,y\n" + rows("{x},{y}")
WIDE = "x,group,wobble,y\n" + rows("{x},{g},{w},{y}")
DATED = "day,x,y\n" + rows("{day}/03/2024,{x},{y}")


@pytest.fixture
def importer(window):
    return window.findChild(Importer)


@pytest.fixture
def open_text(window, tmp_path):
    def save_and_open(text):
        (path := tmp_path / "data.csv").write_text(text)
        window.open_path(path)
        settle(window)
        return path

    return save_and_open


def fitted(window):
    settle(window)
    answer = window.document.answer
    assert window.document.is_settled and answer.result is not None, answer.error
    return answer.rows.problem


def panel(window):
    return window.view.findChild(ColumnPanel)


def click_input(window, name, part):
    inputs = panel(window).inputs
    if not inputs.popup.isVisible():
        click(inputs)
    (item,) = inputs.list.findItems(name, Qt.MatchFlag.MatchExactly)
    click(inputs.list, inputs.list.visualRect(inputs.list.indexFromItem(item, part)).center())
    return [variable.label for variable in fitted(window).variables]


def test_a_clean_file_from_the_dialog_is_fitted_automatically_with_no_preview(window, importer, tmp_path):
    (path := tmp_path / "data.csv").write_text(CLEAN)
    assert window.document.state.settings != Settings()
    press(window, "Ctrl+O")
    wait_until(lambda: window.findChild(QFileDialog).isActiveWindow())
    type_into(window.findChild(QFileDialog).findChild(QLineEdit, "fileNameEdit"), str(path))
    assert fitted(window).n_rows == 30 and window.document.state.settings == Settings()
    assert importer.preview is None and not panel(window).guess.isVisible()
    assert count_colour(window.view.large[0], "inlier") > 0


def test_a_dropped_file_is_copied_never_moved(window, tmp_path):
    (path := tmp_path / "data.csv").write_text(CLEAN)
    data, offered = QMimeData(), Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    data.setUrls([QUrl.fromLocalFile(str(path))])
    enter = QDragEnterEvent(QPoint(600, 300), offered, data, LEFT, Qt.KeyboardModifier.ShiftModifier)
    drop = QDropEvent(QPointF(600, 300), offered, data, LEFT, PLAIN)
    for event in (enter, drop):
        QApplication.sendEvent(window.windowHandle(), event)
        assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
    assert fitted(window).n_rows == 30 and "data.csv" in window.windowTitle()


def test_pasting(window):
    QGuiApplication.clipboard().setText("")
    press(window, "Ctrl+V")
    assert "clipboard" in window.banner.text.text()
    QGuiApplication.clipboard().setText(CLEAN.replace(",", "\t").replace(".", ","))
    press(window, "Ctrl+V")
    assert fitted(window).inputs[:2, 0].tolist() == [0.5, 1.5] and not window.banner.isVisible()


def test_an_untidy_file_is_fitted_at_once_and_its_preview_corrects_the_fit(window, importer, open_text):
    open_text("My run\nx,y\ns,V\n" + rows("{x},{y}") + "31.5,oops\nEND\n")
    preview = importer.preview
    assert fitted(window).n_rows == 30 and preview.isVisible()
    assert "line 34: 'oops'" in " ".join(window.view.notice.messages)
    parts = [preview.lines.model().index(line, 0).data() for line in range(4)]
    assert parts == ["left out", "names", "heading", "data"]
    type_into(preview.fields["first_line"], "9")
    assert fitted(window).n_rows == 25 and preview.isVisible()
    place = QPoint(80, preview.lines.rowViewportPosition(5) + 3)
    QApplication.sendEvent(
        preview.lines.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, place)
    )
    menu = preview.findChild(QMenu)
    click(menu, menu.actionGeometry(menu.actions()[1]).center())
    assert fitted(window).n_rows == 28
    click(preview.again)
    assert fitted(window).n_rows == 30
    click(preview.closer)
    assert importer.preview is None
    click(panel(window).review)
    assert importer.preview.isVisible()


@pytest.mark.parametrize(("answer", "first"), [(0, "2024-03-01"), (1, "2024-01-03")])
def test_day_or_month_is_asked_before_anything_is_fitted(window, importer, open_text, answer, first):
    open_text(DATED)
    assert not isinstance(window.document.state.source, TableSource)
    assert "1/03/2024" in importer.preview.question.text()
    click(importer.preview.answers[answer])
    assert fitted(window).inputs[0, 0] == np.datetime64(first, "s").astype(float) and importer.preview is None


def test_a_stored_table_is_asked_about_when_its_doubtful_column_is_first_used(window, importer, tmp_path):
    (path := tmp_path / "data.tsv").write_text("cost\tx\ty\n" + rows("{day},250\t{n}\t{day}{n}"))
    table = reader.read_table(path)
    window.open_table(table, Selection("y", ("x",)))
    save_project(project := tmp_path / "kept.ransac", Project(window.document.state), keep=["cost"])
    path.unlink()
    window.open_path(project)
    settle(window)
    assert click_input(window, "cost", ONLY) == ["x"]
    click(next(button for button in importer.preview.answers if button.text().startswith("1250")))
    assert fitted(window).inputs[:2, 0].tolist() == [1250, 2250]


def test_the_sheet_is_chosen_in_the_preview(window, importer, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        for name, count in (("Monday", 30), ("Tuesday", 20)):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, ["x", *range(count)])
            sheet.write_column(0, 1, [name, *np.sin(np.arange(count))])
    window.open_path(path)
    assert fitted(window).target_variable.name == "Monday"
    choose(importer.preview.choices["sheet"], "Tuesday")
    assert (fitted(window).target_variable.name, fitted(window).n_rows) == ("Tuesday", 20)


def test_an_encoding_is_chosen_by_how_the_heading_reads_in_it(window, importer, tmp_path):
    (path := tmp_path / "data.csv").write_bytes(("Время,Вес\n" + rows("{x},{y}")).encode("cp1251"))
    window.open_path(path)
    assert fitted(window).target_variable.name == "Âåñ"
    notes = importer.preview.notes
    assert "'Âðåìÿ,Âåñ'" in notes.text() and "--encoding" not in notes.text()
    choose(importer.preview.choices["encoding"], "Cyrillic: Время")
    assert fitted(window).target_variable.name == "Вес" and not notes.text()


def test_series_in_rows_can_be_turned_back(window, importer, open_text):
    open_text("Time,0,5,10,15,20,25,30\n" + rows("w{n},{y},{x},{w},{n},{y},{x},{w}", 12))
    assert fitted(window).n_rows == 7 and "read across" in importer.preview.notes.text()
    assert importer.preview.lines.model().index(1, 0).data() == "series"
    choose(importer.preview.choices["across"], "columns")
    settle(window)
    assert len(window.document.state.source.table.columns) == 8


def test_a_text_column_is_read_as_numbers_from_its_menu(window, importer, tmp_path):
    cells = [["dose", "x", "y"], *([str(n % 3), n + 0.5, np.sin(n)] for n in range(30))]
    window.open_path(save_book(tmp_path / "book.xlsx", Data=cells))
    assert fitted(window).variables[0].kind == "category" and "right-click" in importer.preview.notes.text()
    place = QPoint(5, 5)
    QApplication.sendEvent(
        importer.preview.cells.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, place)
    )
    menu = importer.preview.findChild(QMenu)
    click(menu, menu.actionGeometry(menu.actions()[0]).center())
    assert fitted(window).variables[0].kind == "number"


def test_a_refused_file_leaves_the_data_alone_and_can_be_corrected(window, importer, open_text):
    before = window.document.state
    open_text("v\n" + rows("{day}{n},5"))
    assert "comma" in window.banner.text.text() and window.document.state is before
    click(window.banner.action)
    choose(importer.preview.choices["decimal"], "comma")
    assert fitted(window).target[0] == 10.5 and fitted(window).variables[0].name == "row number"


def test_the_guessed_target_is_fitted_and_shown_until_confirmed(window, open_text):
    open_text(WIDE)
    assert fitted(window).target_variable.name == "y" and panel(window).guess.isVisible()
    click(panel(window).confirm)
    assert not panel(window).guess.isVisible()


def test_columns_scales_and_rows_each_change_in_one_step(window, open_text):
    open_text(WIDE)
    assert click_input(window, "wobble", NAME) == ["x", "group"]
    assert click_input(window, "x", LOG) == ["log₁₀ x", "group"]
    assert click_input(window, "x", ONLY) == ["log₁₀ x"]
    columns = panel(window)
    click(columns.inputs_log, QPoint(6, 8))
    click(columns.target_log, QPoint(6, 8))
    assert (fitted(window).variables[0].log, fitted(window).target_variable.log) == (False, True)
    type_into(columns.last, "20")
    assert fitted(window).n_rows == 20
    window.document.undo()
    assert fitted(window).n_rows == 30 and columns.last.text() == "30"
    choose(columns.target, "wobble")
    assert window.document.state.source.selection == Selection("wobble", ("x",))


@pytest.mark.parametrize(
    ("text", "point", "kept"), [(CLEAN, [3, 9], 1), (WIDE, [3, 1, 0, 9], 0)], ids=["x", "group"]
)
def test_a_drawn_point_survives_a_row_range_unless_categories_are_renumbered(
    window, open_text, text, point, kept
):
    open_text(text)
    window.guards.clear()
    window.document.edit(window.document.state.edits.add([point]))
    type_into(panel(window).last, "20")
    assert fitted(window).n_rows == 20 + kept


def test_a_text_target_goes_to_classify_and_back(window, open_text):
    open_text(WIDE)
    choose(panel(window).target, "group")
    assert window.view.name == "Classify" and fitted(window).target_variable.levels == ("a", "b")
    choose(panel(window).target, "y")
    assert window.view.name == "Fit" and fitted(window).target_variable.name == "y"


def test_reading_is_off_the_gui_thread_and_escape_stops_it(window, tmp_path, monkeypatch):
    threads, before = [], window.document.state

    def slow(path, run):
        threads.append(threading.current_thread())
        run.stop.wait(30)
        run.check()

    monkeypatch.setattr(reader, "read_table", slow)
    window.open_path(tmp_path / "large.csv")
    wait_until(lambda: threads)
    QTest.keyClick(window, Qt.Key.Key_Escape)
    settle(window, 10)
    assert threads[0] is not threading.main_thread() and window.document.state is before


def test_every_public_file_opens_with_no_question(window, importer, data_folder):
    for name, (n_rows, *_) in FACTS.items():
        window.open_path(path := data_folder / name)
        wait_until(lambda path=path: path.name in window.windowTitle() or window.banner.isVisible())
        assert window.document.state.source.table.n_rows == n_rows
        assert importer.preview is None or importer.preview.loaded.question is None
        assert window.document.state.rows().problem.n_rows > 0.95 * n_rows
    window.open_path(data_folder / "as-saved/HOBO_21498648.csv")
    wait_until(window.banner.isVisible)
    assert "comma" in window.banner.text.text()
