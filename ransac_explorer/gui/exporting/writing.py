"""The exports of a finished fit. Each runs on a worker thread, so its slow imports never stall the window."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ransac_explorer.core.atomic import write_text
from ransac_explorer.core.run import Run
from ransac_explorer.formats.model import SavedModel, write_model
from ransac_explorer.state.state import Rows, State


@dataclass(frozen=True, eq=False)
class Export:
    """What is on screen, where it goes, and the files that it must not replace."""

    state: State
    rows: Rows
    result: Any
    path: Path
    sources: tuple[Path | None, ...]
    wide: bool = False  # whether a stacked table's rows go back to the shape of its file

    def table(self, kind: str, run: Run) -> None:
        from ransac_explorer.export.tables import table_of_result
        from ransac_explorer.export.writer import write_columns

        write_columns(
            self.path, table_of_result(kind, self.rows, self.result, self.wide), *self.sources, run=run
        )

    def parameters(self, run: Run) -> None:
        from ransac_explorer.export.results import parameter_columns
        from ransac_explorer.export.rows import source_table
        from ransac_explorer.export.writer import write_columns

        columns = parameter_columns({self.state.source.title: self.result.sheet}, source_table(self.rows))
        write_columns(self.path, columns, *self.sources, run=run)

    def model(self, run: Run) -> None:
        result = self.result
        write_model(
            self.path,
            SavedModel.of(result.predictor, result.settings, getattr(result, "sheet", None)),
            *self.sources,
        )

    def script(self, run: Run) -> None:
        from ransac_explorer.export.script import python_script

        write_text(self.path, python_script(self.state, self.rows, run), *self.sources)

    def report(self, panels: Sequence[Any], row_label: str, run: Run) -> None:
        from ransac_explorer.export.report import report_html
        from ransac_explorer.gui.exporting.figures import render

        plots = list(run.serial().map(lambda panel: (panel.title, render([panel], "png", 240)), panels))
        page = report_html(self.state.source.title, self.rows, self.result, plots, row_label)
        run.check()
        write_text(self.path, page, *self.sources)
