"""A logger's file, read."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fishguard.device_time import iso_time
from fishguard.errors import InputError
from fishguard.water.logs.columns import Column, long_columns, long_layout, measure, wide_columns
from fishguard.water.logs.options import LogError, LogOptions
from fishguard.water.logs.stamps import listed, read_stamps, time_columns, zone_column
from fishguard.water.logs.table import Table, open_table
from fishguard.water.names import meaning, words
from fishguard.water.quantities import SCALES, Quantity, Reading
from fishguard.water.units import ZERO_DRIFT

PROBE = "log"  # not the file's name: overlapping downloads must not count twice
_PLACES = {"tank", "pond", "cage", "pen", "raceway", "basin", "site", "station", "location", "device"}


@dataclass(frozen=True)
class Log:
    table: (
        pd.DataFrame
    )  # "time" in seconds since 1970, sorted, and a column for each quantity; NaN is no value
    impossible: pd.DataFrame  # the same for values that no water has: probe faults
    zone: tzinfo
    notes: list[str]  # what was taken, and what was left out

    @property
    def quantities(self) -> list[Quantity]:
        return [Quantity(name) for name in self.table.columns[1:]]

    def readings(self) -> Iterator[Reading]:
        return _readings(self.table, self.quantities)

    def faults(self) -> Iterator[Reading]:
        return _readings(self.impossible, self.quantities)

    def messages(self) -> Iterator[dict[str, Any]]:
        """A water message for each row."""
        names = list(self.table.columns[1:])
        for time, *values in self.table.itertuples(index=False, name=None):
            measured = {name: value for name, value in zip(names, values, strict=True) if value == value}
            yield {"time": iso_time(time, self.zone)} | measured


def _readings(table: pd.DataFrame, quantities: list[Quantity]) -> Iterator[Reading]:
    for time, *values in table.itertuples(index=False, name=None):
        for quantity, value in zip(quantities, values, strict=True):
            if value == value:
                yield Reading(time, quantity, value, PROBE)


def read_log(path: Path, options: LogOptions | None = None) -> Log:
    try:
        return _read(open_table(path, options := options or LogOptions()), options)
    except LogError as error:
        raise InputError(f"{path}: {error}") from None


def _read(table: Table, options: LogOptions) -> Log:
    if not table.headings:
        raise LogError(
            "no rows of readings; the plainest log has the columns time,dissolved_oxygen,temperature,ph"
        )
    timed = time_columns(table, options)
    layout = long_layout(table, options)
    wide = (
        {}
        if layout
        else {column: said for column, said in wide_columns(table, options).items() if column not in timed}
    )
    filters, places = _filters(table, options), _place_columns(table)
    texts = {*timed, *zone_column(table), *filters, *places, *(layout.names + layout.unit if layout else [])}
    rows, too_long = table.load({*texts, *wide, *([layout.value] if layout else [])}, texts)
    if len(too_long) > len(rows.dropna(how="all")):
        raise LogError(
            f"line {too_long[0]} has more cells than the heading; "
            "if its commas are decimal marks, save the file with semicolons or with points"
        )
    rows = _keep_wanted(table, rows, filters).dropna(how="all")
    if rows.empty:
        raise LogError("no rows of readings under the heading")
    stamps = read_stamps(table, rows, timed, options)
    undated = np.isnan(stamps.instants)
    _refuse_second_table(table, rows[undated], wide)
    if undated.all():
        raise LogError(
            f"{table.title(timed[0])} holds no dates with times; name the column with --column time=HEADING"
        )
    time, undated_lines, rows = stamps.instants[~undated], rows.index[undated], rows[~undated]
    _refuse_mixed_places(table, rows, time, places)

    if layout:
        columns = long_columns(table, rows, layout, options)
    else:
        columns = [Column(table.title(at), str(at + 1), said, rows[at]) for at, said in wide.items()]
    measured = measure(columns, options)
    if not measured:
        raise LogError(
            f"no water readings among {listed(table.headings)}; "
            "say which is which with, for example, --column dissolved_oxygen=HEADING (or its number)"
        )

    notes = [stamps.note, *(each.note for each in measured.values())]
    left_out = {
        "rows with no readable time": undated_lines,
        "rows with more cells than the heading": too_long,
    }
    sound, impossible = {"time": time}, {"time": time}
    for quantity, (values, unreadable, _) in measured.items():
        values = np.where((values < 0) & (values >= ZERO_DRIFT.get(quantity, 0)), 0, values)
        is_fault = (values < SCALES[quantity].lowest) | (values > SCALES[quantity].highest)
        sound[quantity.value], impossible[quantity.value] = (
            np.where(is_fault, np.nan, values),
            np.where(is_fault, values, np.nan),
        )
        left_out[f"{quantity} cells that are no number"] = unreadable
        left_out[f"impossible {quantity} values"] = rows.index[is_fault]
    notes += [
        f"left out: {what}: {len(lines):,}, first in line {lines[0]}"
        for what, lines in left_out.items()
        if len(lines)
    ]
    kept = _in_order(sound)
    if kept.empty:
        raise LogError("; ".join(["every value is impossible, so check the units (see --unit)", *notes[1:]]))
    first, last = (datetime.fromtimestamp(kept["time"].iloc[end], stamps.zone) for end in (0, -1))
    notes.append(f"{len(kept):,} rows, {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}")
    return Log(kept, _in_order(impossible), stamps.zone, notes)


def _in_order(columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(columns).dropna(thresh=2).sort_values("time", kind="stable", ignore_index=True)


def _filters(table: Table, options: LogOptions) -> dict[int, str]:
    filters = {}
    for heading, wanted in options.where.items():
        if (column := table.named(heading)) is None:
            raise LogError(f"--where {heading}={wanted}: no such column; it has {listed(table.headings)}")
        filters[column] = wanted
    return filters


def _keep_wanted(table: Table, rows: pd.DataFrame, filters: dict[int, str]) -> pd.DataFrame:
    for column, wanted in filters.items():
        cells = rows[column].fillna("").str.strip()
        if not (is_wanted := cells.str.casefold() == wanted.casefold()).any():
            raise LogError(
                f'--where: no row has "{wanted}" in {table.title(column)}; it has {listed(list(cells.unique()))}'
            )
        rows = rows[is_wanted]
    return rows


def _place_columns(table: Table) -> list[int]:
    said = [set(words(heading)) - {"id", "name", "code", "no", "number"} for heading in table.headings]
    return [column for column, each in enumerate(said) if len(each) == 1 and each <= _PLACES]


def _refuse_mixed_places(table: Table, rows: pd.DataFrame, time: Any, places: list[int]) -> None:
    """Several tanks in one file must not pass for one tank's history."""
    for column in places:
        spans = (
            pd.Series(time)
            .groupby(rows[column].str.strip().to_numpy())
            .agg(["min", "max"])
            .sort_values("min")
        )
        if (spans["min"] <= spans["max"].cummax().shift()).any():
            raise LogError(
                f"{table.title(column)} holds several places ({listed(list(spans.index))}); "
                f'choose one with --where "{table.headings[column]}={spans.index[0]}"'
            )


def _refuse_second_table(table: Table, undated: pd.DataFrame, wide: dict[int, Any]) -> None:
    """Joined downloads repeat their heading. If its columns have moved, the rows below would be misread."""
    for column, expected in wide.items():
        for line, cell in undated[column].dropna().drop_duplicates().head(1000).items():
            said = meaning(str(cell))
            if (
                said
                and said.is_named
                and (said.quantity != expected.quantity or said.unit not in (None, expected.unit))
            ):
                raise LogError(
                    f'line {line}: a second heading has "{cell}" in {table.title(column)}; split the file there'
                )
