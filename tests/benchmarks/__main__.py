"""Print the benchmark table: `python -m tests.benchmarks [AREA ...]`. Run it on an idle machine."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

HEADER = "| measure | ours | peer | its figure | peer ÷ ours | target |\n|---|---|---|---|---|---|"


def amount(value, unit):
    if unit == "s" and value < 1:
        value, unit = value * 1000, "ms"
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def row(figure):
    theirs = ratio = ""
    if figure.peer_value is not None:
        theirs, ratio = amount(figure.peer_value, figure.unit), amount(figure.peer_value / figure.value, "×")
    cells = (figure.name, amount(figure.value, figure.unit), figure.peer, theirs, ratio, figure.target)
    return f"| {' | '.join(cells)} |"


def main(names):
    paths = sorted(Path(__file__).parent.glob("*.py"))
    areas = [path.stem for path in paths if "\ndef measure(" in path.read_text(encoding="utf-8")]
    if unknown := set(names) - set(areas):
        return f"No benchmark named {', '.join(sorted(unknown))}. Choose from: {', '.join(areas)}."
    if len(names) == 1:
        print(f"\n### {names[0].replace('_', ' ').capitalize()}\n\n{HEADER}", flush=True)
        for figure in import_module(f"tests.benchmarks.{names[0]}").measure():
            print(row(figure), flush=True)
        return 0
    # A process each, so that one area's windows and memory do not slow the next.
    return max(subprocess.call([sys.executable, "-m", "tests.benchmarks", name]) for name in names or areas)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
