"""The stretch of time that a report or a chart covers, as a grid of minutes."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from fishguard.errors import InputError
from fishguard.fusion.settings import DAY_S

Mask = NDArray[np.bool_]  # one entry a minute
Curve = NDArray[np.float64]  # one entry a minute; NaN where nothing is known
FIRST_DAY = date(1970, 1, 1)


class Span(NamedTuple):
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Period:
    start_s: float
    end_s: float
    now_s: float
    zone: ZoneInfo

    @classmethod
    def of_days(cls, last_day: date, days: int, zone: ZoneInfo, now_s: float) -> Self:
        """From local midnight to local midnight, so a day has 23, 24 or 25 hours."""
        first_day, next_day = last_day - timedelta(days - 1), last_day + timedelta(1)
        return cls(midnight_s(first_day, zone), midnight_s(next_day, zone), now_s, zone)

    @classmethod
    def up_to_now(cls, hours: int, zone: ZoneInfo, now_s: float) -> Self:
        end_s = now_s // 60 * 60 + 60
        return cls(end_s - hours * 3600, end_s, now_s, zone)

    @property
    def first_day(self) -> date:
        return self.local(self.start_s).date()

    @property
    def last_day(self) -> date:
        return self.local(self.end_s - 1).date()

    @property
    def finished(self) -> bool:
        return self.now_s >= self.end_s

    @property
    def minutes(self) -> int:
        """How many have begun."""
        return int((min(self.now_s, self.end_s - 1) - self.start_s) // 60) + 1

    @property
    def until_s(self) -> float:
        return self.start_s + 60 * self.minutes

    @property
    def minute_starts_s(self) -> Curve:
        return self.start_s + 60.0 * np.arange(self.minutes)

    @cached_property
    def _times_of_day_s(self) -> Curve:
        return np.array([3600 * at.hour + 60 * at.minute for at in map(self.local, self.minute_starts_s)])

    @property
    def week_before(self) -> Span:
        """The same hours by the farm's clock, since oxygen follows the sun."""
        start, until = (self.local(time_s) - timedelta(7) for time_s in (self.start_s, self.until_s))
        return Span(start.timestamp(), until.timestamp())

    def local(self, time_s: float) -> datetime:
        return datetime.fromtimestamp(time_s, self.zone)

    def minute_of(self, times_s: NDArray[np.float64]) -> NDArray[np.intp]:
        return ((times_s - self.start_s) // 60).astype(np.intp)

    def mask(self, spans: Iterable[Span]) -> Mask:
        """The minutes that the spans touch."""
        starts_s, mask = self.minute_starts_s, np.zeros(self.minutes, bool)
        for span in spans:
            mask |= (starts_s + 60 > span.start_s) & (starts_s < span.end_s)
        return mask

    def daily(self, start_s: int, end_s: int) -> Mask:
        """The minutes between two times of day, by the farm's clock."""
        return (self._times_of_day_s - start_s) % DAY_S < (end_s - start_s) % DAY_S

    def spans(self, mask: Mask) -> list[Span]:
        edges_s = self.start_s + 60.0 * np.flatnonzero(np.diff(mask, prepend=False, append=False))
        return [Span(*pair) for pair in edges_s.reshape(-1, 2).tolist()]


def midnight_s(day: date, zone: ZoneInfo) -> float:
    return datetime.combine(day, time(), zone).timestamp()


def parse_day(text: str, today: date) -> date:
    word = text.strip().lower()
    if word in ("today", "yesterday"):
        return today - timedelta(word == "yesterday")
    try:
        year, month, number = word.replace("/", "-").replace(".", "-").split("-")
        day = date(int(year), int(month), int(number))
    except (ValueError, OverflowError):
        day = date.min
    if day < FIRST_DAY:
        raise InputError(
            f'"{text}" is not a day; write it year first, like {today}, or "today" or "yesterday"'
        )
    if day > today:
        raise InputError(f"{day} has not come yet on the farm's clock; today is {today}")
    return day
