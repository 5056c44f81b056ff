"""Where scripts exported by version 0.1.0 look for `Selection` and `select`."""

from ransac_explorer.tables.selection import Selection, select

__all__ = ["Selection", "select"]
