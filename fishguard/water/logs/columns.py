"""Which columns hold which quantity, in which unit."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from fishguard.water.logs.options import LogError, LogOptions
from fishguard.water.logs.table import Table, listed
from fishguard.water.logs.times import Floats
from fishguard.water.names import LABEL_WORDS, UNIT_WORDS, VALUE_WORDS, Meaning, meaning, unit_in, words
from fishguard.water.quantities import SCALES, Quantity
from fishguard.water.units import UNITS, Unit, likely_unit, usual_unit

_OXYGEN, _SATURATION = Quantity.DISSOLVED_OXYGEN, Quantity.OXYGEN_SATURATION
_CELL = re.compile(r"['=\"<>]* ?([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d{1,3})?)\"? ?(\D{0,20})", re.ASCII)
_THOUSANDS = re.compile(r"(?<=\d)[ '’](?=\d{3}\b)|(?<=\d),(?=\d{3}\.)|(?<=\d)\.(?=\d{3},)")
_MAX_NAMES = 1000
_ADJUSTED = {"adj", "adjusted"}  # for salinity, without which oxygen in sea water reads a fifth too high
_HUMIDITY = {"humidity", "hum", "rh", "湿度"}
_WITH_HUMIDITY = -2


class Column(NamedTuple):
    title: str  # for people
    key: str  # for --column
    meaning: Meaning
    cells: pd.Series
    merit: int = 0  # among the columns of one quantity


class Measured(NamedTuple):
    values: Floats  # in the unit of SCALES
    unreadable: pd.Index  # the lines whose cell holds something else than a number
    note: str
    title: str


class LongLayout(NamedTuple):
    value: int
    names: list[int]
    unit: list[int]


def long_layout(table: Table, options: LogOptions) -> LongLayout | None:
    """In a long table each row holds one value, and other columns say what it is."""
    said = [set(words(heading)) for heading in table.headings]
    units = [column for column, each in enumerate(said) if each & UNIT_WORDS]
    values = [column for column, each in enumerate(said) if each & VALUE_WORDS and column not in units]
    values.sort(key=lambda column: (not any(map(_CELL.fullmatch, table.sample[column])), len(said[column])))
    names = [
        column
        for column, each in enumerate(said)
        if each & LABEL_WORDS and column not in units + values and not any(map(str.isdigit, each))
    ]
    is_wide = any(map(meaning, table.headings)) or any(
        table.named(name) is not None for name in _chosen(options).values()
    )
    if is_wide or not (values and names):
        return None
    return LongLayout(values[0], names, sorted(units, key=lambda column: abs(column - values[0] - 0.1))[:1])


def wide_columns(table: Table, options: LogOptions) -> dict[int, Meaning]:
    """The columns that may hold a quantity: those that a person chose, and those whose heading says so."""
    found = {}
    for quantity, name in _chosen(options).items():
        column = table.require(name, f"--column {quantity}={name}")
        found[column] = _as_chosen(quantity, table.headings[column])
    recognised = {column: said for column, heading in enumerate(table.headings) if (said := meaning(heading))}
    return {
        column: said for column, said in recognised.items() if said.quantity not in options.columns
    } | found


def unit_columns(table: Table, wide: Iterable[int]) -> dict[int, int]:
    """For each column whose unit stands in the cell beside it, that column."""
    said = [set(words(heading)) for heading in table.headings] + [set()]
    return {
        column: column + 1
        for column in wide
        if said[column + 1] & UNIT_WORDS and said[column + 1] - UNIT_WORDS <= said[column]
    }


def wide_column(table: Table, rows: pd.DataFrame, at: int, said: Meaning, unit_at: int | None) -> Column:
    cells = rows[at]
    if unit_at is not None and said.quantity is not Quantity.PH:
        cells = (cells + " " + rows[unit_at].fillna("")).str.strip()
    before, own, after = (set(words(each)) for each in ["", *table.headings, ""][at : at + 3])
    merit = int(bool(own & _ADJUSTED))
    if said.quantity is Quantity.TEMPERATURE and not said.is_water:
        # Weather sensors and barometers measure a temperature too.
        merit = _WITH_HUMIDITY if (before | after) & _HUMIDITY else -bool(before & {"baro", "barometric"})
    return Column(table.title(at), table.key(at), said, cells, merit)


def long_columns(table: Table, rows: pd.DataFrame, layout: LongLayout, options: LogOptions) -> list[Column]:
    """A column for each name that means a quantity, empty in the other names' rows."""
    chosen = {name.casefold(): key for key, name in _chosen(options).items()}
    groups = rows[layout.names + layout.unit].fillna("").groupby(layout.names + layout.unit, sort=False)
    if groups.ngroups > _MAX_NAMES:
        raise LogError(
            f"more than {_MAX_NAMES} different names in {table.title(layout.names[0])}; keep the water's"
        )
    columns = []
    for parts, group in groups:
        names = [str(part).strip() for part in parts]
        label = " ".join(filter(None, names))
        key = next((chosen[name.casefold()] for name in [label, *names] if name.casefold() in chosen), None)
        said = _as_chosen(key, label) if key else meaning(", ".join(names))
        if said and (key or said.quantity not in options.columns):
            cells = rows[layout.value].loc[group.index].reindex(rows.index)
            columns.append(Column(f'rows "{label[:60]}"', label, said, cells))
    if (
        absent := [key for key in _chosen(options) if all(each.meaning.quantity != key for each in columns)]
        or not columns
    ):
        wanted = "no water readings" if absent is True else f"no {options.columns[absent[0]]}"
        names = list(map(str, rows[layout.names[0]].dropna().unique()))
        raise LogError(
            f"{wanted} among {listed(names)}; choose one with, for example, --column dissolved_oxygen=NAME"
        )
    return columns


def _chosen(options: LogOptions) -> dict[Quantity, str]:
    """`--column ph=` chooses none, and so leaves the quantity out."""
    return {quantity: name for quantity in Quantity if (name := options.columns.get(quantity))}


def _as_chosen(quantity: Quantity, heading: str) -> Meaning:
    said = meaning(heading)
    if said and said.quantity is _SATURATION and quantity is _OXYGEN:
        quantity = _SATURATION
    return Meaning(quantity, unit_in(words(heading), quantity)[0], True, True, -1)


def measure(columns: list[Column], options: LogOptions) -> dict[Quantity, Measured]:
    """The best column for each quantity. Where two are as good and differ, a person must choose."""
    rivals: dict[Quantity, list[tuple[tuple[int, ...], Column, Measured]]] = {}
    for column in columns:
        numbers, suffix, unreadable = _numbers(column, options)
        if np.isnan(numbers).all():
            continue
        quantity, unit, source = _unit(column, numbers, suffix, options)
        if unit.factor != 1 or unit.offset:
            numbers = np.round(numbers * unit.factor + unit.offset, 6)
        note = f"{quantity}: {column.title}" + (f", in {unit.name}{source}" if unit.name else "")
        said = column.meaning
        doubt = (
            said.other_words >= 0,
            -column.merit,
            not said.is_water,
            said.other_words,
            unit != usual_unit(quantity),
            not said.unit,
        )
        rivals.setdefault(quantity, []).append(
            (doubt, column, Measured(numbers, unreadable, note, column.title))
        )
    if _OXYGEN in rivals and _SATURATION in rivals:  # then it adds little, and is not worth a question
        try:
            _best(_SATURATION, rivals[_SATURATION])
        except LogError:
            del rivals[_SATURATION]
    best = {quantity: _best(quantity, rivals[quantity]) for quantity in Quantity if quantity in rivals}
    if {_OXYGEN, _SATURATION} <= best.keys() and not _is_percent(best[_SATURATION], best[_OXYGEN]):
        del best[_SATURATION]
    return best


def _is_percent(saturation: Measured, oxygen: Measured) -> bool:
    """A "DO sat" may be a share of 1, or the mg/L of saturated water. Percent is over 6 times mg/L."""
    both = (oxygen.values > 1) & (saturation.values > 0)
    return not both.any() or bool(np.median(saturation.values[both] / oxygen.values[both]) > 4)


def _best(quantity: Quantity, rivals: list[tuple[tuple[int, ...], Column, Measured]]) -> Measured:
    (least_doubt, column, best), *others = sorted(rivals, key=lambda rival: rival[0])
    if column.merit == _WITH_HUMIDITY:
        raise LogError(
            f"{column.title} stands beside a humidity, so it may be the air's; "
            f'take it with --column temperature="{column.key}", or leave it out with --column temperature='
        )
    for doubt, other, measured in others:
        if doubt == least_doubt and not np.array_equal(best.values, measured.values, equal_nan=True):
            raise LogError(
                f"{column.title} and {other.title} both hold {quantity}; "
                f'choose with --column {quantity}="{column.key}" or --column {quantity}="{other.key}"'
            )
    passed_over = "; not " + ", ".join(other.title for _, other, _ in others) if others else ""
    return best._replace(note=best.note + passed_over)


def _numbers(column: Column, options: LogOptions) -> tuple[Floats, str, pd.Index]:
    """A column's numbers, the unit that its cells write after them, and the lines that hold no number."""
    cells, quantity = column.cells, column.meaning.quantity
    if cells.dtype.kind in "fiu":
        return cells.to_numpy(float), "", cells.index[:0]
    codes, spellings = pd.factorize(cells)
    unit = options.units.get(quantity, column.meaning.unit)
    in_thousands = unit is not None and unit.factor <= 0.001  # µg/L or ppm: "8,320" is no fraction
    units = UNITS[quantity] | (UNITS[_SATURATION] if quantity is _OXYGEN else {})
    numbers, suffixes = np.full(len(spellings) + 1, np.nan), set()
    is_blank = np.array([not str(spelling).strip(" -\xa0") for spelling in spellings] + [True])
    for index, spelling in enumerate(spellings):
        text = _THOUSANDS.sub("", normalize("NFKC", str(spelling)).strip().replace("−", "-"))
        if match := _CELL.fullmatch(
            re.sub(r"(?<=^\d),(?=\d{3}$)|(?<=^\d\d),(?=\d{3}$)", "", text) if in_thousands else text
        ):
            suffix = "".join(word for word in words(match[2]) if word != "do")  # as in "6.5 mg/L DO"
            if not match[2] or suffix in units:
                numbers[index] = float(match[1].replace(",", "."))
                suffixes |= {suffix} - {""}
    if len({units[suffix] for suffix in suffixes}) > 1:
        raise LogError(f"{column.title} mixes units ({', '.join(sorted(suffixes))}); write it in one")
    return numbers[codes], min(suffixes, default=""), cells.index[(np.isnan(numbers) & ~is_blank)[codes]]


def _unit(column: Column, numbers: Floats, suffix: str, options: LogOptions) -> tuple[Quantity, Unit, str]:
    """The quantity, its unit, and a word on where that came from if the file does not say."""
    quantity = column.meaning.quantity
    if quantity in options.units:
        return quantity, options.units[quantity], " as given"
    if suffix:
        quantity = quantity if suffix in UNITS[quantity] else _SATURATION
        return quantity, UNITS[quantity][suffix], ""
    if column.meaning.unit:
        return quantity, column.meaning.unit, ""
    plausible = numbers[(numbers > 0) & (numbers < 600) & (numbers != 85)]  # 85 is a failed DS18B20
    typical = np.median(plausible) if len(plausible) else 0
    if column.key == quantity and typical <= SCALES[quantity].highest:
        return quantity, usual_unit(quantity), ""  # fishguard's own headings mean its own units
    if not (likely := likely_unit(quantity, float(typical))):
        raise LogError(
            f"{column.title} may be in °C or in °F; add --unit temperature=C or --unit temperature=F"
        )
    if likely[0] is not quantity and {"conc", "concentration"} & set(words(column.title)):
        raise LogError(f"{column.title} is too high for mg/L; add, for example, --unit {quantity}=umol/L")
    return *likely, " by its values (see --unit)"
