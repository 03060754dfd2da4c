"""The times that devices write into their messages."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from fishguard.settings import parse_zone

EARLIEST_S = 1_420_070_400  # 2015. Clocks that were never set start in 1970, 2000 or 2010.
AHEAD_S = 120  # a clock may run this far ahead and still be believed


def parse_zone_or_offset(name: object) -> ZoneInfo | timezone:
    """A zone such as "Europe/Oslo", or a fixed offset such as "+01:00" or "UTC-5"."""
    match = re.fullmatch(r"(?:UTC|GMT)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", str(name).strip(), re.I)
    if not match:
        return parse_zone(name)
    sign, hours, minutes = match.groups("0")
    return timezone(int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes)))


def parse_time_s(stamp: object, zone: tzinfo | None, now: float) -> float:
    """Seconds since 1970, from ISO 8601 or from a count of seconds, milli-, micro- or nanoseconds."""
    try:
        if isinstance(stamp, str) and not stamp.replace(".", "", 1).isdecimal():
            moment = datetime.fromisoformat(stamp)
            if moment.tzinfo:
                return moment.timestamp()
            if zone:  # when clocks go back an hour comes twice: the one nearer the present is meant
                both = (moment.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
                return min(both, key=lambda time: abs(time - now))
        elif isinstance(stamp, str | int | float) and not isinstance(stamp, bool):
            count = float(stamp)
            for per_second in (1, 1e3, 1e6, 1e9):
                if 0 <= count < 1e11 * per_second:
                    return count / per_second
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{str(stamp)[:40]!r} is not a time like 2026-05-01T02:14:00+08:00")


def is_believable(time: float, now: float) -> bool:
    return EARLIEST_S <= time <= now + AHEAD_S


def iso_time(time: float, zone: tzinfo = UTC) -> str:
    return datetime.fromtimestamp(time, zone).isoformat()
