import errno
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest

from ransac_explorer.core.atomic import atomic_file, check_destination, write_text

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes or limits")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("old")
    return path


def assert_untouched(old):
    assert old.read_text() == "old" and list(old.parent.iterdir()) == [old]


@posix_only
def test_a_replacement_keeps_links_and_permissions(old):
    old.chmod(0o600)
    (link := old.with_name("link.csv")).symlink_to(old)
    write_text(link, "new")
    assert link.is_symlink() and old.read_text() == "new" and old.stat().st_mode & 0o777 == 0o600


def test_an_interrupted_write_loses_nothing(old):
    with pytest.raises(KeyboardInterrupt), atomic_file(old) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert_untouched(old)


@posix_only
def test_running_out_of_room_loses_nothing_and_says_why(old):
    import resource

    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"Could not write .*rows.csv': file too large"):
            write_text(old, "x" * 2000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert_untouched(old)


def test_a_disk_that_fills_only_when_flushed(old, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="no space left on device"):
        write_text(old, "new")
    assert_untouched(old)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs POSIX modes, and not root")
@pytest.mark.parametrize(("locked", "cause"), [(".", "permission denied"), ("rows.csv", "read-only")])
def test_read_only(old, locked, cause):
    (old.parent / locked).chmod(0o500)
    with pytest.raises(OSError, match=cause):
        write_text(old, "new")
    (old.parent / locked).chmod(0o700)
    assert_untouched(old)


@posix_only
def test_the_source_is_never_overwritten_under_any_name(old):
    (old.parent / "soft").symlink_to(old)
    (old.parent / "hard").hardlink_to(old)
    for name in ("rows.csv", "soft", "hard", f"../{old.parent.name}/rows.csv"):
        with pytest.raises(ValueError, match="never overwritten"):
            write_text(old.parent / name, "new", None, old)
    assert old.read_text() == "old"


def test_a_folder_or_a_missing_one_is_named(tmp_path):
    with pytest.raises(OSError, match="is a folder"):
        write_text(tmp_path, "new")
    with pytest.raises(OSError, match="folder does not exist"):
        write_text(tmp_path / "absent" / "rows.csv", "new")


@posix_only
def test_a_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_text(pipe, "rows")
    assert os.read(reader, 10) == b"rows" and pipe.is_fifo()
    os.close(reader)


HALF_WRITTEN = """
import sys
from ransac_explorer.core.atomic import atomic_file
with atomic_file(sys.argv[1]) as file:
    print(flush=True)
    input()
"""


def test_the_draft_of_a_killed_save_is_tidied_and_a_living_one_is_not(old):
    command, other = [sys.executable, "-c", HALF_WRITTEN, str(old)], old.with_name("other.csv")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as saver:
        saver.stdout.readline()
        write_text(other, "new")
        assert len(list(old.parent.glob(".*.part"))) == 1
        saver.kill()
    write_text(other, "new")
    assert old.read_text() == "old" and set(old.parent.iterdir()) == {old, other}


def test_a_draft_of_an_unknown_writer_is_tidied_only_when_old(old):
    stale, fresh, foreign = (
        old.with_name(name) for name in (".a.csv.0123abcd.part", ".b.csv.0123abcd.part", ".film.part")
    )
    for path in (stale, fresh, foreign):
        path.touch()
    for path in (stale, foreign):
        os.utime(path, (0, 0))
    write_text(old, "new")
    assert set(old.parent.iterdir()) == {old, fresh, foreign}


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows keeps an open file from being replaced")
def test_a_file_that_another_program_holds_is_named_before_the_work_or_after_it(old):
    with old.open(), pytest.raises(OSError, match="open in another program"):
        check_destination(old)
    with ExitStack() as spreadsheet, pytest.raises(OSError, match="open in another"), atomic_file(old):
        spreadsheet.enter_context(old.open())
    assert_untouched(old)
