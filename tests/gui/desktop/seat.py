"""A keyboard and a mouse that go through the X server, and the pixels that are really on the screen."""

import subprocess

import numpy as np
from PySide6.QtWidgets import QAbstractScrollArea

from ransac_explorer.gui.theme import themes
from tests.gui.driving import as_bytes, pixels, wait_until


def key(name):
    subprocess.run(["xdotool", "key", "--delay", "0", name], check=True)


def right_click(widget, at=None):
    target = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
    point = target.mapToGlobal(at or target.rect().center()) * widget.devicePixelRatio()
    place = ["mousemove", str(point.x()), str(point.y())]
    subprocess.run(["xdotool", *place, "mousedown", "3", "mouseup", "3"], check=True)


def on_screen(top):
    """What the X server shows where a window, dialog or menu is."""
    return as_bytes(top.screen().grabWindow(top.winId()))


def count_on_screen(top, name):
    """The pixels with exactly a theme's colour."""
    return int((on_screen(top) == themes.current.colour(name).getRgb()[:3]).all(axis=2).sum())


def is_painted(top):
    """Whether the screen shows what the widget would draw now, and that is more than a blank."""
    seen, drawn = on_screen(top), pixels(top)
    if np.abs(np.subtract(seen.shape, drawn.shape)).max() > 1 or not seen.size:
        return False
    # At 150%, the last pixel of a menu that is flush with the screen's edge is rounded to lie beyond it.
    height, width = np.minimum(seen.shape, drawn.shape)[:2] - 1
    seen, drawn = (image[:height:2, :width:2, 1].astype(np.int16) for image in (seen, drawn))
    marked = np.count_nonzero(np.abs(drawn - np.median(drawn)) > 60)
    return np.count_nonzero(np.abs(seen - drawn) > 60) < 0.1 * marked


def is_within_screen(top):
    return top.screen().availableGeometry().contains(top.frameGeometry())


def wait_for_picture(top):
    wait_until(lambda: is_within_screen(top) and is_painted(top))
