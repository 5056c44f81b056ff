"""What the Fit view shows of a table until its columns have been chosen, and whenever it is asked to."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, QObject, QPoint, Qt
from PySide6.QtWidgets import QListView, QMenu

from ransac_explorer.core.notes import counted
from ransac_explorer.core.run import Run
from ransac_explorer.gui.fit.view import Cover, FitView
from ransac_explorer.gui.importing import roles
from ransac_explorer.gui.importing.importer import Importer
from ransac_explorer.gui.importing.offers import Offers
from ransac_explorer.gui.overview.tiles import ColumnTile, PairTile, TileList
from ransac_explorer.gui.panels.widgets import Button, OneLine, card, column, holder, label, row
from ransac_explorer.gui.runner import Lane
from ransac_explorer.gui.window import Window
from ransac_explorer.state.state import TableSource
from ransac_explorer.tables.overview import Overview
from ransac_explorer.tables.roles import left_out
from ransac_explorer.tables.selection import Selection
from ransac_explorer.tables.table import Column

_MOST_PAIRS = 60
_ABOUT_COLUMNS = "Click columns to see their pairs or to stack them. Right-click for a role."


class FirstLook(QObject):
    """`button` opens it. Choosing a target or inputs, here or in the Data panel, closes it."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._lane = window, Lane(window.runner, self)
        self._view: FitView = window.view_named("Fit")
        self._document = self._view.document
        (self._importer,) = window.findChildren(Importer)
        self._overview: Overview | None = None
        self._seen: Any = None  # the source when it was last looked at
        self.button = Button(
            "Columns", "overview", "A scatter plot for each pair of columns (Ctrl+L)", "tool"
        )
        self.button.setCheckable(True)
        self.button.hide()
        self._view.options.layout().insertWidget(0, self.button)
        self.pairs, self.columns = TileList("Pairs of columns", 140, 155), TileList("Columns", 40)
        self.pairs.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.columns.setSelectionMode(QListView.SelectionMode.MultiSelection)
        self.columns.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.offers = Offers(self._document, self._importer, 3, in_gallery=True)
        self.about = OneLine(kind="muted")
        self.from_all, self.stack = Button(kind="link"), Button(kind="link")
        self._centre = holder(
            column(
                row(label("Click a plot to fit it", "heading"), self.about),
                self.offers,
                self.pairs,
                spacing=3,
            )
        )
        hint = label(_ABOUT_COLUMNS, "muted", wrap=True)
        self._side = card(hint, row(self.from_all, self.stack, None), self.columns, title="Columns", margin=7)
        for widget in (self._centre, self._side):
            widget.setParent(self._view)
            widget.hide()
        window.add_action("View", "First &look at the columns", self._toggle, "Ctrl+L")
        self.button.toggled.connect(self._opened_or_closed)
        self.pairs.clicked.connect(self._fit_pair)
        self.columns.selectionModel().selectionChanged.connect(self._ask)
        self.columns.customContextMenuRequested.connect(self._show_menu)
        self.from_all.clicked.connect(lambda: self._fit_from_all(self._chosen[0].name))
        self.stack.clicked.connect(
            lambda: self._importer.stack(self._document, [item.name for item in self._chosen])
        )
        self._document.reconfigured.connect(self._follow)
        self._importer.guess_changed.connect(self._close)
        window.table_opened.connect(
            lambda is_guess: self.button.setChecked(is_guess and window.view is self._view)
        )

    @property
    def _source(self) -> TableSource:
        return self._document.state.source

    @property
    def _chosen(self) -> list[Column]:
        places = sorted(index.row() for index in self.columns.selectionModel().selectedIndexes())
        return [self.columns.tiles[place].column for place in places]

    def _toggle(self) -> None:
        if isinstance(self._source, TableSource):
            self.button.setChecked(self._window.view is not self._view or not self.button.isChecked())
            self._window.show_view("Fit")

    def _close(self) -> None:
        self.button.setChecked(False)

    def _follow(self) -> None:
        source, before, is_table = self._source, self._seen, isinstance(self._source, TableSource)
        self._seen = source
        self.button.setVisible(is_table and len(source.table.columns) > 2)
        self._view.fit_toolbar()
        if not (is_table and isinstance(before, TableSource) and before.table.lines is source.table.lines):
            self._overview = None
            for tiles in (self.pairs, self.columns):
                tiles.show_tiles([])
            self._close()
        if source is before or not self.button.isChecked():
            return
        old, new = before.selection, source.selection
        if (old.target, old.inputs) == (new.target, new.inputs) or roles.is_other_role(old, new):
            self._ask()
        else:
            self._close()

    def _opened_or_closed(self, is_open: bool) -> None:
        if is_open:
            table = self._source.table
            self._view.set_cover(
                Cover(
                    self._centre,
                    self._side,
                    f"{counted(table.n_rows, 'row')}  ·  {counted(len(table.columns), 'column')}",
                )
            )
            self._ask()
        else:
            self._lane.stop()
            self._view.set_cover(None)

    def _ask(self) -> None:
        if not self.button.isChecked():
            return
        chosen = self._chosen
        numbers = all(item.kind == "number" for item in chosen)
        self.from_all.setText("Fit it from all the other columns")
        self.from_all.setVisible(len(chosen) == 1 and numbers)
        self.stack.setText(f"Stack these {len(chosen)} columns")
        self.stack.setVisible(len(chosen) > 1 and numbers and not self._source.table.options.stack)
        self.offers.refresh()
        is_guess = self._source.selection is self._importer.unconfirmed
        self._lane.submit(partial(_tiles, self._source, self._overview, chosen, is_guess), self._show)

    def _show(self, found: tuple[Overview, list[PairTile], list[ColumnTile], int]) -> None:
        overview, pairs, columns, n_pairs = found
        if overview.table is getattr(self._source, "table", None):
            self._overview = overview
            self.pairs.show_tiles(pairs)
            self.columns.show_tiles(columns)
            some = (
                f"the {len(pairs)} strongest of {n_pairs:,}"
                if n_pairs > len(pairs)
                else "the strongest relations first"
            )
            self.about.setText(some if pairs else "there is no pair of columns to plot")

    def _use(self, selection: Selection, closing: bool) -> None:
        if selection != self._source.selection:
            self._importer.use(self._document, replace(self._source, selection=selection))
        if closing:
            self._importer.confirm()

    def _fit_pair(self, index: QModelIndex) -> None:
        if index.isValid():
            pair = self.pairs.tiles[index.row()].pair
            self._use(roles.with_pair(self._source, pair.x.name, pair.y.name), closing=True)

    def _fit_from_all(self, name: str) -> None:
        inputs = roles.usable_inputs(self._source, name)
        self._use(roles.changed(self._source, target=name, inputs=inputs), closing=True)

    def _show_menu(self, at: QPoint) -> None:
        if not (index := self.columns.indexAt(at)).isValid():
            return
        source, entry, menu = self._source, self.columns.tiles[index.row()].column, QMenu(self.columns)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        name, is_other = entry.name, entry.name != source.selection.target
        if entry.kind == "number":
            menu.addAction("Fit it from all the other columns", partial(self._fit_from_all, name))
        if is_other:
            menu.addAction(
                "Use it as the only input", partial(self._use, roles.changed(source, inputs=(name,)), True)
            )
            menu.addAction("Group by it", partial(self._use, roles.with_role(source, "group", name), False))
        if is_other and entry.kind == "number":
            menu.addAction(
                "Use it as the errors", partial(self._use, roles.with_role(source, "errors", name), False)
            )
        menu.popup(self.columns.viewport().mapToGlobal(at))


def _tiles(
    source: TableSource, known: Overview | None, chosen: list[Column], is_guess: bool, run: Run
) -> tuple[Overview, list[PairTile], list[ColumnTile], int]:
    table, selection = source.table, source.selection
    overview = known if known and known.table is table else Overview.of(table)
    names, groups = {item.name for item in chosen}, None
    if selection.group is not None:
        values = table.column(selection.group).values
        groups = np.where(np.isnan(values), np.nan, np.unique(values, return_inverse=True)[1])[overview.rows]
    pairs = [
        pair
        for pair in overview.pairs
        if selection.group not in (both := {pair.x.name, pair.y.name}) and (not names or names & both)
    ]
    used = {} if is_guess else dict.fromkeys(selection.inputs, "input") | {selection.target: "target"}
    used |= {name: role for name, role in ((selection.group, "group"), (selection.errors, "errors")) if name}
    reasons = {
        name: f"left out: {why}"
        for name, why in left_out(table, table.column(selection.target)).items()
        if name not in selection.names
    }
    columns = [
        ColumnTile(
            item,
            overview.histograms[item.name],
            used.get(item.name, ""),
            reasons.get(item.name) or _contents(item),
        )
        for item in table.columns
    ]
    return (
        overview,
        [PairTile.of(pair, overview.rows, groups) for pair in pairs[:_MOST_PAIRS]],
        columns,
        len(pairs),
    )


def _contents(item: Column) -> str:
    if item.kind == "text":
        return f"{item.n_categories:,} levels: {', '.join(item.levels[:8])}"
    ends = (item.show(end) if item.kind == "date" else f"{end:.6g}" for end in item.extent or ())
    return " to ".join(ends)
