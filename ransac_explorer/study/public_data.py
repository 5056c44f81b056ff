"""The paper's real data sets, which are not ours to ship: where to get them, and how to read them."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ransac_explorer.core.problem import Problem

_UCI = (
    "the UCI Machine Learning Repository (https://archive.ics.uci.edu), whose sets are Liver Disorders, "
    "Heart Disease, Thyroid Disease and Haberman's Survival"
)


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

    def find(self, folder: Path) -> Path | None:
        return next((folder / name for name in self.files if (folder / name).is_file()), None)

    def read(self, folder: Path) -> Problem:
        """Rows with a missing cell are left out, and so is a line of names."""
        path = self.find(folder) or folder / self.files[0]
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


def read_sets(sets: Collection[DataSet], folder: Path | None) -> list[Problem]:
    """The data of each set; or a `ValueError` that names every missing file, and where to get it."""
    missing = [data for data in sets if folder is None or data.find(folder) is None]
    if folder is not None and not missing:
        return [data.read(folder) for data in sets]
    if folder is None:
        fault = "Give the folder of this study's data (with the command, --data DIR). It needs"
    else:
        fault = f"'{folder}' lacks" if folder.is_dir() else f"There is no folder '{folder}'. The study needs"
    raise ValueError(f"{fault} {', '.join(data.files[0] for data in missing)}, from {missing[0].origin}.")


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
    "liver": DataSet("Liver", ("bupa.data",), _UCI, 345, 7, 6, tuple(range(6))),
    "heart": DataSet("Heart", ("processed.cleveland.data",), _UCI, 297, 14, 13, tuple(range(13))),
    "thyroid": DataSet("Thyroid", ("new-thyroid.data",), _UCI, 215, 6, 0, tuple(range(1, 6))),
    "haberman": DataSet(
        "Haberman",
        ("haberman.data", "haberman.csv"),
        _UCI,
        306,
        4,
        3,
        (0, 1, 2),
    ),
}
