"""The calendar's periods, and how a period or a time is put in words."""

import numpy as np

from ransac_explorer.core.problem import Variable

DAY = 86_400.0
YEAR = 365.2425 * DAY
CALENDAR = {"hourly": 3600.0, "daily": DAY, "weekly": 7 * DAY, "monthly": YEAR / 12, "yearly": YEAR}
_UNITS = {"years": YEAR, "days": DAY, "hours": 3600.0, "minutes": 60.0, "seconds": 1.0}
_SAME = 1e-3  # a year of 365 days is still a year


def period_in_words(period: float, time: Variable) -> str:
    if time.kind != "date":
        return f"every {period:.5g} {time.unit}".strip()
    for name, seconds in CALENDAR.items():
        if abs(period / seconds - 1) < _SAME:
            return name
    unit = next((name for name, seconds in _UNITS.items() if period >= 2 * seconds), "seconds")
    return f"every {period / _UNITS[unit]:.4g} {unit}"


def time_in_words(value: float, time: Variable) -> str:
    if time.kind == "date":
        return str(np.datetime64(round(value), "s")).replace("T", " ").removesuffix(" 00:00:00")
    return f"{value:.6g}"
