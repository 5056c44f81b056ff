"""What a lesson changes in its view as it goes on."""

from dataclasses import replace
from typing import Any

import msgspec

from ransac_explorer.core.records import Record
from ransac_explorer.formats.methods import ParameterValues, restored_values
from ransac_explorer.state.state import State


class PlacedRecord(Record, frozen=True, forbid_unknown_fields=True):
    """Rows to move, and the inputs and target of each."""

    placed: list[int]
    values: list[list[float]]


class Change(Record, frozen=True, omit_defaults=True):
    """How the view differs from the lesson's opening. `data` holds fields of a generator's recipe."""

    caption: str = ""
    data: ParameterValues = msgspec.field(default_factory=dict)
    settings: ParameterValues = msgspec.field(default_factory=dict)
    edits: PlacedRecord | None = None
    display: dict[str, Any] = msgspec.field(default_factory=dict)

    def applied_to(self, state: State) -> State:
        """Raises `ValueError` if it does not suit the state."""
        if not (self.data or self.settings or self.edits):
            return state
        try:
            return replace(
                state,
                source=replace(state.source, **self.data) if self.data else state.source,
                settings=replace(state.settings, **restored_values(self.settings)),
                edits=state.edits.place(self.edits.placed, self.edits.values) if self.edits else state.edits,
            )
        except TypeError as error:
            raise ValueError("This step of the lesson does not suit its data.") from error
