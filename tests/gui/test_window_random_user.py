"""A short run by default. For a long one: RANSAC_EXPLORER_ACTIONS=10000 RANSAC_EXPLORER_SEED=1."""

import gc
import os

import psutil
from PySide6.QtWidgets import QApplication

from ransac_explorer.gui.memory import release_freed_memory
from tests.gui.random_user import RandomUser

ACTIONS = int(os.environ.get("RANSAC_EXPLORER_ACTIONS", "200"))
SEED = int(os.environ.get("RANSAC_EXPLORER_SEED", "0"))
LONG = 2000


def footprint(user):
    user.rest()
    gc.collect()
    release_freed_memory()  # as the window does after two seconds of rest
    return psutil.Process().memory_info().rss / 2**20, len(QApplication.allWidgets())


def test_a_random_user_meets_no_crash_stale_result_warning_or_leak(make_window, tmp_path, capsys):
    (folder := tmp_path / "files").mkdir()
    user, footprints = RandomUser(make_window, folder, SEED), []
    try:
        for done in range(1, ACTIONS + 1):
            user.act()
            if ACTIONS >= LONG and done % (ACTIONS // 10) == 0:
                footprints.append(footprint(user))
                with capsys.disabled():  # pytest's -s would also stop it from catching Qt's warnings
                    print(f"{done:,} actions: {footprints[-1][0]:.0f} MB, {footprints[-1][1]} widgets")
        user.window.show_view("Fit").document.set(noise="auto")
        user.check()
    finally:
        user.answerer.stop()
        for report, actions in user.crashes.items():
            print(report, "After:", *actions, sep="\n  ")
        print("The last actions:", *user.log, sep="\n  ")
    assert not user.crashes and user.checked > 0 and user.menus_opened > 1
    if footprints:  # by half-way every library has been loaded
        (memory, widgets), (later_memory, later_widgets) = (
            map(max, zip(*footprints[:5], strict=True)),
            footprints[-1],
        )
        assert later_memory < memory + 60 and later_widgets < widgets + 300
