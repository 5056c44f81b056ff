"""`ransac-explorer-window`: the same program for a menu or a shortcut, where nobody sees a console."""

import io
import sys
from contextlib import redirect_stderr, suppress

from ransac_explorer import cli


def main() -> int:
    """Whatever keeps the window from opening is also said in a message box."""
    with redirect_stderr(io.StringIO()) as said:
        try:
            status = cli.main()
        except SystemExit as stop:  # from the parser
            status = int(stop.code or 0)
    if sys.stderr is not None:
        sys.stderr.write(said.getvalue())
    if status and said.getvalue():
        from ransac_explorer.gui.launch import show_failure

        with suppress(OSError):  # there is no display
            show_failure(said.getvalue().strip())
    return status
