"""Where a view's data comes from: an example with its recipe, a blank sheet, or the user's table."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy, QWidget

from ransac_explorer.gui.document import Document
from ransac_explorer.gui.panels.controls import Form, Span
from ransac_explorer.gui.panels.widgets import Choice, Fold, column, holder, label, row, styled, tip
from ransac_explorer.gui.window import Window
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import TableSource

_CURRENT = "current"


class DataPanel(QFrame):
    """`examples` maps captions to sources, and `choose` is called with the one picked.

    The recipe's fields in `spans` get sliders, those in `omit` get no control, and the rest go under "More".
    Changing a field in `reshaping` generates different rows, so it drops the hand edits.
    """

    def __init__(
        self,
        window: Window,
        document: Document,
        examples: Mapping[str, Any],
        choose: Callable[[Any], None],
        recipe_class: type,
        spans: Mapping[str, Span],
        captions: Mapping[str, Mapping[Any, str]] | None = None,
        omit: tuple[str, ...] = ("shape",),
        reshaping: tuple[str, ...] = ("n_rows", "n_inputs"),
    ) -> None:
        super().__init__()
        styled(self, "card")
        self._window, self.document = window, document
        self._examples, self._choose, self._reshaping = dict(examples), choose, reshaping
        self._recipes: dict[type, tuple[Form, QWidget]] = {}
        self.chosen: Callable[[Any], Mapping[str, Any]] = lambda recipe: {}
        self.source = Choice(hint="The data to fit")
        self.opener = QPushButton("Open…")
        self.opener.setToolTip(tip("Open a table or a project (Ctrl+O), or drop one here."))
        self._columns: QWidget | None = None
        self._picker = holder(row(self.source, self.opener))
        self.source.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._layout = column(label("Data", "heading"), self._picker, spacing=7, margin=9)
        self.setLayout(self._layout)
        self.form, self.more = self.add_recipe(recipe_class, spans, captions, omit)
        self.source.chosen.connect(self._pick)
        self.opener.clicked.connect(window.open_requested)
        document.reconfigured.connect(self.refresh)
        self.refresh()

    def add_recipe(
        self,
        recipe_class: type,
        spans: Mapping[str, Span],
        captions: Mapping[str, Mapping[Any, str]] | None = None,
        omit: tuple[str, ...] = (),
    ) -> tuple[Form, Fold]:
        """The controls of a kind of recipe, which show while the source is one."""
        form = Form(
            recipe_class, partial(self._set, recipe_class), self, self.document, spans, captions, omit
        )
        more = Fold("More", *(control for name, control in form.controls.items() if name not in spans))
        self._recipes[recipe_class] = form, holder(column(*(form[name] for name in spans), more, spacing=6))
        self._layout.addWidget(self._recipes[recipe_class][1])
        return form, more

    @property
    def parts(self) -> dict[str, QWidget]:
        controls = {f"data.{name}": control for name, control in self.form.controls.items()}
        return {"data": self, "data.source": self._picker, "data.more": self.more, **controls}

    def refresh(self) -> None:
        source = self.document.state.source
        options = {caption: caption for caption in self._examples}
        listed = not isinstance(source, TableSource) and source.title in options
        self.source.offer(options if listed else {_CURRENT: source.title, **options})
        self.source.show_value(source.title if listed else _CURRENT)
        for recipe_class, (form, controls) in self._recipes.items():
            controls.setVisible(isinstance(source, recipe_class))
            if isinstance(source, recipe_class):
                form.show(source, self.chosen(source))
        if isinstance(source, TableSource) and self._columns is None and self._window.column_panel:
            self._columns = self._window.column_panel(self.document)
            self._layout.addWidget(self._columns)
        if self._columns is not None:
            self._columns.setVisible(isinstance(source, TableSource))

    def _pick(self, caption: str) -> None:
        if caption in self._examples and self._window.may_discard(self.document):
            self._choose(self._examples[caption])
        self.refresh()

    def _set(self, recipe_class: type, /, **values: Any) -> None:
        state = self.document.state
        is_recipe = isinstance(state.source, recipe_class)
        if is_recipe and (recipe := replace(state.source, **values)) != state.source:
            reshaped = any(name in self._reshaping for name in values)
            self.document.change(source=recipe, edits=Edits() if reshaped else state.edits)
