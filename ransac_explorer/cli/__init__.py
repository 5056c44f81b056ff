"""The `ransac-explorer` command.

Each command is a module with `add_arguments(parser)` and `run(args)`. Only the one asked for is imported,
and it keeps its heavy imports inside `run`, so that `--help` loads no numpy.
"""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from ransac_explorer import __version__
from ransac_explorer.cli.console import is_closed_pipe, prepare_streams

PROGRAM = "ransac-explorer"
COMMANDS = {
    "fit": "Fit a curve to a table and flag its outliers.",
    "shapes": "Find lines, circles, planes and other shapes among points.",
    "classify": "Fit a classifier to a table and rank its suspect labels.",
    "predict": "Apply a saved model to the rows of a table.",
    "inspect": "Show how a file is read.",
    "study": "Run a repeated experiment, and write its table and figures.",
    "lessons": "List the built-in lessons, or write a lecture as a web page.",
}
# As a shell reports a program ended by SIGINT or SIGPIPE.
INTERRUPTED, PIPE_CLOSED = 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee '{self.prog} --help'.\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, or open the window, and return the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    prepare_streams()
    is_command = bool(words) and words[0] in COMMANDS
    if is_command and argv is None:
        _collect_seldom()
    try:
        status = _run_command(words[0], words[1:]) if is_command else _open_window(words)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except (ValueError, OSError, MemoryError) as error:
        if is_closed_pipe(error):
            # Python flushes again on its way out, and would complain a second time.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return PIPE_CLOSED
        print(f"{PROGRAM}: {_describe(error)}", file=sys.stderr)
        return 1
    return status


def command_parser(name: str) -> argparse.ArgumentParser:
    """The parser of one command."""
    parser = _Parser(f"{PROGRAM} {name}", description=COMMANDS[name], allow_abbrev=False)
    module = import_module(f"{__name__}.{name}")
    module.add_arguments(parser)
    parser.set_defaults(run_command=module.run)
    return parser


def _collect_seldom() -> None:
    """Else a short command spends a fifth of its time searching the libraries' objects for garbage."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _run_command(name: str, words: list[str]) -> int:
    args = command_parser(name).parse_args(words)
    return args.run_command(args)


def _open_window(words: list[str]) -> int:
    listing = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
    parser = _Parser(
        PROGRAM,
        usage=f"{PROGRAM} [FILE] [--lesson NAME]\n       {PROGRAM} COMMAND ...",
        description="Robust regression and outlier detection. With no command, opens the window.",
        epilog=f"commands:\n{listing}\n\n'{PROGRAM} COMMAND --help' lists a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a table or a saved project")
    parser.add_argument("--lesson", metavar="NAME", help="open a lesson")
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    args, extra = parser.parse_known_args(words)
    if args.file is not None and not args.file.exists():
        near = get_close_matches(str(args.file), COMMANDS, n=1)
        hint = f" Did you mean the command '{near[0]}'?" if near else ""
        raise ValueError(f"There is no file '{args.file}'.{hint}")
    if extra:
        parser.error(f"unrecognized arguments: {' '.join(extra)}")

    from ransac_explorer.gui.launch import launch

    return launch(args.file, args.lesson)


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this."
    if isinstance(error, OSError) and error.filename is not None:
        return f"'{error.filename}': {error.strerror}."
    return str(error)
