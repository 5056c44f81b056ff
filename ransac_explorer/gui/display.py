"""Whether a window can open here. Qt aborts the process when it cannot, so this is asked without Qt."""

import ctypes
import os
import sys

# Each library that Qt loads, with the Debian package that holds it.
_ALWAYS = {"libEGL.so.1": "libegl1", "libGL.so.1": "libgl1", "libxkbcommon.so.0": "libxkbcommon0"}
_ALWAYS |= {"libfontconfig.so.1": "libfontconfig1", "libdbus-1.so.3": "libdbus-1-3"}
_ALWAYS |= {"libglib-2.0.so.0": "libglib2.0-0"}
_X11 = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
_WITHOUT_A_WINDOW = "To fit without a window, run: ransac-explorer fit FILE"


def require_display() -> None:
    """Raise `OSError`, naming what is missing."""
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    on_x11 = platform.startswith("xcb")
    if on_x11 and not os.environ.get("DISPLAY"):
        raise OSError(f"There is no display to open the window on. {_WITHOUT_A_WINDOW}")
    needed = _ALWAYS | _X11 if on_x11 else _ALWAYS
    if missing := [package for library, package in needed.items() if not _loads(library)]:
        raise OSError(
            "The window needs system libraries that are missing. On Debian or Ubuntu, run: "
            f"sudo apt-get install {' '.join(missing)}"
        )
    if on_x11 and not _x_server_answers():
        raise OSError(f"The display '{os.environ['DISPLAY']}' does not answer. {_WITHOUT_A_WINDOW}")


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _x_server_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: an X server resets when its last client goes, and would then refuse Qt.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))
