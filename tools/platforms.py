"""Checks on the dependencies that `pyproject.toml` allows.

`wheels` resolves them for each supported platform. `lowest` runs the tests on the oldest versions allowed.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
# Each platform's name in uv, and the Pythons that it supports.
PLATFORMS = {
    "Windows, x86-64": ("x86_64-pc-windows-msvc", PYTHONS),
    "macOS 13, Apple silicon": ("aarch64-apple-darwin", PYTHONS),
    "macOS 13, Intel": ("x86_64-apple-darwin", PYTHONS[:3]),  # numba's last wheels there
    "Linux, x86-64, glibc 2.28": ("x86_64-manylinux_2_28", PYTHONS),
    # Qt publishes no ARM wheel for an older glibc, and its last for this one ends at Python 3.13.
    "Linux, ARM, glibc 2.31": ("aarch64-manylinux_2_31", PYTHONS[:3]),
}
UV = (sys.executable, "-m", "uv", "--quiet")
WHEELS_ONLY = ("--only-binary", ":all:")


class Unresolved(Exception):
    """No set of versions meets the requirements."""


def resolve(*options: str) -> set[str]:
    """The pinned requirements of the program and the extras that its users install."""
    command = [*UV, "pip", "compile", "pyproject.toml", "--extra=cluster", "--extra=rivals", *options]
    done = subprocess.run(
        [*command, "--no-header", "--no-annotate", "--python", sys.executable],
        cwd=ROOT,
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"},
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise Unresolved(done.stderr.strip())
    return set(done.stdout.split())


def obstacle(platform: str, python: str) -> str:
    """An installer takes the newest version even if it must compile it, so that version must have a wheel."""
    target = "--python-platform", platform, "--python-version", python
    try:
        compiled = resolve(*target) - resolve(*target, *WHEELS_ONLY)
    except Unresolved as error:
        return str(error)
    return f"an installer would choose {', '.join(sorted(compiled))}, and compile" if compiled else ""


def check_wheels() -> int:
    failures = 0
    for name, (platform, pythons) in PLATFORMS.items():
        for python in pythons:
            found = obstacle(platform, python)
            failures += bool(found)
            print(f"{name}, Python {python}: {found or 'wheels only'}", flush=True)
    return int(failures > 0)


def test_lowest(folder: Path, pytest_arguments: list[str]) -> int:
    """The test tools, which have no floor, come in the newest versions that suit the rest."""
    pins = sorted(resolve("--resolution=lowest-direct", *WHEELS_ONLY))
    print("Testing with", *pins, flush=True)
    subprocess.run([*UV, "venv", "--allow-existing", "--python", sys.executable, folder], check=True)
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    install = [
        *UV,
        "pip",
        "install",
        "--compile-bytecode",
        "--python",
        str(python),
        "--editable",
        ".[test]",
        *pins,
    ]
    subprocess.run(install, cwd=ROOT, check=True)
    return subprocess.call([python, "-m", "pytest", *pytest_arguments], cwd=ROOT)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("check", choices=("wheels", "lowest"))
    parser.add_argument("--venv", type=Path, default=ROOT / "build" / "lowest", help="for `lowest`")
    args, for_pytest = parser.parse_known_args()
    return check_wheels() if args.check == "wheels" else test_lowest(args.venv.resolve(), for_pytest)


if __name__ == "__main__":
    sys.exit(main())
