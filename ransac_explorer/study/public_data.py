"""The paper's real data sets, which are not ours to ship: where to get them, and how to read them."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ransac_explorer.core.problem import Problem

_UCI = "the UCI Machine Learning Repository (https://archive.ics.uci.edu)"


@dataclass(frozen=True)
class DataSet:
    """A file of `rows` complete rows of numbers, under any of `files`. Columns count from 0."""

    title: str
    files: tuple[str, ...]
    origin: str
    rows: int
    columns: int
    target: int
    inputs: tuple[int, ...]
    separator: str | None = ","
    preamble: int = 0

    def read(self, folder: Path | None) -> Problem:
        """Rows with a missing cell are left out, and so is a line of names."""
        wanted = f"{' or '.join(self.files)}, from {self.origin}"
        if folder is None:
            raise ValueError(
                f"This study reads data that does not come with it. Give --data DIR with {wanted}."
            )
        if not folder.is_dir():
            raise ValueError(f"There is no folder '{folder}'. The study needs one with {wanted}.")
        path = next((folder / name for name in self.files if (folder / name).is_file()), None)
        if path is None:
            raise ValueError(f"'{folder}' lacks {wanted}.")
        try:
            lines = path.read_text("utf-8-sig").splitlines()[self.preamble :]
            with warnings.catch_warnings(action="ignore"):  # of an empty file
                cells = np.genfromtxt(lines, delimiter=self.separator, ndmin=2)
            cells = cells[np.isfinite(cells).all(axis=1)]
        except ValueError:
            cells = np.empty(0)
        if cells.shape != (self.rows, self.columns):
            raise ValueError(
                f"'{path}' should have {self.rows} complete rows of {self.columns} numbers. "
                f"Get it from {self.origin}."
            )
        return Problem.from_arrays(cells[:, self.inputs], cells[:, self.target])


BUILDING = DataSet(
    "Building",
    ("building2.dt",),
    "Prechelt's PROBEN1 (https://github.com/jeffheaton/proben1)",
    4208,
    17,
    target=14,
    inputs=tuple(range(14)),
    separator=None,
    preamble=7,
)
MEDICAL = {
    "liver": DataSet("Liver", ("bupa.data",), f"'Liver Disorders' in {_UCI}", 345, 7, 6, tuple(range(6))),
    "heart": DataSet(
        "Heart", ("processed.cleveland.data",), f"'Heart Disease' in {_UCI}", 297, 14, 13, tuple(range(13))
    ),
    "thyroid": DataSet(
        "Thyroid", ("new-thyroid.data",), f"'Thyroid Disease' in {_UCI}", 215, 6, 0, tuple(range(1, 6))
    ),
    "haberman": DataSet(
        "Haberman",
        ("haberman.data", "haberman.csv"),
        f"'Haberman's Survival' in {_UCI}",
        306,
        4,
        3,
        (0, 1, 2),
    ),
}
