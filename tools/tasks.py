"""What `run` and `run.cmd` do once they have found a Python. It needs the standard library alone."""

import os
import signal
import subprocess
import sys
import venv
import zlib
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / ("python.exe" if os.name == "nt" else "python"))
# Each task's extra, and its commands. The last one is given the user's further arguments.
TASKS = {
    "test": ("test", [[PYTHON, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4"]]),
    "lint": (
        "lint",
        [
            [PYTHON, "-m", "ruff", "check", "."],
            [PYTHON, "-m", "ruff", "format", "--check", "."],
            [PYTHON, "-m", "mypy"],
            [str(PROGRAMS / "lint-imports")],
        ],
    ),
    "benchmark": ("benchmark", [[PYTHON, "-m", "tests.benchmarks"]]),
    "pictures": ("test", [[PYTHON, "-m", "tests.pictures"]]),
    "bundle": ("bundle", [[PYTHON, "-m", "PyInstaller", "--noconfirm", "tools/bundle/application.spec"]]),
    "platforms": ("platforms", [[PYTHON, "tools/platforms.py"]]),
}


def say(text: str) -> None:
    print(f"run: {text}", file=sys.stderr, flush=True)


def install(extra: str = "") -> None:
    """Install the project with one extra or none, again whenever `pyproject.toml` or the folder changes."""
    wanted = f"{ROOT} {zlib.crc32((ROOT / 'pyproject.toml').read_bytes())}".encode()
    stamps = VENV / f"installed-{extra or 'program'}", VENV / "installed-program"
    if not _has_environment():
        say(f"making a virtual environment in {VENV}")
        venv.create(VENV, clear=True, symlinks=os.name != "nt", with_pip=True)
    elif stamps[0].exists() and stamps[0].read_bytes() == wanted:
        return
    say("installing Python packages, which takes a minute or two")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run(
        [*pip, "--editable", f".[{extra}]" if extra else "."], cwd=ROOT, stdout=sys.stderr, check=True
    )
    for stamp in stamps:
        stamp.write_bytes(wanted)


def _has_environment() -> bool:
    """Whether the environment's Python works and has pip, as it does if it is running this file."""
    if Path(sys.prefix).resolve() == VENV.resolve():
        return True
    return (
        Path(PYTHON).exists()
        and subprocess.run([PYTHON, "-c", "import pip"], capture_output=True).returncode == 0
    )


def become(command: list[str]) -> NoReturn:
    if os.name != "nt":
        os.execv(command[0], command)
    # Windows cannot replace a process. Ctrl+C reaches the command too, and is for it to answer.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def main(words: list[str]) -> NoReturn:
    if not words or words[0] not in TASKS:
        install()
        become([PYTHON, "-P", "-m", "ransac_explorer", *words])
    extra, (*first, last) = TASKS[words[0]]
    install(extra)
    os.chdir(ROOT)
    for command in first:
        subprocess.run(command, check=True)
    become([*last, *words[1:]])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError as error:  # which has said why
        sys.exit(error.returncode)
