"""Where scripts exported by version 0.1.0 look for `Edits`."""

from ransac_explorer.state.edits import Edits

__all__ = ["Edits"]
