"""Which columns hold a row's time, in any of the ways that loggers spread it over them."""

import re
from collections.abc import Callable
from datetime import UTC, tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from fishguard.water.logs.options import LogError, LogOptions
from fishguard.water.logs.table import Table
from fishguard.water.logs.times import (
    DAY_S,
    Floats,
    WallTimes,
    has_clock,
    has_date,
    is_midnight,
    parse_wall_times,
)
from fishguard.water.logs.zones import to_instants, zone_in, zone_in_preamble
from fishguard.water.names import meaning, words

_PARTS = (
    "year yyyy yr yy",
    "month mo mon mm",
    "day dd dy",
    "hour hh hr h",
    "minute min mi mn mm",
    "second sec ss",
)
_TIME_WORDS = {"time", "timestamp", "date", "datetime", "epoch", "unix", "unixtime", "ts", "created", "t"}
_ORDER_HINTS = {
    "dmy": r"\b[dt]{1,2}\W?m{1,2}\W?[yj]{2}",
    "mdy": r"\bm{1,2}\W?d{1,2}\W?yy",
    "ymd": r"\byy\W?mm\W?dd",
}
_EXCEL_DAYS_TO_1970 = 25569
_EXCEL_DAYS = (32_874, 73_051)  # 1990 to 2100
_UNIX_SECONDS = (631_152_000, 4_102_444_800)


class Stamps(NamedTuple):
    instants: Floats  # seconds since 1970; NaN where a row has no time
    zone: tzinfo
    note: str


def time_columns(table: Table, options: LogOptions) -> list[int]:
    """One column with it all, a date and a time of day, or year, month, day and so on."""
    if given := [options.columns[key] for key in ("date", "time") if key in options.columns]:
        chosen = [column for name in given if (column := table.named(name)) is not None]
        if len(chosen) < len(given):
            raise LogError(f'--column: no column "{" or ".join(given)}"; it has {listed(table.headings)}')
        if len(chosen) == 2 or _holds(table, chosen[0], lambda cell: _is_count(cell) or has_date(cell)):
            return chosen + (_clock_column(table, chosen[0]) if len(chosen) == 1 else [])
    columns = [column for column, heading in enumerate(table.headings) if not meaning(heading)]
    said = {column: set(words(table.headings[column])) for column in columns}
    dates = [
        column
        for column in columns
        if _holds(table, column, lambda cell: has_date(cell) and not cell.isdecimal())
        or (
            said[column] & _TIME_WORDS
            and _holds(table, column, lambda cell: has_date(cell) or _is_count(cell))
        )
    ]
    if given and dates:
        return [dates[0], *chosen]
    # The date of a download or a calibration never changes.
    for column in dates:
        found = [column, *_clock_column(table, column)]
        if any(len(set(table.sample[each])) > 1 for each in found):
            return found
    parts: list[int] = []
    for names in _PARTS:
        fitting = [
            column for column in columns if len(said[column]) == 1 and said[column] <= set(names.split())
        ]
        if not (unused := [column for column in fitting if column not in parts]):
            break
        parts.append(unused[0])
    if len(parts) >= 3:
        return parts
    if dates:
        return [dates[0], *_clock_column(table, dates[0])]
    raise LogError(f"no column with dates among {listed(table.headings)}; name it with --column time=HEADING")


def zone_column(table: Table) -> list[int]:
    names = (["tz"], ["tz", "cd"], ["timezone"], ["time", "zone"], ["utc", "offset"])
    return [column for column, heading in enumerate(table.headings) if words(heading)[:2] in names][:1]


def listed(names: list[str]) -> str:
    shown = ", ".join(f'"{name[:40]}"' for name in names[:30] if name)
    return shown + (" and more" if len(names) > 30 else "") if shown else f"{len(names)} unnamed columns"


def _holds(table: Table, column: int, test: Callable[[str], bool]) -> bool:
    return 4 * sum(map(test, table.sample[column])) > len(table.sample[column])


def _is_count(cell: str) -> bool:
    """Of seconds (or thousandths, and so on) since 1970, or of a spreadsheet's days."""
    return not np.isnan(_counts_to_seconds(_numbers(pd.Series([cell])))[0][0]) and not has_date(cell)


def _clock_column(table: Table, date_column: int) -> list[int]:
    dates = table.sample[date_column]
    if any(not is_midnight(cell) or (_is_count(cell) and not re.fullmatch(r"\d{5}", cell)) for cell in dates):
        return []
    others = [column for column in range(len(table.headings)) if column != date_column]
    others.sort(key=lambda column: (column < date_column - 1, abs(column - date_column - 0.1)))
    for column in others:
        is_named = bool(
            {"time", "hour", "hhmm", "hhmmss", "zeit", "uhrzeit", "hora", "heure"}
            & set(words(table.headings[column]))
        )
        if _holds(table, column, lambda cell: ":" in cell and has_clock(cell)) or (
            is_named
            and not meaning(table.headings[column])
            and table.sample[column]
            and column not in zone_column(table)
        ):
            return [column]
    return []


def _numbers(cells: "pd.Series[str]") -> Floats:
    numbers = pd.to_numeric(cells, errors="coerce")
    if (with_comma := numbers.isna() & (cells != "")).any():
        numbers[with_comma] = pd.to_numeric(cells[with_comma].str.replace(",", "."), errors="coerce")
    return numbers.to_numpy(float)


def _counts_to_seconds(counts: Floats) -> tuple[Floats, bool]:
    """Also says whether they count from 1970 in UTC, and not a spreadsheet's days by a local clock."""
    seconds = np.full(len(counts), np.nan)
    for per_second in (1, 1e3, 1e6, 1e9):
        fits = (counts >= _UNIX_SECONDS[0] * per_second) & (counts < _UNIX_SECONDS[1] * per_second)
        seconds[fits] = counts[fits] / per_second
    if not np.isnan(seconds).all():
        return seconds, True
    fits = (counts >= _EXCEL_DAYS[0]) & (counts < _EXCEL_DAYS[1])
    seconds[fits] = np.round((counts[fits] - _EXCEL_DAYS_TO_1970) * DAY_S)
    return seconds, False


def _as_clock(cells: "pd.Series[str]") -> "pd.Series[str]":
    """A column of times of day, however it is spelled, with colons. "?" marks a cell that holds none."""
    spellings = cells.unique()
    widest = max((len(cell) for cell in spellings if cell.isdecimal()), default=0)
    in_days = all(re.fullmatch(r"0(?:[.,]\d+)?|", cell) for cell in spellings)

    def spell(cell: str) -> str:
        if in_days and cell:
            seconds = round(float(cell.replace(",", ".")) * DAY_S)
            return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        if cell.isdecimal() and widest <= 6:
            digits = cell.zfill(widest + widest % 2).ljust(6, "0")
            return f"{digits[:2]}:{digits[2:4]}:{digits[4:]}"
        cell = re.sub(r"^\d{4}-\d\d-\d\d[ T]", "", cell)  # a spreadsheet's day zero
        return cell if has_clock(f" {cell}") else "?"

    return cells.map({cell: spell(cell) for cell in spellings})


def _whole_stamps(cells: list["pd.Series[str]"]) -> "pd.Series[str]":
    if len(cells) == 1:
        return cells[0]
    if len(cells) == 2:
        # A sheet kept by hand gives the date only in each day's first row.
        dates, clocks = cells[0].mask(cells[0] == "").ffill().fillna(""), _as_clock(cells[1])
        dates = dates.map({cell: _date_alone(cell) for cell in dates.unique()})
        return (dates + " " + clocks).mask(clocks == "?", "")
    year, month, day, hour, minute, second = [*(part.str.zfill(2) for part in cells), "00", "00", "00"][:6]
    return (
        cells[0].mask(cells[0].str.len() == 2, "20" + year)
        + "-"
        + month
        + "-"
        + day
        + " "
        + hour
        + ":"
        + minute
        + ":"
        + second
    )


def _date_alone(cell: str) -> str:
    if re.fullmatch(r"\d{5}", cell):
        return str(np.datetime64("1970-01-01") + int(cell) - _EXCEL_DAYS_TO_1970)
    return re.sub(r"[ T]\d\d?:.*", "", cell)


def read_stamps(table: Table, rows: pd.DataFrame, columns: list[int], options: LogOptions) -> Stamps:
    heading = " ".join(table.headings[column] for column in columns)
    cells = [rows[column].fillna("") for column in columns]
    written = zone_in(heading, options.zone) or zone_in_preamble(table.preamble, options.zone)
    if len(columns) == 1 and _holds(table, columns[0], _is_count):
        seconds, is_utc = _counts_to_seconds(_numbers(cells[0]))
        wall = WallTimes(seconds, pd.Categorical(["UTC" if is_utc else ""]).repeat(len(rows)), None)
    else:
        hinted = next((order for order, hint in _ORDER_HINTS.items() if re.search(hint, heading, re.I)), None)
        stamps = _whole_stamps(cells if len(cells) == 1 else [each.str.strip() for each in cells])
        wall = parse_wall_times(stamps, options.date_order, hinted)
    for column in zone_column(table):
        if (wall.zones == "").all():
            wall = wall._replace(
                zones=pd.Categorical(rows[column].fillna("").str.replace(r"^(?=\d)", "+", regex=True))
            )
    zone = written or options.zone or UTC
    instants, own_zones = to_instants(wall, zone, options.zone)
    if own_zones:
        zone, source = own_zones[0], f"{' and '.join(dict.fromkeys(map(str, own_zones)))}, as its rows say"
    elif written or options.zone:
        source = f"{zone}, as {'the file says' if written else 'given'}"
    else:
        source = "UTC, as the file names no zone (see --timezone)"
    order = f", dates {wall.date_order}" if wall.date_order else ""
    return Stamps(instants, zone, f"time: {' and '.join(map(table.title, columns))}{order}, in {source}")
