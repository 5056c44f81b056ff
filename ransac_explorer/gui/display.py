"""Whether a window can open here. Qt aborts the process when it cannot, so this is asked without Qt."""

import ctypes
import os
import socket
import sys
from pathlib import Path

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
_WAYLAND = {"libwayland-client.so.0": "libwayland-client0", "libwayland-cursor.so.0": "libwayland-cursor0"}
_WITHOUT_A_SERVER = ("offscreen", "minimal", "vnc", "eglfs", "linuxfb", "vkkhrdisplay")
_WITHOUT_A_WINDOW = "To fit without a window, run: ransac-explorer fit FILE"


def usable_platform() -> str:
    """Qt's name for the first platform that works, those that the user named first.

    Raises `OSError`, naming what is missing. An empty name leaves the choice to Qt.
    """
    if sys.platform != "linux":
        return ""
    named = [name for name in os.environ.get("QT_QPA_PLATFORM", "").split(";") if name]
    on_wayland = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    obstacles = []
    usual = ["wayland", "xcb"] if on_wayland else ["xcb"]
    for platform in dict.fromkeys([*named, *usual]):
        if platform.startswith("wayland"):
            obstacle = _wayland_obstacle()
        elif platform.startswith("xcb"):
            obstacle = _x11_obstacle()
        elif platform.startswith(_WITHOUT_A_SERVER):
            obstacle = _missing(_ALWAYS)
        else:
            continue
        if not obstacle:
            return platform
        obstacles.append(obstacle)
    # An X server that is there but unusable is the likelier one to be put right.
    raise OSError(obstacles[-1] if os.environ.get("DISPLAY") else obstacles[0])


def _x11_obstacle() -> str:
    if not (display := os.environ.get("DISPLAY")):
        return f"There is no display to open the window on. {_WITHOUT_A_WINDOW}"
    return _missing(_ALWAYS | _X11) or ("" if _x_server_answers() else _no_answer(display))


def _wayland_obstacle() -> str:
    display = os.environ.get("WAYLAND_DISPLAY") or "wayland-0"
    if "WAYLAND_SOCKET" not in os.environ:  # a connection that is already open
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(2)
                connection.connect(str(Path(os.environ.get("XDG_RUNTIME_DIR", os.devnull), display)))
        except OSError:
            return _no_answer(display)
    return _missing(_ALWAYS | _WAYLAND)


def _no_answer(display: str) -> str:
    return f"The display '{display}' does not answer. {_WITHOUT_A_WINDOW}"


def _missing(needed: dict[str, str]) -> str:
    packages = " ".join(package for library, package in needed.items() if not _loads(library))
    return packages and (
        "The window needs system libraries that are missing. On Debian or Ubuntu, run: "
        f"sudo apt-get install {packages}"
    )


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
