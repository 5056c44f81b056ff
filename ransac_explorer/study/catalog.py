"""The named studies, and the options that they share. This module imports no numpy."""

from __future__ import annotations

from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ransac_explorer.core.parameters import Parameter

if TYPE_CHECKING:
    from ransac_explorer.study.base import Study

RUNS = Parameter(
    "runs", "How many times each case is repeated, on fresh data.", kinds=(int,), low=1, high=10_000
)
SEED = Parameter("seed", "Run k draws its data and trials from seed + k.", kinds=(int,), low=0, high=2**31)


class Entry(NamedTuple):
    """`maker` is "module.name" within this package: a callable from `Options` to a `Study`."""

    maker: str
    title: str
    summary: str
    needs_data: bool = False


STUDIES = {
    "case-1": Entry("cases.case_1", "The paper's Case I", "a curve among uniform outliers (Figs. 8, 9)"),
    "case-2": Entry("cases.case_2", "The paper's Case II", "a curve among far outliers (Figs. 11, 12)"),
    "breakdown": Entry("breakdown.Breakdown", "Breakdown", "observed failures beside the theory (Fig. 3)"),
    "building": Entry("building.Building", "Building", "energy use from 14 inputs (Fig. 13)", True),
    "medical": Entry("medical.Medical", "Medical sets", "four sets of patient records (Table 2)", True),
    "timing": Entry("timing.Timing", "Timing", "time for a fit, by method and cores (Tables 3, 4; Fig. 14)"),
    "shapes": Entry("shapes.Shapes", "Shapes", "point-wise against model-wise, on lines, circles and planes"),
    "label-noise": Entry("label_noise.LabelNoise", "Label noise", "classifiers as labels are flipped"),
}


@dataclass(frozen=True)
class Options:
    """None leaves the choice to the study. `rivals` adds every rival that suits the data."""

    runs: int | None = None
    methods: tuple[str, ...] | None = None
    rivals: bool = False
    seed: int = 0
    data: Path | None = None

    def __post_init__(self) -> None:
        for parameter, value in ((RUNS, self.runs), (SEED, self.seed)):
            if value is not None and not parameter.accepts(value):
                raise ValueError(f"{parameter.label} must be {parameter.expected}, not {value!r}.")


def unknown_name(kind: str, name: str, known: list[str]) -> ValueError:
    """The error for a name that is not among the `known` ones."""
    near = get_close_matches(name, known, n=1)
    hint = f" Did you mean '{near[0]}'?" if near else ""
    return ValueError(f"There is no {kind} '{name}'.{hint} Choose from: {', '.join(known)}.")


def make_study(name: str, options: Options | None = None) -> Study:
    """A named study, ready to run; `ValueError` if the name, an option or its data is wrong."""
    if name not in STUDIES:
        raise unknown_name("study", name, list(STUDIES))
    module, maker = STUDIES[name].maker.split(".")
    return getattr(import_module(f"{__package__}.{module}"), maker)(options or Options())
