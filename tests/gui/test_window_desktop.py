"""Runs the checks in `desktop/` under a real window manager, in a process for each screen."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

CHECKS = Path(__file__).parent / "desktop"
SCREEN, POPUPS = "check_screen.py", "check_popups.py"

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("Xvfb", "openbox", "xdotool"))), reason="needs Xvfb, openbox and xdotool"
)


@contextmanager
def once_ready(command, environment):
    """Start a program that writes a line once it is ready, and yield that line."""
    process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
    try:
        line = process.stdout.readline().strip()
        assert line, f"{command[0]} did not start"
        yield line
    finally:
        process.terminate()
        process.communicate()


@pytest.mark.parametrize(
    ("size", "scaling", "checks"),
    [
        ("1920x1080", 1, (SCREEN, POPUPS)),
        ("1920x1080", 1.5, (SCREEN, POPUPS)),
        ("1280x720", 1.5, (SCREEN,)),  # less than the window's least width
    ],
    ids=["full-hd", "full-hd-at-150%", "small-laptop-at-150%"],
)
def test_the_window_works_under_a_window_manager(size, scaling, checks, tmp_path):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "SESSION_MANAGER", "QT_", "PYTEST_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(unset)}
    server = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
    with once_ready(server, environment) as number:
        environment |= {"DISPLAY": f":{number}", "QT_QPA_PLATFORM": "xcb", "QT_SCALE_FACTOR": str(scaling)}
        manager = ["openbox", "--sm-disable", "--startup", "echo ready"]
        with once_ready(
            manager, environment | dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME"), str(tmp_path))
        ):
            command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
            command += [f"--basetemp={tmp_path / 'checks'}", *(str(CHECKS / name) for name in checks)]
            done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
