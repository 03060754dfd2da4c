"""Recorded input through the daemon's core, on the recording's own clock. Sends and stores nothing."""

import heapq
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from itertools import groupby
from operator import attrgetter

from fishguard.alarms.core import Core
from fishguard.alarms.event import AlarmEvent
from fishguard.clock import Instant
from fishguard.fusion.monitor import TankMonitor
from fishguard.fusion.profile import Profile
from fishguard.fusion.settings import TankRules
from fishguard.vision.observation import Observation
from fishguard.water.quantities import Reading

# Long enough for the last reading's hold time, too short to call its probe silent.
RUN_ON_S = 60.0


def replay(
    readings: Iterable[Reading],
    observations: Iterable[Observation],
    tank: TankRules,
    profile: Profile,
    zone: tzinfo,
    name: str = "tank",
    altitude_m: float = 0,
) -> Iterator[AlarmEvent]:
    """Both inputs are in order of time."""
    monitor = TankMonitor(tank, profile, zone, altitude_m)
    core = Core(name, {name: (name, monitor)}, zone, seed=0)
    by_time = attrgetter("time")
    time_s = None
    inputs: Iterable[Reading | Observation] = heapq.merge(readings, observations, key=by_time)
    for time_s, batch in groupby(inputs, by_time):
        yield from run_until(core, time_s)
        now, message = Instant.at(time_s), []
        for item in batch:
            if isinstance(item, Reading):
                message.append(item)
            else:
                monitor.observe(item, now)
        monitor.read(message, now)
        yield from core.judge(name, now)
    if time_s is not None:
        yield from run_until(core, time_s + RUN_ON_S)


def run_until(core: Core, end_s: float) -> Iterator[AlarmEvent]:
    """Let the timers run that fall due before `end_s`."""
    while (due_s := core.due_s) < end_s:
        yield from core.tick(Instant.at(due_s))
