"""Plots that any view can use: a `Plot` shows a `Picture`, which is a list of plain marks."""

import os
from importlib import import_module

_BINDING = "PYQTGRAPH_QT_LIB"


def _import_pyqtgraph() -> None:
    """Left to itself it takes PyQt6 wherever that is installed, or whatever the user's environment names."""
    named, os.environ[_BINDING] = os.environ.get(_BINDING), "PySide6"
    try:
        import_module("pyqtgraph")
    finally:
        if named is None:
            del os.environ[_BINDING]
        else:
            os.environ[_BINDING] = named


_import_pyqtgraph()
