"""A seeded user who works any control, key, menu or plot that is showing, and seldom waits."""

import random
import traceback
from collections import deque
from pathlib import Path

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QListView,
    QMessageBox,
    QSlider,
    QTableView,
    QToolButton,
)

from ransac_explorer.groups.driver import fit_problem
from ransac_explorer.gui.plots.plot import Plot
from tests.gui.driving import choose, click, drag, hover, press, scroll, settle, slide, type_into, wait_until

KEYS = "Ctrl+Z Ctrl+Shift+Z Space PgDown PgUp Home End Esc I O U Del 1 2 3 4 5 Ctrl+T Ctrl+1 Ctrl+S"
TYPED = (
    "0",
    "1",
    "2",
    "5",
    "12",
    "0.05",
    "0.3",
    "40%",
    "-3",
    "1e-300",
    "auto",
    "median",
    "",
    "<b>",
    "score > 2",
)
# How far these sliders may go, so that a run of thousands of actions ends in minutes.
REACH = {"rows": 0.45, "points": 0.45, "trials": 0.55}


def write_tables(folder):
    generator = np.random.default_rng(0)
    x, noise = np.linspace(0, 9, 90), generator.normal(0, 0.1, 90)
    y = np.where(generator.random(90) < 0.1, 9, np.sin(x) + noise)
    days = np.datetime64("2024-01-01") + np.arange(90)
    long = np.linspace(0, 9, 21_000)
    tables = {
        "curve.csv": {"x": x, "<i>y": y},
        "dated.csv": {"day": days, "level": y},
        "wide.csv": {"site": ["north", "south", "east"] * 30, "a": x, "b": noise.round(3), "y": y},
        "replicates.csv": {"dose": x[:30], "Rep1": y[:30], "Rep2": y[:30] + noise[30:60], "sd": 1 + x[:30]},
        "gaps.csv": {"run": np.arange(90) // 22, "a": x, "b": ["", "1", "2.5", "4", "3"] * 18, "y": y},
        "classes.csv": {"a": x, "b": y, "kind": np.where(x + noise > 4, "high", "low")},
        "long.csv": {"x": long, "y": long + generator.standard_t(2, len(long))},
        "points.csv": {"x": np.cos(x) + noise / 5, "y": np.sin(x), "z": x / 9 + noise[::-1]},
        "short.csv": {"x": [1], "y": [2]},
    }
    for name, columns in tables.items():
        lines = [columns, *zip(*columns.values(), strict=True)]
        (folder / name).write_text("\n".join(",".join(map(str, line)) for line in lines), encoding="utf-8")
    (folder / "damaged.ransac").write_bytes(b"PK not a project")


class RandomUser:
    """Reads and writes files only in `folder`. `log` holds the latest actions, for when one goes wrong."""

    def __init__(self, open_window, folder, seed):
        self.open_window, self.folder, self.random = open_window, Path(folder), random.Random(seed)
        self.window, self.log, self.checked = open_window(), deque(maxlen=25), 0
        self.crashes, self.menus_opened = {}, 0
        write_tables(self.folder)
        self.answerer = QTimer(interval=5, timeout=self.answer_dialog)
        self.answerer.start()

    def act(self):
        weights = {
            self.slide: 40,
            self.use_plot: 50,
            self.push_button: 40,
            self.press_key: 50,
            self.pick_from_list: 20,
            self.type_value: 16,
            self.use_menu: 16,
            self.use_context_menu: 20,
            self.use_table: 8,
            self.open_file: 5,
            self.open_example: 3,
            self.check: 10,
            self.close_and_reopen: 0.3,
        }
        try:
            self.random.choices(list(weights), list(weights.values()))[0]()
        except AssertionError:
            self.crashes.setdefault(traceback.format_exc(), list(self.log))
        QCoreApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.answer_dialog()
        self.window.activateWindow()
        if self.window.report:  # the window goes on after one, so one run can find several
            self.crashes.setdefault(self.window.report, list(self.log)[-6:])
            self.window.report = ""

    def any_of(self, kind):
        """A control of that kind that can be reached now, or None."""
        found = [
            widget
            for widget in self.window.findChildren(kind)
            if widget.isVisible() and widget.isEnabled() and widget.window() is self.window
        ]
        widget = self.random.choice(found) if found else None
        text = widget.text() if isinstance(widget, QAbstractButton) else ""
        self.log.append(
            f"{self.window.view.name}: {kind.__name__} {widget and widget.accessibleName()} {text}"
        )
        return widget

    def spot(self, widget):
        return QPoint(self.random.randrange(widget.width()), self.random.randrange(widget.height()))

    def slide(self):
        if slider := self.any_of(QSlider):
            reach = REACH.get(slider.accessibleName(), 1)
            slide(slider, self.random.uniform(0, reach), self.random.uniform(0, reach), steps=2)

    def use_plot(self):
        plots = list(self.window.view.plots().values())
        if not (plot := plots[0] if plots and self.random.random() < 0.6 else self.any_of(Plot)):
            return
        at, rows = self.spot(plot), plot.picture.rows
        if rows is not None and len(rows.ids) and self.random.random() < 0.5:
            row, view = self.random.randrange(len(rows.ids)), plot.view
            if view.left < rows.x[row] < view.right and 0 < view.y_pixels(rows.y[row]) < view.height:
                at = plot.position_of(rows.x[row], rows.y[row])
        gesture = self.random.choice(("click", "drag", "drag", "loop", "hover", "scroll", "double-click"))
        self.log.append(f"{gesture} on {plot.picture.title}")
        if gesture in ("click", "hover"):
            # In full screen, the offscreen platform's window is smaller than what it holds.
            on_screen = plot.mapTo(self.window, at).x() < self.window.windowHandle().width()
            (hover if gesture == "hover" and on_screen else click)(plot, at)
        elif gesture == "drag":
            drag(plot, at, at + QPoint(self.random.randint(-60, 60), self.random.randint(-60, 60)), steps=2)
        elif gesture == "loop":
            drag(
                plot,
                at,
                self.spot(plot),
                self.spot(plot),
                modifiers=Qt.KeyboardModifier.ShiftModifier,
                steps=1,
            )
        elif gesture == "scroll":
            scroll(plot, self.random.choice((-1200, -120, 120, 1200)), at)
        else:
            QTest.mouseDClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=at)
            QTest.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=at)

    def push_button(self):
        button = self.any_of(QAbstractButton)
        if isinstance(button, QToolButton) and button.menu() is not None:
            self.trigger_one_of(button.menu())
        elif button:
            click(button, QPoint(8, button.height() // 2))

    def press_key(self):
        self.log.append(key := self.random.choice(KEYS.split()))
        press(self.window, key)

    def pick_from_list(self):
        if (combo := self.any_of(QComboBox)) and combo.count():
            self.log.append(caption := combo.itemText(self.random.randrange(combo.count())))
            choose(combo, caption)

    def type_value(self):
        if field := self.any_of(QLineEdit):
            self.log.append(text := self.random.choice(TYPED))
            type_into(field, text)
            self.window.setFocus()

    def use_menu(self):
        self.trigger_one_of(self.random.choice(list(self.window.menus.values())))

    def use_context_menu(self):
        """Pick an entry or dismiss it. One that holds up its caller is dismissed by `answer_dialog`."""
        if not (widget := self.any_of(self.random.choice((Plot, Plot, Plot, QTableView, QLineEdit)))):
            return
        target = widget if isinstance(widget, QLineEdit) else widget.viewport()
        at = target.rect().center()
        self.log.append("right-click")
        QApplication.sendEvent(
            target, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, target.mapToGlobal(at))
        )
        if menu := QApplication.activePopupWidget():
            self.menus_opened += 1
            menu.close()
            if self.random.random() < 0.5:
                self.trigger_one_of(menu)

    def trigger_one_of(self, menu):
        menu.aboutToShow.emit()
        actions = [item for item in menu.actions() if item.isEnabled() and item.text() not in ("", "&Quit")]
        if actions:
            self.log.append((action := self.random.choice(actions)).text())
            self.trigger_one_of(action.menu()) if action.menu() else action.trigger()

    def use_table(self):
        if table := self.any_of(self.random.choice((QTableView, QHeaderView, QListView))):
            click(table, QPoint(self.random.randrange(table.width()), min(table.height() // 2, 30)))

    def open_file(self):
        self.log.append((path := self.any_file()).name)
        self.window.open_paths([path, *[self.any_file()] * (self.random.random() < 0.2)])

    def open_example(self):
        """The list of examples is one of many, and would seldom be picked from by chance."""
        if self.window.view.name == "Fit" and (source := self.window.view.data_panel.source).isVisible():
            self.log.append(caption := source.itemText(self.random.randrange(source.count())))
            choose(source, caption)

    def any_file(self):
        return self.random.choice(sorted(path for path in self.folder.iterdir() if path.is_file()))

    def answer_dialog(self):
        if popup := QApplication.activePopupWidget():
            popup.close()
        for dialog in self.window.findChildren(QDialog):
            if not dialog.isVisible() or dialog.findChild(QMessageBox):
                continue
            if isinstance(dialog, QMessageBox):
                self.random.choice(dialog.buttons()).click()
            elif isinstance(dialog, QFileDialog) and dialog.fileMode() != QFileDialog.FileMode.Directory:
                saving = dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave
                path = self.folder / f"saved.{dialog.defaultSuffix()}" if saving else self.any_file()
                dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
                dialog.accept()
                dialog.reject() if dialog.isVisible() else None
            else:
                dialog.reject()

    def rest(self):
        """Let the documents finish, and stop whatever else would run on for long."""
        window = self.window
        documents = [view.document for view in window.views.values() if view.document]

        def stop_the_rest():
            for view in window.views.values():
                if view.timeline:
                    view.timeline.pause()
            for job in window.runner.jobs:
                if job.label and not job.essential and job.label not in [item.label for item in documents]:
                    job.stop()
            return not window.runner.busy

        wait_until(stop_the_rest, 240)
        settle(window, 240)

    def check(self):
        """What is on screen belongs to the current state, and equals a fit made from scratch."""
        self.log.append("check")
        self.rest()
        view, document = self.window.view, self.window.document
        if document is None:
            return
        assert not document.in_gesture
        if not document.is_settled:
            assert "Stopped" in view.notice.text.text(), "a stale picture that does not say so"
            click(view.notice.action)
            self.rest()
        assert document.is_settled and not document.fitting
        if view.name == "Fit" and (result := document.result) is not None:
            assert view.scene.answer is document.answer and view.scene.request.place == view.timeline.place
            fresh = fit_problem(document.state.rows().problem, document.state.settings)
            np.testing.assert_array_equal(result.inlier_mask, fresh.inlier_mask)
            np.testing.assert_array_equal(result.fitted, fresh.fitted)
            self.checked += 1

    def close_and_reopen(self):
        self.log.append("close")
        if self.window.close():
            assert self.window.runner.close(patience=60) and not self.window.report
            closed, self.window = self.window, self.open_window()
            closed.deleteLater()
