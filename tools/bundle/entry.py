"""Where each program of the standalone application starts."""

import multiprocessing
import sys
from pathlib import Path


def main() -> int:
    # With no Python to start, the application starts itself for its helper processes and for compiling.
    multiprocessing.freeze_support()
    if sys.argv[1:] == ["-m", "ransac_explorer.warm_up"]:
        from ransac_explorer.warm_up import warm_up

        warm_up()
        return 0
    from ransac_explorer import cli
    from ransac_explorer.cli import windowed

    return windowed.main() if Path(sys.executable).stem.endswith("-window") else cli.main()


if __name__ == "__main__":
    sys.exit(main())
