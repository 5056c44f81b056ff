"""The vertices of a PLY file."""

import io

import numpy as np
from trimesh.exchange.ply import load_ply


def read_vertices(data: bytes) -> tuple[dict[str, np.ndarray], list[str]]:
    """Each property of the vertices that is one number, and notes on what else the file holds."""
    try:
        with np.errstate(invalid="ignore"):
            mesh = load_ply(io.BytesIO(data), fix_texture=False, skip_materials=True)
        elements = mesh["metadata"]["_ply_raw"]
        vertices = elements["vertex"]
        columns = {name: np.asarray(vertices["data"][name]) for name in vertices["properties"]}
    except (ValueError, LookupError, TypeError, UnboundLocalError) as error:
        raise ValueError(f"It is a PLY file that is damaged or has no vertices ({error}).") from None
    count = vertices["length"]
    columns = {name: v.ravel() for name, v in columns.items() if v.size == count and v.dtype.kind in "iuf"}
    if any(name not in columns and "LIST" not in form for name, form in vertices["properties"].items()):
        raise ValueError(f"It is a PLY file that is cut short of its {count:,} vertices.")
    others = [f"'{name}'" for name, element in elements.items() if name != "vertex" and element["length"]]
    return columns, [f"Only the vertices are read, not {' or '.join(others)}."] if others else []
