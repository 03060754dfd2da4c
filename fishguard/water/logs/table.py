"""From a file to its table: the separator, and the heading under any preamble."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from fishguard.water.logs.files import decode, is_workbook, read_bytes, read_sheets
from fishguard.water.logs.headings import NAMES_A_TIME, Row, find_headings
from fishguard.water.logs.options import LogError, LogOptions
from fishguard.water.logs.times import has_clock, has_date
from fishguard.water.names import meaning

_HEAD_LINES = 1000  # the heading must start within these
_HEAD_CHARACTERS = 1_000_000
_SAMPLE_ROWS = 100
_SEPARATORS = ",;\t| "
_NUMBER = re.compile(r"[+−-]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d+)?")


@dataclass(frozen=True)
class Table:
    """Text, and the place of the data in it."""

    text: str
    separator: str
    headings: list[str]  # a heading of several rows is joined into one
    first_line: int  # of the data, from 1
    sample: list[list[str]]  # the first rows of data, by column
    preamble: str

    def named(self, heading: str) -> int | None:
        """The column that a person means by a heading, its start, or a number from 1."""
        wanted, known = heading.casefold().split(), [each.casefold().split() for each in self.headings]
        if wanted in known:
            return known.index(wanted)
        if heading.isdecimal():
            return int(heading) - 1 if 0 < int(heading) <= len(known) else None
        starts = [column for column, words in enumerate(known) if wanted and words[: len(wanted)] == wanted]
        return starts[0] if len(starts) == 1 else None

    def require(self, heading: str, option: str) -> int:
        if (column := self.named(heading)) is None:
            raise LogError(f"{option}: no such column; the file has {listed(self.headings)}")
        return column

    def key(self, column: int) -> str:
        """What to type for a column."""
        heading = self.headings[column]
        return (
            heading
            if re.fullmatch(r"[\w .-]{1,30}", heading) and self.named(heading) == column
            else str(column + 1)
        )

    def title(self, column: int) -> str:
        return f'column {column + 1} "{self.headings[column][:60]}"'.removesuffix(' ""')

    def load(self, columns: set[int], as_text: set[int]) -> tuple[pd.DataFrame, pd.Index]:
        """The rows by line number, and the lines left out for having more cells than the heading."""
        width = len(self.headings)
        body = self.text.split("\n", self.first_line - 1)[-1]
        try:
            cells = pd.read_csv(
                io.BytesIO((self.separator.join(map(str, range(width + 1))) + "\n" + body).encode()),
                sep=self.separator,
                usecols=sorted({*columns, width}),
                dtype={str(column): object for column in as_text},
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            ).rename(columns=int)
        except pd.errors.ParserError as error:
            row = re.search(r"row (\d+)", str(error))
            place = f"line {self.first_line + int(row[1]) - 1}: " if row else ""
            raise LogError(f"{place}a quote is never closed, or the file is damaged; mend it there") from None
        cells.index += self.first_line
        too_long = cells[width].notna()
        return cells[~too_long].drop(columns=width), cells.index[too_long]


def listed(names: list[str]) -> str:
    shown = ", ".join(f'"{name[:40]}"' for name in names[:30] if name)
    return shown + (" and more" if len(names) > 30 else "") if shown else f"{len(names)} unnamed columns"


def open_table(path: Path, options: LogOptions) -> Table:
    table = _best_table(path, options)
    if not table.headings:
        raise LogError(
            "no rows of readings; the plainest log is a CSV headed time,dissolved_oxygen,temperature,ph"
        )
    return table


def _best_table(path: Path, options: LogOptions) -> Table:
    raw = read_bytes(path)
    if not is_workbook(raw):
        return _find_table(decode(raw, options.encoding), _SEPARATORS, options)
    sheets = read_sheets(raw)
    if options.sheet is not None and options.sheet not in sheets:
        raise LogError(f'no sheet "{options.sheet}"; it has: {", ".join(sheets)}')
    tables = {
        name: _find_table(sheet.to_csv(header=False, index=False, lineterminator="\n"), ",", options)
        for name, sheet in sheets.items()
        if options.sheet in (None, name)
    }
    with_water = [name for name, table in tables.items() if min(_merit(table, options)[:2])]
    if len(with_water) > 1:
        raise LogError(
            f'several sheets hold readings ({", ".join(with_water)}); choose with --sheet "{with_water[0]}"'
        )
    return max(tables.values(), key=lambda table: _merit(table, options))


def _find_table(text: str, separators: str, options: LogOptions) -> Table:
    lines = text[:_HEAD_CHARACTERS].split("\n")[: _HEAD_LINES + _SAMPLE_ROWS]
    tables = [
        table
        for separator in separators
        if any(separator in line for line in lines)
        for table in _tables(text, separator, lines)
        if separator != " " or min(_merit(table, options)[:2])  # any prose has spaces
    ]
    return max(tables, key=lambda table: _merit(table, options), default=Table(text, ",", [], 1, [], ""))


def _rows(lines: list[str], separator: str) -> list[Row]:
    """The rows that hold something, each with the line on which it starts."""
    reader = csv.reader((line[:50_000] + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for row in reader:
            if any(cell.strip(" -=_*") for cell in row):
                rows.append((line, [" ".join(cell.split()) for cell in row]))
            line = reader.line_num + 1
    except csv.Error:  # an unclosed quote, at least with this separator
        pass
    return rows


def _tables(text: str, separator: str, lines: list[str]) -> Iterator[Table]:
    """A table for each place where rows of words give way to rows of numbers."""
    words: list[Row] = []
    rows, places = _rows(lines, separator), 0
    for index, (line, row) in enumerate(rows):
        if not any(_NUMBER.fullmatch(cell) or _is_stamp(cell) for cell in row):
            if any(row[1:]):  # a lone first cell is a title or a remark
                words.append((line, row))
        elif (words or index == 0 or not places) and any(row[1:]):
            headings, preamble = find_headings(words, rows[:index], lines if separator == " " else None)
            data = [row for _, row in islice(rows, index, index + _SAMPLE_ROWS)]
            width = len(headings) or len(row)
            sample = [
                [row[column] for row in data if column < len(row) and row[column]] for column in range(width)
            ]
            yield Table(text, separator, headings or [""] * width, line, sample, preamble)
            words, places = [], places + 1
            if places == 50:
                return


def _is_stamp(cell: str) -> bool:
    cell = re.sub(r"(?:GMT|UTC) ?[+-][\d:]+", "", cell)  # "Time, GMT-05:00" is a heading
    return (has_date(cell) or has_clock(cell)) and sum(map(str.isalpha, cell)) < 10


def _merit(table: Table, options: LogOptions) -> tuple[int, int, int, int]:
    """A table is good for having times, then quantities, then a plain separator, then many numbers."""
    dated = any(2 * sum(map(has_date, cells)) > len(cells) for cells in table.sample)
    timed = dated or any(map(NAMES_A_TIME.search, table.headings))
    chosen = sum(table.named(name) is not None for name in options.columns.values() if not name.isdecimal())
    named = {
        found.quantity
        for cells, name in zip(table.sample, table.headings, strict=True)
        if cells and (found := meaning(name))
    }
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cells in table.sample for cell in cells)
    return timed, chosen + len(named), table.separator != " ", numbers
