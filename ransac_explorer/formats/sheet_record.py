"""A results sheet as it is stored. JSON has no infinity or NaN, so null stands for them."""

import math

from ransac_explorer.core.records import Record
from ransac_explorer.core.sheet import Coefficient, Estimates, Sheet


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


class SheetRecord(Record, frozen=True):
    model: str
    equation: str
    formula: str
    fit: EstimatesRecord
    all_rows: EstimatesRecord | None
    reasons: dict[str, int]
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, sheet: Sheet) -> "SheetRecord":
        fit, plain = (
            EstimatesRecord.of(sheet.fit),
            EstimatesRecord.of(sheet.all_rows) if sheet.all_rows else None,
        )
        return cls(sheet.model, sheet.equation, sheet.formula, fit, plain, sheet.reasons, sheet.warnings)

    def sheet(self) -> Sheet:
        fit, plain = self.fit.estimates(), self.all_rows.estimates() if self.all_rows else None
        return Sheet(self.model, self.equation, self.formula, fit, plain, self.reasons, self.warnings)


def _stored(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _restored(value: float | None, otherwise: float) -> float:
    return otherwise if value is None else value
