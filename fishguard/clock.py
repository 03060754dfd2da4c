"""Time. Waits run on a steady clock, since a gateway's date may jump by years when the network comes up."""

import time
from datetime import datetime, tzinfo
from math import inf
from typing import NamedTuple


class Instant(NamedTuple):
    steady_s: float  # never steps; equals wall_s when the process starts
    wall_s: float  # seconds since 1970, for stamps and the time of day

    @classmethod
    def at(cls, wall_s: float) -> "Instant":
        """An instant of recorded or simulated time, where the two clocks agree."""
        return cls(wall_s, wall_s)

    def steady_of(self, wall_s: float) -> float:
        """Where a past stamp lies on the steady clock."""
        return self.steady_s - max(0.0, self.wall_s - wall_s)


_STEADY_ORIGIN_S = time.time() - time.monotonic()


def now() -> Instant:
    return Instant(_STEADY_ORIGIN_S + time.monotonic(), time.time())


def iso(wall_s: float, zone: tzinfo) -> str:
    return datetime.fromtimestamp(wall_s, zone).isoformat(timespec="seconds")


class Moment:
    """The instant of one judgement. It notes the first deadline still ahead: when to judge again."""

    __slots__ = ("due_s", "steady_s", "wall_s")

    def __init__(self, now: Instant) -> None:
        self.steady_s, self.wall_s = now
        self.due_s = inf

    def reached(self, deadline_s: float) -> bool:
        if self.steady_s >= deadline_s:
            return True
        self.due_s = min(self.due_s, deadline_s)
        return False
