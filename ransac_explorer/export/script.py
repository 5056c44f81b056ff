"""Copy as Python: a script with no Qt that repeats the fit on screen.

The user's text enters it only through `repr`, so no column name can become code.
"""

import io
import textwrap
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from ransac_explorer import __version__
from ransac_explorer.classify.settings import settings_of
from ransac_explorer.core.equation import Equation, is_equation
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT, Problem
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.formats.methods import ESTIMATOR_NAMES, regresses
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import Blank, Rows, State, TableSource
from ransac_explorer.tables.selection import Selected, select

MAX_INLINE_VALUES = 2_000_000
_WIDTH = 100


def python_script(state: State, rows: Rows | None = None, run: Run | None = None) -> str:
    """A script that leaves `X`, `y`, `model`, `predictions` and `inlier_mask` or `suspect_mask`.

    For shapes, it leaves `points`, `model`, `labels` and `inlier_mask`.
    It reads the source file if that still holds these rows, and otherwise carries them itself.
    """
    rows, source, script = rows or state.rows(), state.source, _Script()
    if isinstance(source, TableSource) and _file_holds(source, rows.sample, run):
        script.read(source)
        script.edit(state.edits, "selected.rows")
    elif isinstance(source, TableSource | Blank):
        script.carry(rows.problem)
    else:
        script.lines.append(
            f"problem = {_call(script.use(type(source)), _changed(source), 10)}.sample().problem"
        )
        script.edit(state.edits, "np.arange(problem.n_rows)")
    if getattr(state.settings, "shape", None):
        script.find_shapes(state.settings, rows.problem)
    else:
        script.fit(state.settings, rows.problem)
    return script.text()


def _file_holds(source: TableSource, shown: Selected, run: Run | None) -> bool:
    from ransac_explorer.tables.reader import read_table

    path = source.table.source
    if path is None or not path.is_file():
        return False
    try:
        now = select(read_table(path, run=run, **source.table.options.given()), source.selection)
    except (ValueError, OSError):
        return False
    same_numbers = np.array_equal(now.rows, shown.rows) and np.array_equal(
        now.values, shown.values, equal_nan=True
    )
    errors: Any = now.problem.errors, shown.problem.errors
    return same_numbers and np.array_equal(*errors) and now.variables == shown.variables


class _Script:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._imports: dict[str, set[str]] = {}
        self._uses_numpy = False

    def use(self, thing: Any, module: str = "") -> str:
        """Import a class or function, or a public name, and return what to call it."""
        name = thing if isinstance(thing, str) else thing.__name__
        module = module or ("ransac_explorer" if isinstance(thing, str) else thing.__module__)
        self._imports.setdefault(module, set()).add(name)
        return name

    def read(self, source: TableSource) -> None:
        assert source.table.source is not None
        arguments = [self._located(source.table.source.absolute())]
        arguments += [f"{name}={value!r}" for name, value in source.table.options.given().items()]
        selection = _call(self.use(type(source.selection)), _changed(source.selection), 12)
        self.lines += [
            f"table = {_call(self.use('read_table'), arguments, 8)}",
            f"selection = {selection}",
            f"selected = {self.use(select)}(table, selection)  # .rows lists the table rows that have values",
            "problem = selected.problem",
        ]

    def _located(self, path: Path) -> str:
        """The name of the home folder is the user's own, and a script may be passed on."""
        if not path.is_relative_to(Path.home()):
            return repr(str(path))
        return f"{self.use(Path, 'pathlib')}.home() / {path.relative_to(Path.home()).as_posix()!r}"

    def edit(self, edits: Edits, ids: str) -> None:
        if not edits:
            return
        self._uses_numpy = ids.startswith("np.")
        self.lines += ["", "# Hand edits. Rows count from 0, and points drawn by hand are -1, -2, ..."]
        self.lines.append(f"edits = {self.use(Edits)}()")
        steps: list[tuple[Any, ...]] = [
            ("place", edits.placed, edits.values),
            ("erase", edits.erased),
            ("force", edits.forced_in, FORCED_IN),
            ("force", edits.forced_out, FORCED_OUT),
        ]
        for name, *arguments in steps:
            if len(arguments[0]):
                texts = [repr(np.asarray(argument).tolist()) for argument in arguments]
                self.lines.append(f"edits = edits.{_call(name, texts, 14, fill=True)}")
        self.lines.append(f"problem, row_ids, _ = edits.apply(problem, {ids})")

    def carry(self, problem: Problem) -> None:
        if problem.inputs.size + problem.n_rows > MAX_INLINE_VALUES:
            raise ValueError(
                "These rows are in no file, and too many for a script. Export them, then open that file."
            )
        self._uses_numpy, text = True, io.StringIO()
        marks = [problem.forced] if problem.forced.any() else []
        errors = [] if problem.errors is None else [problem.errors]
        for row in np.column_stack(
            [np.where(problem.gaps, np.nan, problem.inputs), problem.target, *marks, *errors]
        ).tolist():
            text.write(" ".join([repr(value).removesuffix(".0") for value in row]) + "\n")
        variables = (*problem.variables, problem.target_variable)
        described = [f"{self.use(type(item))}({', '.join(_changed(item))})" for item in variables]
        count = problem.n_inputs
        arguments = [f"data[:, :{count}]", f"data[:, {count}]", "inputs", "target"]
        if marks:
            arguments.append(f"data[:, {count + 1}]")
        if errors:
            arguments.append("errors=data[:, -1]")
        if problem.missing is not None:
            arguments.append(f"missing=np.isnan(data[:, :{count}])")
        if problem.group is not None:
            arguments.append(f"group={problem.group}")
        legend = "Inputs, then the target"
        legend += ", then 1 or -1 if forced in or out" if marks else ""
        legend += ", then the error" if errors else ""
        self.lines += [
            f"inputs = ({described[0]},)" if count == 1 else f"inputs = {_call('', described[:-1], 9)}",
            f"target = {described[-1]}",
            f"# {legend}.",
            f'data = np.loadtxt("""\n{text.getvalue()}""".splitlines(), ndmin=2)',
            f"problem = {self.use(Problem)}.from_arrays({', '.join(arguments)})",
        ]

    def find_shapes(self, settings: Settings, problem: Problem) -> None:
        arguments = [text for text in _changed(settings) if text.partition("=")[0] not in settings.unused]
        arguments += _default_seed(settings)
        self.lines += [
            "",
            "points = problem.as_points.inputs",
            f"model = {_call(self.use('ShapeRANSAC'), arguments, 8)}",
            f"model.fit(points{_forced(problem)})",
            "labels, inlier_mask = model.labels_, model.inlier_mask_",
            "print(model.summary())",
        ]

    def fit(self, settings: Any, problem: Problem) -> None:
        is_fit = regresses(settings.method)
        names = (
            {item.name for item in fields(settings)} - {"method", *settings.unused}
            if is_fit
            else settings_of(settings.method)
        )
        estimator = self.use(ESTIMATOR_NAMES[settings.method])
        arguments = [text for text in _changed(settings) if text.partition("=")[0] in names]
        if problem.group is not None:
            arguments.append(f"group={problem.variables[problem.group].name!r}")
        arguments += _default_seed(settings)
        target = "problem.target" if is_fit else "problem.target.astype(int)"
        if isinstance(getattr(settings, "model", None), Equation):
            self.use("Equation")
        if has_equation := is_fit and is_equation(settings.model):
            data = "X, y = problem, problem.target  # unlike an array, a problem knows its columns' names"
        elif any(variable.kind == "category" for variable in problem.variables):
            data = f"X, y = problem, {target}  # unlike an array, a problem knows its categories"
        elif problem.missing is not None:
            data = f"X, y = problem, {target}  # unlike an array, a problem knows which inputs are missing"
        else:
            data = f"X, y = problem.inputs, {target}"
        self.lines += ["", data]
        if problem.target_variable.log:
            logs = "y holds" if has_equation else "y and the predictions are"
            self.lines.append(f"# {logs} logarithms to base 10.")
        if not is_fit:
            self.lines.append(
                "class_names = problem.target_variable.levels  # y and the predictions index these"
            )
        errors = "" if problem.errors is None else ", errors=problem.errors"
        summary = "print(model.summary())" if has_equation else "# print(model.summary())"
        mask, noun = ("inlier_mask", "inliers") if is_fit else ("suspect_mask", "suspect labels")
        self.lines += [
            f"model = {_call(estimator, arguments, 8)}",
            f"model.fit(X, y{_forced(problem)}{errors})",
            "predictions = model.predict(X)",
            f"{mask} = model.{mask}_",
            *(["labels = model.labels_"] if is_fit and settings.n_structures != 1 else ()),
            f'print({mask}.sum(), "{noun} in", len(y), "rows")',
            *([summary] if is_fit else ()),
        ]

    def text(self) -> str:
        imports = [
            f"from {module} import {', '.join(sorted(names))}"
            for module, names in sorted(self._imports.items())
        ]
        head = [f"# Written by RANSAC Explorer {__version__}."]
        if self._uses_numpy:
            head += ["import numpy as np", ""]
        return "\n".join([*head, *imports, "", *self.lines, ""])


def _default_seed(settings: Any) -> list[str]:
    """The seed is always written out. `_changed` gives any but the default."""
    return ["random_state=0"] if settings.random_state == 0 else []


def _forced(problem: Problem) -> str:
    return ", forced=problem.forced" if problem.forced.any() else ""


def _changed(value: Any) -> list[str]:
    """A dataclass's fields that differ from their defaults, as keyword arguments."""
    texts = ((item, repr(_plain(getattr(value, item.name)))) for item in fields(value))
    return [f"{item.name}={text}" for item, text in texts if text != repr(item.default)]


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


def _call(name: str, arguments: list[str], used: int, fill: bool = False) -> str:
    """A call on one line if it fits after `used` characters. `fill` may break inside its arguments."""
    if used + len(line := f"{name}({', '.join(arguments)})") <= _WIDTH:
        return line
    if fill:
        arguments = [
            textwrap.fill(text, _WIDTH - 4, subsequent_indent=" " * 5, break_on_hyphens=False)
            for text in arguments
        ]
    return name + "(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"
