"""Loading tables, beside pandas.read_csv told everything that the reader must find out."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import xlsxwriter
from python_calamine import CalamineWorkbook

from ransac_explorer import read_table
from ransac_explorer.core.run import Run, Stopped
from ransac_explorer.tables.selection import choose, select
from tests.benchmarks.harness import Figure, seconds

ROWS, SHEET_ROWS, MOST_ROWS = 1_000_000, 30_000, 10_000_000
PEAK = """
import re, sys
from ransac_explorer import cli, read_table
done = cli.main(sys.argv[1:]) if sys.argv[2:] else read_table(sys.argv[1])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def measure() -> Iterator[Figure]:
    numbers = pl.DataFrame(np.random.default_rng(0).normal(50, 20, (ROWS, 10)), [f"c{n}" for n in range(10)])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        numbers.write_csv(path, float_precision=4)
        yield _beside_pandas("clean, a million rows × 10, 4 decimals", path, target="≥ 0.5×")
        numbers.write_csv(path)
        yield _beside_pandas("clean, a million rows × 10, 17 digits", path, target="≥ 0.5×")
        yield _peak_memory("clean, a million rows × 10", path, target="< 1000 MB")
        table = read_table(path)
        yield Figure("Choose and encode its columns", seconds(partial(select, table, choose(table)), 3))
        yield Figure("Stop reading it", _time_to_stop(path), target="≤ 0.2 s")
        del table
        numbers.head(500).write_csv(path)
        yield _beside_pandas("clean, 500 rows × 10", path)

        _write(path, numbers, "Run 7\nOperator: Kim\n", "End\n", separator=";", decimal_comma=True)
        told = {"sep": ";", "decimal": ",", "skiprows": 2, "nrows": ROWS}
        yield _beside_pandas("decimal commas, title and footer, a million rows × 10", path, **told)
        yield _peak_memory("decimal commas, title and footer", path)

        _write(path, numbers, separator=" ")
        yield _beside_pandas("spaces, a million rows × 10", path, sep=r"\s+")

        _write(path, numbers.select(pl.when(pl.all() > 10).then(pl.all())), null_value="NA")
        yield _beside_pandas("2% of cells NA, a million rows × 10", path)

        minutes = pl.Series(np.datetime64("2020-01-01", "ms") + np.arange(ROWS) * 60_000)
        log = numbers[:, :3].with_columns(at=minutes, site=pl.Series(["north", "south, far"] * (ROWS // 2)))
        _write(path, log, datetime_format="%d/%m/%Y %H:%M")
        told = {"parse_dates": ["at"], "date_format": "%d/%m/%Y %H:%M"}
        yield _beside_pandas("dates and quoted text, a million rows × 5", path, **told)

        with xlsxwriter.Workbook(path := path.with_suffix(".xlsx"), {"constant_memory": True}) as book:
            sheet = book.add_worksheet()
            for line, cells in enumerate([numbers.columns, *numbers.head(SHEET_ROWS).rows()]):
                sheet.write_row(line, 0, cells)
        ours, bare = seconds(partial(read_table, path), 3), seconds(partial(_sheet_cells, path), 3)
        yield Figure(
            f"Read xlsx, {SHEET_ROWS:,} rows × 10", ours, peer="calamine's cells alone", peer_value=bare
        )

        del numbers, log
        path, chance = path.with_suffix(".csv"), np.random.default_rng(0)
        x = chance.uniform(0, 10, MOST_ROWS)
        pl.DataFrame({"x": x, "y": 2 * x + chance.normal(0, 0.1, MOST_ROWS)}).write_csv(path)
        command = ("fit", path, "--output", path.with_name("rows.csv"))
        yield _peak_memory("fit --output, 10 million rows × 2", *command, target="< 4000 MB")


def _write(path, frame, above="", below="", **style):
    path.write_text(above + frame.write_csv(float_precision=4, **style) + below)


def _sheet_cells(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()


def _beside_pandas(name, path, target="", **told):
    ours, theirs = seconds(partial(read_table, path), 3), seconds(partial(pd.read_csv, path, **told), 3)
    return Figure(f"Read CSV: {name}", ours, peer="pandas.read_csv", peer_value=theirs, target=target)


def _peak_memory(name, *arguments, target=""):
    done = subprocess.run(
        [sys.executable, "-c", PEAK, *arguments], capture_output=True, text=True, check=True
    )
    return Figure(
        f"Peak memory of the process: {name}", int(done.stdout.split()[-1]) * 1024 / 1e6, "MB", target=target
    )


def _time_to_stop(path):
    run, asked = Run(), []
    timer = threading.Timer(0.1, lambda: (asked.append(time.perf_counter()), run.stop.set()))
    timer.start()
    with suppress(Stopped):
        read_table(path, run=run)
    ended = time.perf_counter()
    timer.join()
    return max(0.0, ended - asked[0])
