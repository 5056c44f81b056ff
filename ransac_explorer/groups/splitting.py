"""A problem taken apart by its group."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import Problem

Item = TypeVar("Item")


def rows_by_level(codes: Floats) -> Iterator[tuple[int, Ints]]:
    """Each level that is present, with its rows in their order."""
    order = codes.argsort(kind="stable")
    levels, starts = np.unique(codes[order], return_index=True)
    return zip(levels.astype(int).tolist(), np.split(order, starts[1:]), strict=False)


def without_place(items: tuple[Item, ...], place: int) -> tuple[Item, ...]:
    return items[:place] + items[place + 1 :]


def ungrouped(problem: Problem) -> Problem:
    """The same rows without the group's column."""
    assert problem.group is not None
    missing = None if problem.missing is None else np.delete(problem.missing, problem.group, axis=1)
    inputs = np.delete(problem.inputs, problem.group, axis=1)
    variables = without_place(problem.variables, problem.group)
    return replace(problem, inputs=inputs, variables=variables, missing=missing, group=None)
