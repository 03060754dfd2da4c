"""A stretch of farm work, in which a tank raises no alarm."""

from typing import Literal, NamedTuple


class Pause(NamedTuple):
    tank: str
    since_s: float  # seconds since 1970
    until_s: float | None  # None while a tank stays empty
    kind: Literal["paused", "empty"]
    by: str
