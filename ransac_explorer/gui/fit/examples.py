"""The generated examples that the Fit view offers, and the panel that picks and tunes them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QWidget

from ransac_explorer.core.settings import Settings
from ransac_explorer.datasets import OUTLIER_KINDS, SCENES, SHAPES, Recipe, SceneRecipe
from ransac_explorer.gui.data_panel import DataPanel
from ransac_explorer.gui.fit.document import FitDocument, scene_settings
from ransac_explorer.gui.panels.controls import Span
from ransac_explorer.gui.window import Window
from ransac_explorer.state.state import Blank, State

_CURVE_SPANS = {
    "n_rows": Span(10, 1_000_000, 1, log=True),
    "noise": Span(0, 1),
    "outlier_share": Span(0, 0.9, percent=True),
}
_SCENE_SPANS = _CURVE_SPANS | {"noise": Span(0, 0.05, 0.0005)}


class FitDataPanel(DataPanel):
    """`form` has the controls of a generated curve, and `scene_form` those of a scene of shapes."""

    def __init__(self, window: Window, document: FitDocument, choose: Callable[[Any], None]) -> None:
        sources: list[Any] = [*map(Recipe, SHAPES), *map(SceneRecipe, SCENES), Blank()]
        examples = {source.title: source for source in sources}
        captions = {"outlier_kind": {kind: caption.lower() for kind, caption in OUTLIER_KINDS.items()}}
        super().__init__(window, document, examples, choose, Recipe, _CURVE_SPANS, captions)
        self.scene_form, self._scene_more = self.add_recipe(SceneRecipe, _SCENE_SPANS, omit=("scene",))
        self.chosen = _automatic_values
        self.refresh()

    @property
    def parts(self) -> dict[str, QWidget]:
        controls = {f"scene.{name}": control for name, control in self.scene_form.controls.items()}
        return {**controls, "scene.more": self._scene_more, **super().parts}


def _automatic_values(recipe: Recipe | SceneRecipe) -> dict[str, Any]:
    """What the recipe's automatic fields come to."""
    if isinstance(recipe, SceneRecipe):
        return {"n_structures": recipe.structure_count}
    return {"n_inputs": recipe.input_count, "outlier_kind": recipe.kind}


def example_state(source: Any, before: State) -> State:
    """The state that opens an example. Settings and sliders carry over from `before` where they suit it."""
    old, settings = before.source, Settings(method=before.settings.method)
    if isinstance(source, Recipe) and isinstance(old, Recipe):
        source = replace(old, shape=source.shape, n_inputs=source.n_inputs, outlier_kind=source.outlier_kind)
        if source.input_count == old.input_count and not SHAPES[source.shape].runs:
            settings = before.settings
    elif isinstance(source, SceneRecipe):
        settings = scene_settings(source)
    return State(source, settings, both=before.both)
