"""Links that give a column the role that its name or its values suggest."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtWidgets import QWidget

from ransac_explorer.core.notes import listed
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.gui.document import Document
from ransac_explorer.gui.importing.importer import Importer
from ransac_explorer.gui.importing.roles import with_role
from ransac_explorer.gui.panels.widgets import Button, column, row, tip
from ransac_explorer.gui.texts import shortened
from ransac_explorer.state.state import TableSource
from ransac_explorer.tables.coordinates import named_coordinates, of_points
from ransac_explorer.tables.hints import Hint
from ransac_explorer.tables.roles import hint
from ransac_explorer.tables.stacking import REPLICATE, SERIES, Layout, stackable

_MOST_LETTERS = 14  # of a name in a link


@dataclass(frozen=True)
class _Offer:
    caption: str
    hint: str
    take: Callable[[], None]


class Offers(QWidget):
    """Shows the first `most`. An input is offered as the group only `in_gallery`, before any choice."""

    def __init__(self, document: Document, importer: Importer, most: int, in_gallery: bool = False) -> None:
        super().__init__()
        self._document, self._importer, self._in_gallery = document, importer, in_gallery
        self._offers: list[_Offer] = []
        self.links = [Button(kind="link") for _ in range(most)]
        self.setLayout((row if in_gallery else column)(*self.links, None, spacing=8 if in_gallery else 0))
        for place, link in enumerate(self.links):
            link.clicked.connect(partial(self._take, place))

    def refresh(self) -> None:
        source = self._document.state.source
        self._offers = (
            self._found(source) if isinstance(source, TableSource) and not source.selection.classify else []
        )
        for place, link in enumerate(self.links):
            link.setVisible(place < len(self._offers))
            if place < len(self._offers):
                link.setText(self._offers[place].caption.replace("&", "&&"))
                link.setToolTip(tip(self._offers[place].hint))
        self.setVisible(bool(self._offers))

    def _take(self, place: int) -> None:
        self._offers[place].take()

    def _found(self, source: TableSource) -> list[_Offer]:
        table, selection, offers = source.table, source.selection, []
        if names := stackable(table):
            kind = "series" if SERIES in Layout.of(names).labels else f"{REPLICATE}s"
            stack = partial(self._importer.stack, self._document, names)
            offers.append(
                _Offer(
                    f"Stack {len(names):,} columns of {kind}",
                    f"Put {listed(names)} one under another.",
                    stack,
                )
            )
        if self._in_gallery and len(axes := named_coordinates(table)) > 1:
            offers.append(self._shapes(source, axes))
        free = [entry for entry in table.columns if entry.name != selection.target]
        for entry in free if selection.errors is None else ():
            if hint(entry) == Hint.ERRORS:
                offers.append(
                    self._role(
                        source,
                        "errors",
                        entry.name,
                        "Use '{}' as errors",
                        "Weigh each row by this standard deviation.",
                    )
                )
        for entry in free if selection.group is None else ():
            is_idle_group = hint(entry) == Hint.GROUP and entry.name not in selection.names
            if is_idle_group or (self._in_gallery and hint(entry) in (Hint.GROUP, Hint.REPLICATE)):
                offers.append(
                    self._role(
                        source, "group", entry.name, "Group by '{}'", "Fit each of its levels on its own."
                    )
                )
        return offers

    def _shapes(self, source: TableSource, axes: tuple[str, ...]) -> _Offer:
        shape = "plane" if len(axes) == 3 else "line"

        def take() -> None:
            self._importer.use(self._document, replace(source, selection=of_points(source.table, axes)))
            self._document.set(shape=shape, n_structures=AUTO)
            self._importer.confirm()

        return _Offer(
            f"Find {shape}s in {', '.join(axes)}", "Take these columns as the coordinates of points.", take
        )

    def _role(self, source: TableSource, role: str, name: str, caption: str, about: str) -> _Offer:
        def take() -> None:
            self._importer.use(self._document, replace(source, selection=with_role(source, role, name)))

        return _Offer(caption.format(shortened(name, _MOST_LETTERS)), about, take)
