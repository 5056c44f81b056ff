"""The Export menu, "Copy as Python", and the entries that every plot's own menu gets."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakSet

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QGuiApplication, QImage
from PySide6.QtWidgets import QMenu

from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.formats.project import source_path
from ransac_explorer.gui.document import Answer, Document
from ransac_explorer.gui.exporting.column_dialogs import ask_row_label
from ransac_explorer.gui.exporting.dialogs import ask_destination
from ransac_explorer.gui.exporting.figure_dialog import FigureDialog
from ransac_explorer.gui.exporting.figure_style import FigureStyle
from ransac_explorer.gui.exporting.figures import FORMATS, Panel, image_of, save_figure, sheet_of
from ransac_explorer.gui.exporting.projects import Projects
from ransac_explorer.gui.exporting.writing import Export
from ransac_explorer.gui.fit.view import FitView
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.runner import Job, Work
from ransac_explorer.gui.window import Window
from ransac_explorer.state.state import TableSource

_TABLES = ("csv", "xlsx", "tsv")


class Exports(QObject):
    """`actions` holds each entry under the word that it adds to a suggested file name."""

    def __init__(self, window: Window, projects: Projects) -> None:
        super().__init__(window)
        self._window, self._projects = window, projects
        self._jobs: WeakSet[Job] = WeakSet()
        self.actions: dict[str, QAction] = {}
        window.menus["File"].addSeparator()
        self.menu = window.menus["File"].addMenu("&Export")
        self._add_table("rows", "&Rows with their verdicts…", "Ctrl+E")
        self._add_table("inliers", "&Inliers only…")
        self._add_table("cleaned", "C&leaned series…")
        self._add_table("curve", "&Curve on a grid…")
        self._add("parameters", "Param&eters…", _TABLES, Export.parameters)
        self.wide = self.menu.addAction("Stacked columns side &by side again")
        self.wide.setCheckable(True)
        self.wide.setChecked(True)
        self.menu.aboutToShow.connect(self._offer_shape)
        self.menu.addSeparator()
        self._add("model", "&Model…", ("json",), Export.model)
        self._add("script", "Python &script…", ("py",), Export.script)
        self.menu.addSeparator()
        self.actions["figure"] = self.menu.addAction("&Figure…", self._lay_out_figure)
        for view in window.views.values():
            if isinstance(view, FitView):
                view.figure_wanted.connect(self._lay_out_figure)
        self.plot_menu = self.menu.addMenu("One &plot")
        self.plot_menu.aboutToShow.connect(self._list_plots)
        self.all_plots = self.menu.addAction("&All plots as one figure…", self._save_all_plots)
        self.actions["report"] = self.menu.addAction("Repor&t…", self._save_report)
        self.actions["copy"] = window.add_action("File", "Copy as &Python", self._copy_script, "Ctrl+Shift+C")
        window.view_changed.connect(self._follow_view)
        window.closed.connect(self._finish_jobs)
        self._follow_view()

    def _add(self, name: str, text: str, suffixes: tuple[str, ...], write: Any, *keys: str) -> None:
        slot = partial(self._export, name, suffixes, lambda export: partial(write, export))
        self.actions[name] = self._window.add_action(None, text, slot, *keys)
        self.menu.addAction(self.actions[name])

    def _add_table(self, kind: str, text: str, *keys: str) -> None:
        self._add(kind, text, _TABLES, lambda export, run: export.table(kind, run), *keys)

    def _offer_shape(self) -> None:
        source = self._window.document and self._window.document.state.source
        self.wide.setVisible(isinstance(source, TableSource) and bool(source.table.options.stack))

    def _follow_view(self) -> None:
        document = self._window.document
        for action in self.actions.values():
            action.setEnabled(document is not None)
        classifies = document is not None and not isinstance(document.state.settings, Settings)
        for name in ("cleaned", "curve", "parameters"):
            self.actions[name].setVisible(not classifies)
        self.actions["figure"].setVisible(isinstance(self._window.view, FitView))
        self.actions["inliers"].setText("Trusted rows &only…" if classifies else "Inliers &only…")
        for plot in self._window.view.findChildren(Plot):
            if not plot.property("exports"):
                plot.setProperty("exports", True)
                plot.menu_builders.append(partial(self._add_plot_entries, plot))

    def _export(self, name: str, suffixes: tuple[str, ...], prepare: Callable[[Export], Work]) -> None:
        document = self._window.document
        if document is None or not self._has_result(document):
            return
        if (path := ask_destination(self._window, f"Export the {name}", suffixes, name)) is None:
            return

        def start(answer: Answer) -> None:
            assert answer.rows is not None
            export = Export(
                answer.state, answer.rows, answer.result, path, self._sources(), self.wide.isChecked()
            )
            self._write(path, prepare(export))

        self._when_settled(document, start)

    def _save_report(self) -> None:
        def prepare(export: Export) -> Work:
            return partial(export.report, sheet_of([*view.plots().values()]), row_label or "")

        view, document = self._window.view, self._window.document
        if document is not None and self._has_result(document):
            row_label = ask_row_label(self._window, document.state)
            if row_label is not None:
                self._export("report", ("html",), prepare)

    def _copy_script(self) -> None:
        def start(answer: Answer) -> None:
            def work(run: Run) -> str:
                from ransac_explorer.export.script import python_script

                return python_script(answer.state, answer.rows, run)

            self._window.runner.start(work, done, label="Writing the script")

        def done(script: str) -> None:
            QGuiApplication.clipboard().setText(script)
            self._window.say(
                "Copied a script that repeats this result. It names the data's file, or holds the rows used."
            )

        if (document := self._window.document) is not None and self._has_result(document):
            self._when_settled(document, start)

    def _list_plots(self) -> None:
        self.plot_menu.clear()
        for title, plot in self._window.view.plots().items():
            self.plot_menu.addAction(f"{title.replace('&', '&&')}…", partial(self._save_plots, [plot], title))

    def _add_plot_entries(self, plot: Plot, menu: QMenu) -> None:
        menu.addSeparator()
        menu.addAction("Save as a figure…", partial(self._save_plots, [plot], plot.picture.title))
        menu.addAction("Copy as an image", partial(self._copy_image, plot))

    def _save_all_plots(self) -> None:
        self._save_plots(list(self._window.view.plots().values()), "plots")

    def _save_plots(self, plots: Sequence[Plot], name: str) -> None:
        if not plots:
            self._window.complain("There is no plot to export yet.")
        elif path := ask_destination(self._window, "Save as a figure", FORMATS, name):

            def start(_: Any = None) -> None:
                panels, sources = sheet_of(plots), self._sources()
                self._write(path, lambda run: save_figure(path, panels, *sources))

            document = self._window.document
            if document is not None and document.fitting:
                self._when_settled(document, start)
            else:
                self._when_drawn(start)

    def _lay_out_figure(self) -> None:
        view = self._window.view
        if not isinstance(view, FitView) or not self._has_result(view.document):
            return
        dialog = FigureDialog(self._window, view.data_plot, FigureStyle.of(view.figure))
        before, accepted, figure = dialog.figure, dialog.exec(), dialog.figure
        if figure != before:
            view.figure = figure.stored()
            self._projects.refresh_mark()
        dialog.deleteLater()
        if accepted and (path := ask_destination(self._window, "Save the figure", FORMATS[::-1], "figure")):

            def start(_: Answer) -> None:
                panels, sources = [figure.panel(view.data_plot)], self._sources()
                self._write(path, lambda run: save_figure(path, panels, *sources))

            self._when_settled(view.document, start)

    def _copy_image(self, plot: Plot) -> None:
        def done(image: QImage) -> None:
            QGuiApplication.clipboard().setImage(image)
            self._window.say("Copied the plot.")

        panel = Panel.of(plot)
        self._window.runner.start(lambda run: image_of([panel]), done)

    def _has_result(self, document: Document) -> bool:
        """Whether there is a result, or one may yet come. If not, it tells the user."""
        if failed := document.is_settled and document.result is None:
            self._window.complain(
                f"There is no result to export. {document.answer and document.answer.error}"
            )
        return not failed

    def _when_settled(self, document: Document, start: Callable[[Answer], None]) -> None:
        """Only the full answer to the present state is exported, never a provisional or older one."""
        state = document.state

        def settled() -> None:
            if document.state is not state:
                self._window.complain("Nothing was exported, since the fit was changed before it ended.")
            elif self._has_result(document) and document.answer is not None:
                self._when_drawn(partial(start, document.answer))

        if document.is_settled:
            settled()
            return
        self._window.say("The export will follow the fit.")
        document.settled.connect(settled, Qt.ConnectionType.SingleShotConnection)
        if not document.fitting:
            document.refit()

    def _when_drawn(self, start: Callable[[], None]) -> None:
        """Call `start` once the plots show the answer: drawing is done by the jobs that have no label."""
        if any(not job.label for job in self._window.runner.jobs):
            again = partial(self._when_drawn, start)
            self._window.runner.jobs_changed.connect(again, Qt.ConnectionType.SingleShotConnection)
        else:
            start()

    def _sources(self) -> tuple[Path | None, ...]:
        documents = [view.document for view in self._window.views.values() if view.document is not None]
        return tuple(
            path for item in documents for path in (source_path(item.state), self._projects.path_of(item))
        )

    def _write(self, path: Path, work: Work) -> None:
        window = self._window
        self._jobs.add(window.runner.start(work, lambda _: window.say(f"Wrote {path}"), label="Exporting"))

    def _finish_jobs(self) -> None:
        """Esc stops an export, but closing the window lets it finish."""
        for job in self._jobs:
            job.essential = not job.stopped
