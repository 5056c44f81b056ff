"""A view's source of data and its hand edits, as a project stores them."""

import zipfile
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ransac_explorer.core.problem import Problem
from ransac_explorer.core.records import Record, VariableRecord, variable_records, variables_of
from ransac_explorer.datasets import ClassRecipe, Recipe, SceneRecipe
from ransac_explorer.formats.archive import ArrayMember, Members
from ransac_explorer.formats.methods import ParameterValues, parameter_values, with_parameters
from ransac_explorer.formats.table_record import TableRecord
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import Blank, Source, TableSource
from ransac_explorer.tables.memory import table_from_problem


class BlankRecord(Record, frozen=True, tag_field="kind", tag="blank"):
    title: str

    def source(self, archive: zipfile.ZipFile, folder: Path) -> Blank:
        return Blank()


class GeneratedRecord(Record, frozen=True, tag_field="kind"):
    """The rows go in beside the recipe, since another version of numpy may draw different ones from it.

    `variables` describes the inputs and then the target.
    """

    recipe_class: ClassVar[type]

    title: str
    recipe: ParameterValues
    variables: tuple[VariableRecord, ...]
    inputs: ArrayMember
    target: ArrayMember

    def source(self, archive: zipfile.ZipFile, folder: Path) -> Source:
        *variables, target = variables_of(self.variables)
        saved = Problem.from_arrays(
            self.inputs.read(archive, float), self.target.read(archive, float), tuple(variables), target
        )
        recipe = with_parameters(self.recipe_class, self.recipe)
        drawn = recipe.sample().problem
        pairs = (drawn.inputs, saved.inputs), (drawn.target, saved.target)
        if all(a.shape == b.shape and np.allclose(a, b, rtol=1e-12, atol=1e-12) for a, b in pairs):
            return recipe
        return TableSource(*table_from_problem(saved), self.title)


class CurveRecord(GeneratedRecord, frozen=True, tag="curve"):
    recipe_class: ClassVar[type] = Recipe


class ClassesRecord(GeneratedRecord, frozen=True, tag="classes"):
    recipe_class: ClassVar[type] = ClassRecipe


class PointsRecord(GeneratedRecord, frozen=True, tag="points"):
    recipe_class: ClassVar[type] = SceneRecipe


SourceRecord = BlankRecord | TableRecord | CurveRecord | ClassesRecord | PointsRecord


def source_record(source: Any, members: Members, folder: Path | None) -> SourceRecord:
    if isinstance(source, Blank):
        return BlankRecord(source.title)
    if isinstance(source, TableSource):
        return TableRecord.of(source, members, folder)
    problem = source.sample().problem
    records = CurveRecord, ClassesRecord, PointsRecord
    return next(record for record in records if isinstance(source, record.recipe_class))(
        title=source.title,
        recipe=parameter_values(source),
        variables=variable_records((*problem.variables, problem.target_variable)),
        inputs=members.add(problem.inputs),
        target=members.add(problem.target),
    )


class EditsRecord(Record, frozen=True):
    """Each holds row ids, but for `values`: the inputs and then the target of each row in `placed`."""

    placed: ArrayMember
    values: ArrayMember
    erased: ArrayMember
    forced_in: ArrayMember
    forced_out: ArrayMember

    @classmethod
    def of(cls, edits: Edits, members: Members) -> "EditsRecord":
        return cls(
            placed=members.add(edits.placed),
            values=members.add(edits.values),
            erased=members.add(edits.erased),
            forced_in=members.add(edits.forced_in),
            forced_out=members.add(edits.forced_out),
        )

    def edits(self, archive: zipfile.ZipFile) -> Edits:
        placed, erased, inside, outside = (
            member.read(archive, np.int64).ravel()
            for member in (self.placed, self.erased, self.forced_in, self.forced_out)
        )
        edits = Edits(erased=erased, forced_in=inside, forced_out=outside)
        return edits.place(placed, self.values.read(archive, float)) if len(placed) else edits
