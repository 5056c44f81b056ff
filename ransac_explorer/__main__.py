import sys

from ransac_explorer.cli import main

if __name__ == "__main__":
    sys.exit(main())
