"""What open windows need of the interpreter. All of it is put back when the last one has closed.

The `interpreter` benchmark measures each setting with and without.
"""

import gc
import sys
from collections.abc import Iterator

from PySide6.QtCore import QTimer

from ransac_explorer.core.overlap import while_any
from ransac_explorer.gui import compiling

_SWITCH_SECONDS = 0.0005  # a frame must win the GIL back from the workers several times
_COLLECT_MILLISECONDS = 250
_FROZEN_BY_PYTHON = 1000  # at most: 3.12 starts with a few hundred, and any `gc.freeze` adds thousands


class _Collector:
    """Python's own frees objects on whichever thread wakes it, and Qt's must die on the GUI thread."""

    def __init__(self) -> None:
        # Thawing cannot tell whose objects are whose, so a program that froze its own is left in charge.
        self._may_freeze = gc.get_freeze_count() < _FROZEN_BY_PYTHON
        self._modules = 0

    def collect(self) -> None:
        if self._may_freeze and (self._modules != len(sys.modules) or compiling.is_compiling()):
            # Imports and compiled code last for good, and searching them would stall the window.
            self._modules = len(sys.modules)
            gc.freeze()
        counts, limits = gc.get_count(), gc.get_threshold()
        if due := [generation for generation in range(3) if counts[generation] > limits[generation]]:
            gc.collect(max(due))

    def thaw(self) -> None:
        if self._may_freeze:
            gc.unfreeze()


@while_any
def serving_windows() -> Iterator[None]:
    """Enter and leave it on the GUI thread."""
    was_collecting, interval = gc.isenabled(), sys.getswitchinterval()
    collector, timer = _Collector(), QTimer(interval=_COLLECT_MILLISECONDS)
    timer.timeout.connect(collector.collect)
    timer.start()
    gc.disable()
    sys.setswitchinterval(_SWITCH_SECONDS)
    yield
    timer.stop()
    compiling.stop_watching()
    sys.setswitchinterval(interval)
    collector.thaw()
    if was_collecting:
        gc.enable()
