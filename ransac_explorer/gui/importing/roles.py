"""Giving a column a role, and what that does to the others. Each function gives the new selection."""

from dataclasses import replace
from typing import Any

from ransac_explorer.state.state import TableSource
from ransac_explorer.tables.roles import could_be_classes, default_inputs
from ransac_explorer.tables.selection import Selection, has_gaps, without


def changed(source: TableSource, **fields: Any) -> Selection:
    """With these fields, and without any role or log scale that they rule out."""
    new, old = replace(source.selection, **fields), source.selection
    if new.classify or new.group in (new.target, *new.inputs):
        new = replace(new, group=None)
    if new.classify or new.errors in (new.target, *new.problem_inputs):
        new = replace(new, errors=None)
    used = (*new.inputs, *(() if new.classify else (new.target,)))
    new = replace(new, log=tuple(name for name in new.log if name in used))
    # Rows with gaps are judged, unless the user has turned such rows away.
    wanted = fields.get("incomplete", old.incomplete or not has_gaps(source.table, old))
    return replace(new, incomplete=wanted and has_gaps(source.table, new))


def usable_inputs(source: TableSource, target: str, *taken: str | None) -> tuple[str, ...]:
    """The default inputs for a target, but for the errors, the group and any other column that is `taken`."""
    table, old = source.table, source.selection
    others = without(table, [table.column(name) for name in (old.errors, old.group, *taken) if name])
    return tuple(column.name for column in default_inputs(others, table.column(target)))


def with_target(source: TableSource, name: str) -> Selection:
    old, target = source.selection, source.table.column(name)
    inputs = tuple(entry for entry in old.inputs if entry != name)
    if not inputs or old.inputs == usable_inputs(source, old.target):
        inputs = usable_inputs(source, name)
    classify = target.kind == "text" or (old.classify and could_be_classes(target))
    return changed(source, target=name, inputs=inputs, classify=classify)


def with_role(source: TableSource, role: str, name: str | None) -> Selection:
    """`role` is "errors" or "group". Its column is no longer an input."""
    old = source.selection
    inputs = tuple(entry for entry in old.inputs if entry != name) or usable_inputs(source, old.target, name)
    freed = {"group": None} if name == old.group else {}
    return changed(source, **freed | {role: name}, inputs=inputs)


def with_pair(source: TableSource, x: str, y: str) -> Selection:
    """Errors belong to their target, so they do not go on to another."""
    old = source.selection
    return changed(
        source, target=y, inputs=(x,), classify=False, errors=old.errors if y == old.target else None
    )


def is_other_role(old: Selection, new: Selection) -> bool:
    """Whether the group or the errors changed. That may take an input away, but chooses nothing to fit."""
    return old.target == new.target and (old.group, old.errors) != (new.group, new.errors)
