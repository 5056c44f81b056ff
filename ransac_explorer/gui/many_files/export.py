"""Writing one table of parameters for many files, and each file's rows and figure."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject

from ransac_explorer.batch import DataFile, Report, each_file
from ransac_explorer.core.notes import counted, listed
from ransac_explorer.core.run import Run
from ransac_explorer.core.sheet import Sheet
from ransac_explorer.formats.project import source_path
from ransac_explorer.gui.exporting.figure_style import FigureStyle
from ransac_explorer.gui.exporting.figures import save_figure
from ransac_explorer.gui.exporting.offscreen import hidden_plots
from ransac_explorer.gui.exporting.writing import Export
from ransac_explorer.gui.fit.scene import Director
from ransac_explorer.gui.fit.view import FitView
from ransac_explorer.gui.many_files.jobs import Batch
from ransac_explorer.gui.plots.picture import Picture


@dataclass(frozen=True, eq=False)
class _Written:
    sheet: Sheet
    picture: Picture


class BatchExport(QObject):
    """The parameters go to `path`, and the rest to a new folder beside it, so that nothing is overwritten.

    A figure is laid out on the window's thread, so each file takes a job for its rows and one for its figure.
    """

    def __init__(self, view: FitView, batch: Batch, path: Path, wide: bool) -> None:
        super().__init__(view)
        self._window, self._batch, self._path, self._wide = view.main_window, batch, path, wide
        self._request = replace(view.request(), place=None, results=True, focus=None, followed=())
        self._style, self._waiting = FigureStyle.of(view.figure), list(batch.files)
        self._sources = source_path(batch.state), *(file.path for file in batch.files)
        self._sheets: dict[str, Sheet] = {}
        self._failed: list[str] = []
        names = (f"{path.stem}-files" + (f"-{number}" if number > 1 else "") for number in count(1))
        self.folder = next(folder for folder in map(path.with_name, names) if not folder.exists())
        self._start(self._prepare, self._go_on)

    def _start(self, work: Any, done: Any) -> None:
        total = len(self._batch.files)
        label = f"Exporting {max(total - len(self._waiting), 1):,} of {total:,}"
        self._window.runner.start(work, done, label=label)

    def _prepare(self, run: Run) -> None:
        from ransac_explorer.export.writer import check_table_destination

        check_table_destination(self._path, *self._sources)
        self.folder.mkdir()

    def _go_on(self, _: Any = None) -> None:
        if self._waiting:
            file = self._waiting.pop(0)
            self._start(lambda run: next(each_file([file], partial(self._write_rows, run), run)), self._draw)
        else:
            self._start(self._write_parameters, self._finish)

    def _write_rows(self, run: Run, file: DataFile) -> _Written:
        answer = self._batch.answer(file, run)
        path = file.destination(self.folder / f"rows{self._path.suffix}")
        assert answer.rows is not None
        Export(answer.state, answer.rows, answer.result, path, (file.path,), self._wide).table("rows", run)
        return _Written(answer.result.sheet, Director().scene(answer, self._request).pictures["data"])

    def _draw(self, report: Report[_Written]) -> None:
        if report.found is None:
            self._failed.append(report.file.name)
            self._go_on()
            return
        self._sheets[report.file.name] = report.found.sheet
        (plot,) = hidden_plots([report.found.picture])
        style = replace(self._style, title=self._style.title or report.file.name)
        try:
            panel = style.panel(plot)
        except ValueError:  # a range that suited another file
            panel = replace(style, x_range=(None, None), y_range=(None, None)).panel(plot)
        self._start(
            lambda run: save_figure(report.file.destination(self.folder / "figure.png"), [panel]), self._go_on
        )

    def _write_parameters(self, run: Run) -> bool:
        from ransac_explorer.export.results import parameter_columns
        from ransac_explorer.export.writer import write_columns

        if has_any := any(sheet.fit.coefficients for sheet in self._sheets.values()):
            write_columns(
                self._path, parameter_columns(self._sheets, self._batch.state.source.table), *self._sources
            )
        return has_any

    def _finish(self, has_parameters: bool) -> None:
        table = (
            f"{self._path.name}, and "
            if has_parameters
            else "no table, since the models have no parameters, but "
        )
        words = f"Wrote {table}the rows and figures of {counted(len(self._sheets), 'file')} in {self.folder}."
        if self._failed:
            words += f" Nothing came of {listed(self._failed)}."
        self._window.banner.tell([words])
        self.deleteLater()
