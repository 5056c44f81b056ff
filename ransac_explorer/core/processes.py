"""Starting one of this package's modules as a program."""

import os
import subprocess
import sys
from typing import Any


def start_module(name: str, **options: Any) -> "subprocess.Popen[bytes]":
    """It finds the same packages as this process. `options` are those of `Popen`."""
    paths = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "PYTHONSAFEPATH": "1"}
    return subprocess.Popen([sys.executable, "-m", name], env=os.environ | paths, **options)
