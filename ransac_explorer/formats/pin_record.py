"""The fits that are pinned for comparison, as a project stores them."""

import math
import zipfile
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Ints, Mask
from ransac_explorer.core.records import Json, Record
from ransac_explorer.datasets import Recipe, SceneRecipe
from ransac_explorer.formats.archive import ArrayMember, Members
from ransac_explorer.formats.methods import (
    ParameterValues,
    parameter_values,
    predictor_form,
    settings_from,
    stored_if_possible,
    with_parameters,
)
from ransac_explorer.formats.state_record import EditsRecord
from ransac_explorer.formats.table_record import SelectionRecord
from ransac_explorer.state.state import State, TableSource


@dataclass(frozen=True)
class SavedPin:
    """`flagged` follows the rows named in `ids`. `predictor` is None if it had no stored form.

    Two are equal if they have one letter and the very same state, from which the rest follows.
    """

    letter: str
    state: State
    predictor: Any = field(compare=False)
    ids: Ints = field(compare=False)
    flagged: Mask = field(compare=False)
    error: float = field(compare=False)


class PinRecord(Record, frozen=True):
    """`selection`, `recipe` and `edits` are None where they are those of the project itself."""

    letter: str
    settings: ParameterValues
    ids: ArrayMember
    flagged: ArrayMember
    both: bool = False
    selection: SelectionRecord | None = None
    recipe: ParameterValues | None = None
    edits: EditsRecord | None = None
    predictor: Json | None = None
    error: float | None = None

    @classmethod
    def of(cls, pin: SavedPin, shown: State, members: Members) -> "PinRecord":
        state = pin.state
        source = None if state.source is shown.source else state.source
        return cls(
            letter=pin.letter,
            settings=parameter_values(state.settings),
            ids=members.add(pin.ids),
            flagged=members.add(pin.flagged),
            both=state.both,
            selection=SelectionRecord.of(source.selection) if isinstance(source, TableSource) else None,
            recipe=parameter_values(source) if isinstance(source, Recipe | SceneRecipe) else None,
            edits=None if state.edits is shown.edits else EditsRecord.of(state.edits, members),
            predictor=stored_if_possible(state.settings.method, pin.predictor),
            error=pin.error if math.isfinite(pin.error) else None,
        )

    def pin(self, shown: State, archive: zipfile.ZipFile) -> SavedPin:
        source, settings = shown.source, settings_from(self.settings)
        if self.selection is not None:
            source = replace(source, selection=self.selection.selection())
        if self.recipe is not None:
            source = with_parameters(SceneRecipe if "scene" in self.recipe else Recipe, self.recipe)
        edits = shown.edits if self.edits is None else self.edits.edits(archive)
        state = State(source, settings, edits, self.both)
        ids, flagged = self.ids.read(archive, np.int64), self.flagged.read(archive, bool)
        if ids.shape != flagged.shape or type(settings) is not type(shown.settings):
            raise ValueError("a pinned fit does not match its rows")
        return SavedPin(
            letter=self.letter,
            state=shown if state.same_as(shown) else state,
            predictor=None
            if self.predictor is None
            else predictor_form(settings.method).restored(self.predictor),
            ids=ids,
            flagged=flagged,
            error=math.nan if self.error is None else self.error,
        )
