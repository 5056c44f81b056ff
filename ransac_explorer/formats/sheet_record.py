"""A results sheet as it is stored. JSON has no infinity or NaN, so null stands for them."""

import math

from ransac_explorer.core.records import Record
from ransac_explorer.core.sheet import Coefficient, Estimates, GroupSummary, SharingTest, Sheet


class CoefficientRecord(Record, frozen=True):
    name: str
    value: float | None
    standard_error: float | None
    lower: float | None
    upper: float | None
    group: str | None = None

    @classmethod
    def of(cls, item: Coefficient) -> "CoefficientRecord":
        value, error, lower, upper = map(_stored, (item.value, item.standard_error, item.lower, item.upper))
        return cls(item.name, value, error, lower, upper, item.group)

    def coefficient(self) -> Coefficient:
        value, error = _restored(self.value, math.nan), _restored(self.standard_error, math.inf)
        lower, upper = _restored(self.lower, -math.inf), _restored(self.upper, math.inf)
        return Coefficient(self.name, value, error, lower, upper, self.group)


class EstimatesRecord(Record, frozen=True):
    rows: int
    coefficients: tuple[CoefficientRecord, ...]
    r_squared: float | None
    rmse: float | None
    dof: float | None
    aicc: float | None

    @classmethod
    def of(cls, fit: Estimates) -> "EstimatesRecord":
        numbers = {name: _stored(value) for name, value in fit.statistics.items()}
        return cls(fit.n_rows, tuple(map(CoefficientRecord.of, fit.coefficients)), **numbers)

    def estimates(self) -> Estimates:
        numbers = {
            name: _restored(getattr(self, name), math.nan) for name in ("r_squared", "rmse", "dof", "aicc")
        }
        return Estimates(self.rows, tuple(item.coefficient() for item in self.coefficients), numbers)


class GroupRecord(Record, frozen=True):
    name: str
    rows: int
    flagged: int
    model: str
    noise: float | None
    r_squared: float | None
    failure: str

    @classmethod
    def of(cls, item: GroupSummary) -> "GroupRecord":
        noise, r_squared = _stored(item.noise), _stored(item.r_squared)
        return cls(item.name, item.n_rows, item.n_flagged, item.model, noise, r_squared, item.failure)

    def summary(self) -> GroupSummary:
        noise, r_squared = _restored(self.noise, math.nan), _restored(self.r_squared, math.nan)
        return GroupSummary(self.name, self.rows, self.flagged, self.model, noise, r_squared, self.failure)


class SharingRecord(Record, frozen=True):
    names: tuple[str, ...]
    statistic: float | None
    dof: tuple[float, float | None]
    p_value: float

    @classmethod
    def of(cls, test: SharingTest) -> "SharingRecord":
        return cls(test.names, _stored(test.statistic), (test.dof[0], _stored(test.dof[1])), test.p_value)

    def test(self) -> SharingTest:
        dof = self.dof[0], _restored(self.dof[1], math.inf)
        return SharingTest(self.names, _restored(self.statistic, math.inf), dof, self.p_value)


class SheetRecord(Record, frozen=True):
    model: str
    equation: str
    formula: str
    fit: EstimatesRecord
    all_rows: EstimatesRecord | None
    reasons: dict[str, int]
    warnings: tuple[str, ...]
    groups: tuple[GroupRecord, ...] = ()
    sharing: SharingRecord | None = None

    @classmethod
    def of(cls, sheet: Sheet) -> "SheetRecord":
        return cls(
            model=sheet.model,
            equation=sheet.equation,
            formula=sheet.formula,
            fit=EstimatesRecord.of(sheet.fit),
            all_rows=EstimatesRecord.of(sheet.all_rows) if sheet.all_rows else None,
            reasons=sheet.reasons,
            warnings=sheet.warnings,
            groups=tuple(map(GroupRecord.of, sheet.groups)),
            sharing=SharingRecord.of(sheet.sharing) if sheet.sharing else None,
        )

    def sheet(self) -> Sheet:
        return Sheet(
            model=self.model,
            equation=self.equation,
            formula=self.formula,
            fit=self.fit.estimates(),
            all_rows=self.all_rows.estimates() if self.all_rows else None,
            reasons=self.reasons,
            warnings=self.warnings,
            groups=tuple(item.summary() for item in self.groups),
            sharing=self.sharing.test() if self.sharing else None,
        )


def _stored(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _restored(value: float | None, otherwise: float) -> float:
    return otherwise if value is None else value
