"""Dates and times as people write them, as seconds since 1970."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl

from ransac_explorer.core.arrays import Floats

DAY = 86400.0
_ORDERS, _ROWS_AT_ONCE = ("dmy", "mdy", "ymd"), 250_000
_MONTHS = (
    "january januar jänner janvier enero janeiro gennaio januari",
    "february februar février fevrier febrero fevereiro febbraio februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august août aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dezembro dicembre",
)
_MONTH_NUMBERS = {
    name[:length]: float(number)
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
_SUMMER_ZONES = r"^(?:.dt|[cew]est|mesz|bst|aedt|nzdt)$"

# Patterns are for lower-case text.
_NAME = "(?P<name>(?:" + "|".join(sorted({name[:3] for name in _MONTH_NUMBERS})) + r")[a-zçéû]{0,7})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:[^\d\s,.]{2,10}\.?,? )?"
_ZONE = r"(?: ?(?P<zone>z|utc|gmt|me[s]?z|[a-z]{2,3}t))?(?: ?(?P<east>[-+]\d\d?):?(?P<east_minutes>\d\d)?)?"
_TIME = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,:]\d+)?))?(?: ?(?P<half>[ap])\.? ?m\.?)?"
    + _ZONE
)
_UNTIL = r"(?: - (?:[-./\d]{8,10} )?\d\d?:\d\d(?::\d\d)?)?"  # An interval counts as its start.
_AND_TIME = rf"(?:(?:[t_:]|,? +(?:at |- )?){_TIME}(?: uhr)?{_UNTIL})?"
_OPEN_ORDER = r"(?P<first>\d\d?)(?:[-/ ]|\. ?)(?P<middle>\d\d?)(?:[-/]|\. ?)(?P<last>\d{4}|\d\d)"
_DATE_FORMS = (
    r"(?P<year>\d{4})(?:[-/年 ]|\. ?)(?P<month>\d\d?)(?:[-/月 ]|\. ?)(?P<day>\d\d?)[.日]?" + _AND_TIME,
    _OPEN_ORDER + _AND_TIME,
    _OPEN_ORDER + r" (?P<hour>\d\d?)\.(?P<minute>\d\d)\.(?P<second>\d\d)",
    rf"{_TIME},? {_OPEN_ORDER}",
    r"(?P<first>\d\d?) (?P<middle>\d\d?) (?P<last>\d{4})" + _AND_TIME,
    rf"{_WEEKDAY}{_DAY}[-/ ]?(?:de )?{_NAME}[-/ ,]*(?:de )?{_YEAR}{_AND_TIME}",
    rf"{_WEEKDAY}{_NAME}[-/ ]+{_DAY}[-/ ,]+{_YEAR}{_AND_TIME}",
    rf"(?P<year>\d{{4}})[-/ ]{_NAME}(?:[-/ ]{_DAY}{_AND_TIME})?",
    rf"{_WEEKDAY}{_NAME} +{_DAY} {_TIME} (?P<year>\d{{4}})",
    r"(?P<year>\d{4})-?(?P<month>\d\d)-?(?P<day>\d\d)[t_ ](?P<hour>\d\d)[-:.]?(?P<minute>\d\d)"
    r"(?:[-:.]?(?P<second>\d\d(?:\.\d+)?))?z?",
    r"(?P<year>[12]\d{3})[-/m](?P<month>\d\d)",
    r"(?P<month>\d\d?)/(?P<year>[12]\d{3})",
    r"(?P<year>[12]\d{3})[- ]?q(?P<quarter>[1-4])",
    r"q(?P<quarter>[1-4])[-/ ]?(?P<year>[12]\d{3})",
    r"(?P<year>[12]\d{3})[- ]?w(?P<week>[0-5]\d)",
    rf"{_NAME}[-/ ]{_YEAR}",
)
_CLOCK_FORMS = (_TIME, r"(?P<hour>\d\d)(?P<minute>\d\d) ?(?:utc|gmt|z)", r"(?P<hour>\d\d?) ?(?P<half>[ap])m")
_DURATION = (
    r"(?:(?P<days>\d+) days?,? )?(?P<sign>-)?"
    r"(?:(?P<hour>\d+):)?(?P<minute>\d+):(?P<second>[0-5]\d(?:[.,]\d+)?)"
)
MOMENT = "(?i:" + re.sub(r"\?P<\w+>", "?:", "|".join((*_DATE_FORMS, *_CLOCK_FORMS, _DURATION))) + ")"

Parts = dict[str, Floats]
_FIELDS: dict[str, Callable[[str], float]] = {
    "name": lambda text: _MONTH_NUMBERS.get(text, np.nan),
    "half": lambda text: text == "p",
    "zone": lambda text: re.match(_SUMMER_ZONES, text) is not None,
    "second": lambda text: float(re.sub("[,:]", ".", text)),
}


def read_dates(cells: pl.Series | Sequence[str]) -> dict[str, Floats]:
    """The values under each order of day, month and year; NaN where a cell is no such date.

    A date with a month's name or a leading four-digit year reads the same under each. Times with an
    offset become UTC. Cells that are no polars series are read without polars.
    """
    if not isinstance(cells, pl.Series):
        return _readings(_parts_one_by_one(cells))
    # The parts take twenty times the memory of the result. Only seasons and zones need the whole column.
    if len(cells) <= _ROWS_AT_ONCE or cells.str.contains(r"(?i)^.{7}$|[a-z]{2}[tz]$").any():
        return _readings(_parts(cells, _DATE_FORMS))
    starts = range(0, len(cells), _ROWS_AT_ONCE)
    pieces = [_readings(_parts(cells.slice(start, _ROWS_AT_ONCE), _DATE_FORMS)) for start in starts]
    is_open = any(piece["dmy"] is not piece["mdy"] for piece in pieces if piece)
    readings = {order: np.full(len(cells), np.nan) for order in (_ORDERS if is_open else _ORDERS[:1])}
    for order, values in readings.items():
        for start, piece in zip(starts, pieces, strict=True):
            values[start : start + _ROWS_AT_ONCE] = piece.get(order, np.nan)
    return readings if is_open else dict.fromkeys(_ORDERS, readings["dmy"])


def _readings(parts: Parts) -> dict[str, Floats]:
    if not parts:
        return {}
    time = np.nan_to_num(_time_of_day(parts), nan=0.0, posinf=np.nan)
    absent = np.full(len(time), np.nan)
    month = np.fmax(parts.get("month", absent), parts.get("name", absent))
    month = np.fmax(month, 3 * parts.get("quarter", absent) - 2)
    year = parts.get("year", absent)
    if "day" not in parts and _are_seasons(year, parts.get("month", absent)):
        month = np.ones(len(time))
    fixed = _midnight(year, month, np.nan_to_num(parts.get("day", absent), nan=1))
    if "week" in parts:
        fixed = np.fmax(fixed, _monday(year, parts["week"]))
    if "first" not in parts:
        return dict.fromkeys(_ORDERS, fixed + time)
    first, middle, last = parts["first"], parts["middle"], parts["last"]
    orders = {"dmy": (last, middle, first), "mdy": (last, first, middle), "ymd": (first, middle, last)}
    return {order: np.fmax(fixed, _midnight(*fields)) + time for order, fields in orders.items()}


def read_clock(cells: pl.Series) -> Floats:
    """Times of day, as seconds since midnight."""
    parts = _parts(cells, _CLOCK_FORMS)
    seconds = _time_of_day(parts) if parts else np.full(len(cells), np.nan)
    return np.where(np.isinf(seconds), np.nan, seconds)


def read_durations(cells: pl.Series) -> Floats:
    """h:mm:ss or m:ss of any length, as seconds."""
    parts = _parts(cells, (_DURATION,))
    if not parts:
        return np.full(len(cells), np.nan)
    seconds = 3600 * np.nan_to_num(parts["hour"]) + 60 * parts["minute"] + parts["second"]
    seconds += DAY * np.nan_to_num(parts["days"])
    return np.where(cells.str.starts_with("-").to_numpy(), -seconds, seconds)


def compact_dates(numbers: Floats) -> Floats | None:
    """Seconds, if every number spells a date such as 20240131, 2024013115, 202401311530 or 20240131153059."""
    present = ~np.isnan(numbers)
    scale = next((s for s in (1, 100, 1e4, 1e6) if 19000101 <= numbers[present.argmax()] / s < 21e6), None)
    if scale is None or (numbers[present] % 1).any():
        return None
    day, time = np.divmod(numbers, scale)
    time *= 1e6 / scale
    fields = {"hour": time // 1e4, "minute": time // 100 % 100, "second": time % 100}
    seconds = _midnight(day // 1e4, day // 100 % 100, day % 100) + _time_of_day(fields)
    plausible = np.isfinite(seconds) & (day > 19e6) & (day < 21e6)
    return seconds if plausible[present].all() else None


def compact_months(numbers: Floats) -> Floats | None:
    """Seconds, if every number spells a month as 202401, or every one as 01.2024."""
    present = ~np.isnan(numbers)
    packed = np.round(numbers * 1e4, 6)
    for year, month in (np.divmod(numbers, 100), np.divmod(packed, 1e4)[::-1]):
        is_month = (year > 1700) & (year < 2100) & (year % 1 == 0) & np.isin(month, np.arange(1, 13))
        if present.any() and is_month[present].all():
            return _midnight(year, month, np.ones(len(numbers)))
    return None


def serial_dates(numbers: Floats) -> Floats | None:
    """Seconds, if every number is a spreadsheet's count of days to a date between 1955 and 2035."""
    present = numbers[~np.isnan(numbers)]
    if not len(present) or present.min() < 20_090 or present.max() > 49_674:
        return None
    return np.round((numbers - 25_569) * DAY, 3)


def swap_day_and_month(seconds: Floats) -> Floats:
    """What each date would be with its day and month exchanged; NaN where that is no date."""
    days = (seconds // DAY).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    count = (months - np.datetime64(0, "M")) / np.timedelta64(1, "M")
    day = (days - months) / np.timedelta64(1, "D") + 1
    return _midnight(1970 + count // 12, day, count % 12 + 1) + seconds % DAY


def _are_seasons(year: Floats, second: Floats) -> bool:
    """Whether 2010/11 is a financial year or a winter, as 2011/12 beside it shows, and not November."""
    year, second = year[~np.isnan(second)], second[~np.isnan(second)]
    return len(np.unique(year)) > 1 and bool(((year + 1) % 100 == second).all())


def _monday(year: Floats, week: Floats) -> Floats:
    """The start of an ISO week. The first holds 4 January, and 1970 began on a Thursday."""
    fourth = _midnight(year, np.ones(len(year)), np.full(len(year), 4.0)) / DAY
    return np.where((week >= 1) & (week <= 53), (fourth - (fourth + 3) % 7 + 7 * (week - 1)) * DAY, np.nan)


def _parts(cells: pl.Series, forms: tuple[str, ...]) -> Parts:
    """Each named group as a number, from the first form that a cell matches."""
    parts: Parts = {}
    rows, cells = np.arange(len(cells)), cells.str.to_lowercase()
    n_rows = len(rows)
    for form in forms:
        matched = cells.str.contains(f"^{form}$").to_numpy()
        if not matched.any():
            continue
        for name, values in _groups(cells.filter(matched), form).items():
            parts.setdefault(name, np.full(n_rows, np.nan))[rows[matched]] = values
        rows, cells = rows[~matched], cells.filter(~matched)
        if not len(rows):
            break
    return parts


def _parts_one_by_one(cells: Sequence[str]) -> Parts:
    parts: Parts = defaultdict(lambda: np.full(len(cells), np.nan))
    forms = [re.compile(form) for form in _DATE_FORMS]
    for row, cell in enumerate(cells):
        match = next(filter(None, (form.fullmatch(cell.strip().lower()) for form in forms)), None)
        for name, text in match.groupdict().items() if match else ():
            parts[name][row] = np.nan if text is None else _FIELDS.get(name, float)(text)
    return dict(parts)


def _groups(cells: pl.Series, form: str) -> Parts:
    fields = _fixed_fields(cells, form) or cells.str.extract_groups(f"^{form}$").struct.unnest().to_dict()
    parts = {}
    for name, text in fields.items():
        if name in ("name", "half", "zone"):
            meanings = {word: float(_FIELDS[name](word)) for word in text.drop_nulls().unique()}
            numbers = text.replace_strict({"": 0.0} | meanings, default=None, return_dtype=pl.Float64)
        else:
            text = text.str.replace_many([",", ":"], [".", "."]) if name == "second" else text
            numbers = text.cast(pl.Float64, strict=False)
        parts[name] = numbers.to_numpy()
    return parts


def _fixed_fields(cells: pl.Series, form: str) -> Mapping[str, pl.Series] | None:
    """Slices in place of capture groups, which are many times slower, when every cell has one shape."""
    example = re.fullmatch(form, cells[0])
    shape = "".join("[0-9]" if mark.isdigit() else pl.escape_regex(mark) for mark in cells[0])
    if example is None or not cells.str.contains(f"^{shape}$").all():
        return None
    return {
        name: cells.clear(len(cells)) if text is None else cells.str.slice(example.start(name), len(text))
        for name, text in example.groupdict().items()
    }


def _time_of_day(parts: Parts) -> Floats:
    """Seconds since midnight UTC; NaN where there is no time, infinity where it is impossible."""
    absent = np.full(len(next(iter(parts.values()))), np.nan)
    hour, half = parts.get("hour", absent), parts.get("half", absent)
    minute, second = np.nan_to_num(parts.get("minute", absent)), np.nan_to_num(parts.get("second", absent))
    if not np.isnan(half).all():
        hour = np.where(np.isnan(half) | (hour > 12), hour, hour % 12 + 12 * half)
    seconds = 3600 * hour + 60 * minute + second
    seconds[(seconds > DAY) | (minute > 59) | (second >= 61)] = np.inf
    east, summer = parts.get("east", absent), parts.get("zone", absent)
    if not np.isnan(east).all():
        minutes = np.copysign(np.nan_to_num(parts["east_minutes"]), east)
        seconds -= np.nan_to_num(3600 * east + 60 * minutes)
    if (summer == 0).any():  # A record that runs through a change of the clocks is kept in winter time.
        seconds -= 3600 * ((summer == 1) & np.isnan(east))
    return seconds


def _midnight(year: Floats, month: Floats, day: Floats) -> Floats:
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    valid = (year >= 1000) & (year < 3000) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1000) * 12 + month - 1, 0).astype(np.intp)
    start = _MONTH_STARTS[months]
    return np.where(valid & (day <= _MONTH_STARTS[months + 1] - start), (start + day - 1) * DAY, np.nan)


_MONTH_STARTS = np.arange("1000-01", "3000-02", dtype="datetime64[M]").astype("datetime64[D]").astype(float)
