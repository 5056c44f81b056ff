"""The results sheet: what a fit says, as values and as text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ransac_explorer.core.notes import counted

_STATISTICS = {"r_squared": "R²", "rmse": "RMSE", "dof": "degrees of freedom", "aicc": "AICc"}
_SIGNIFICANCE = 0.05
ALL_GROUPS = "(shared)"


@dataclass(frozen=True)
class Coefficient:
    """`lower` and `upper` bound its 95% interval. `group` is None if it holds for all the rows."""

    name: str
    value: float
    standard_error: float
    lower: float
    upper: float
    group: str | None = None

    @property
    def is_fixed(self) -> bool:
        return self.lower == self.upper and not self.standard_error


@dataclass(frozen=True)
class Estimates:
    """One fit's parameters, if it has any, and its `r_squared`, `rmse`, `dof` and `aicc` over `n_rows`."""

    n_rows: int
    coefficients: tuple[Coefficient, ...]
    statistics: dict[str, float]


@dataclass(frozen=True)
class GroupSummary:
    """One group's line of a sheet. `failure` says why it has no fit, if it has none."""

    name: str
    n_rows: int
    n_flagged: int = 0
    model: str = ""
    noise: float = math.nan
    r_squared: float = math.nan
    failure: str = ""


@dataclass(frozen=True)
class SharingTest:
    """The extra-sum-of-squares F test of one value for all the groups against a value for each."""

    names: tuple[str, ...]
    statistic: float
    dof: tuple[float, float]
    p_value: float

    @property
    def justified(self) -> bool:
        return self.p_value >= _SIGNIFICANCE

    @property
    def text(self) -> str:
        p = "p < 0.0001" if self.p_value < 1e-4 else f"p = {self.p_value:.2g}"
        dof = ", ".join(shown(round(value, 1), 7) for value in self.dof)
        finding = "consistent with" if self.justified else "against"
        return (
            f"The data are {finding} sharing {', '.join(self.names)}: F({dof}) = {self.statistic:.3g}, {p}."
        )


@dataclass(frozen=True)
class Sheet:
    """`fit` is over the inliers, and `all_rows` is the same model with no row removed, where one was.

    `equation` has the parameters' names, and `formula` their values. `reasons` counts the flagged rows.
    With `groups`, the statistics are over all of them.
    """

    model: str
    equation: str
    formula: str
    fit: Estimates
    all_rows: Estimates | None
    reasons: dict[str, int]
    warnings: tuple[str, ...]
    groups: tuple[GroupSummary, ...] = ()
    sharing: SharingTest | None = None

    @property
    def counts(self) -> str:
        """For example "2 of 23 rows flagged: 2 off the curve"."""
        flagged = sum(self.reasons.values())
        why = ", ".join(f"{count:,} {reason}" for reason, count in self.reasons.items())
        share = f"{flagged:,} of {counted(self.fit.n_rows + flagged, 'row')} flagged"
        return f"{share}: {why}" if why else share

    def parameter_table(self) -> list[tuple[str, ...]]:
        """A header and a row for each parameter; empty if there is none."""
        others = self.all_rows.coefficients if self.all_rows else ()
        header: tuple[str, ...] = ("term", "coefficient", "standard error", "95% interval")
        body: list[tuple[str, ...]] = [
            (item.name, f"{item.value:.10g}", *spread(item)) for item in self.fit.coefficients
        ]
        if others:
            beside = {item.name: f"{item.value:.6g} ± {item.standard_error:.3g}" for item in others}
            header += ("no row removed",)
            body = [(*line, beside.get(line[0], "")) for line in body]
        if self.groups:
            names = (ALL_GROUPS if item.group is None else item.group for item in self.fit.coefficients)
            header, body = ("group", *header), [(name, *line) for name, line in zip(names, body, strict=True)]
        return [header, *body] if body else []

    def group_table(self) -> list[tuple[str, ...]]:
        """A header and a row for each group; empty if there are none."""
        body = [
            (item.name, f"{item.n_rows:,}", "", "", "", f"no fit: {item.failure}")
            if item.failure
            else (
                item.name,
                f"{item.n_rows:,}",
                f"{item.n_flagged:,}",
                shown(item.noise, 4),
                shown(item.r_squared, 5),
                item.model,
            )
            for item in self.groups
        ]
        return [("group", "rows", "flagged", "σ", "R²", "model"), *body] if body else []

    def tables(self) -> list[list[tuple[str, ...]]]:
        return [
            table for table in (self.parameter_table(), self.group_table(), self.statistics_table()) if table
        ]

    def statistics_table(self) -> list[tuple[str, ...]]:
        fits = {"inliers": self.fit} | ({"no row removed": self.all_rows} if self.all_rows else {})
        body = [
            (label, *(shown(item.statistics[name], 5) for item in fits.values()))
            for name, label in _STATISTICS.items()
        ]
        return [("statistic", *fits), *body]

    def body(self) -> list[str]:
        """The lines between the model's name and the counts."""
        parts = (
            [self.formula] if self.formula else [],
            *map(aligned, self.tables()),
            [self.sharing.text] if self.sharing else [],
        )
        return [line for part in parts if part for line in ("", *part)]

    def text(self) -> str:
        title = [self.model] if self.equation in ("", self.model) else [self.model, self.equation]
        return "\n".join([*title, *self.body(), "", self.counts, *self.warnings])


def spread(item: Coefficient, digits: int = 6) -> tuple[str, str]:
    """A parameter's standard error and interval."""
    if item.is_fixed:
        return "fixed", ""
    return shown(item.standard_error, 3), f"{shown(item.lower, digits)} to {shown(item.upper, digits)}"


def shown(value: float, digits: int) -> str:
    return "undefined" if math.isnan(value) else f"{value:.{digits}g}".replace("inf", "∞")


def aligned(table: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
