"""The members of a project's zip that hold its bulk: numeric arrays as `.npy`, and a table as Parquet."""

import io
import zipfile
from typing import Any

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ransac_explorer.core.records import Record


class ArrayMember(Record, frozen=True):
    """An array that is a member of the zip."""

    name: str = msgspec.field(name="$array")

    def read(self, archive: zipfile.ZipFile, dtype: DTypeLike) -> NDArray[Any]:
        array = np.load(io.BytesIO(archive.read(self.name)), allow_pickle=False)
        return array.astype(dtype, casting="same_kind", copy=False)


class Members(dict[str, bytes]):
    """The members that are to be written, by name."""

    def add(self, array: NDArray[Any]) -> ArrayMember:
        name, buffer = f"arrays/{len(self)}.npy", io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        self[name] = buffer.getvalue()
        return ArrayMember(name)
