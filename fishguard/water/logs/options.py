"""What a person can say about a log where the file itself does not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from fishguard.device_time import parse_zone_or_offset
from fishguard.settings import suggest
from fishguard.water.quantities import Quantity
from fishguard.water.units import Unit, find_unit

DATE_ORDERS = ("dmy", "mdy", "ymd")


class LogError(Exception):
    """The place and the mend. The reader adds the file's name."""


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    zone: tzinfo | None = None  # for times that name none
    columns: Mapping[str, str] = field(
        default_factory=dict
    )  # quantity, "time" or "date" -> heading or number
    units: Mapping[Quantity, Unit] = field(default_factory=dict)
    where: Mapping[str, str] = field(default_factory=dict)  # heading -> what it holds in the wanted rows
    date_order: str | None = None
    sheet: str | None = None
    encoding: str | None = None


def parse_options(
    timezone: str | None = None,
    columns: Sequence[str] | None = None,
    units: Sequence[str] | None = None,
    where: Sequence[str] | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> LogOptions:
    """The options as typed. A wrong one raises ValueError."""
    if date_order and date_order.lower() not in DATE_ORDERS:
        raise ValueError(f"--date-order {date_order}: {suggest(date_order, DATE_ORDERS)}")
    spellings = {Quantity(key): unit for key, unit in parse_pairs("--unit", units, list(Quantity)).items()}
    return LogOptions(
        zone=parse_zone_or_offset(timezone) if timezone else None,
        columns=parse_pairs("--column", columns, [*Quantity, "time", "date"]),
        units={quantity: find_unit(quantity, unit) for quantity, unit in spellings.items()},
        where=parse_pairs("--where", where, None),
        date_order=date_order and date_order.lower(),
        sheet=sheet,
        encoding=encoding,
    )


def parse_pairs(option: str, pairs: Sequence[str] | None, keys: Sequence[str] | None) -> dict[str, str]:
    parsed = {}
    for pair in pairs or ():
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise ValueError(f"{option} {pair}: write it as NAME=VALUE")
        if keys and key not in keys:
            raise ValueError(f'{option} {pair}: unknown name "{key}"; {suggest(key, keys)}')
        parsed[key] = value
    return parsed
