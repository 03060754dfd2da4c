"""A tank's water: the latest word of each probe, held against the limits."""

from collections import defaultdict
from collections.abc import Iterator
from math import inf
from typing import Any, NamedTuple

from fishguard.clock import Instant, Moment
from fishguard.fusion.assessment import Level
from fishguard.fusion.limits import ALARM_LEVELS, HIGH, Edge
from fishguard.fusion.pace import Pace
from fishguard.fusion.profile import Profile
from fishguard.fusion.settings import TankRules
from fishguard.water.chemistry import saturation_mg_l, unionised_share
from fishguard.water.quantities import Quantity, Reading

TRANSIT_S = 600.0  # a reading this late, by a slow link or a slow clock, is still the present
ORDER_TOLERANCE_S = 1.0
MAX_SIGNALS = 256
OXYGEN, SATURATION = Quantity.DISSOLVED_OXYGEN, Quantity.OXYGEN_SATURATION


class Signal:
    """One quantity from one probe."""

    def __init__(self, probe: str, quantity: Quantity, pace: Pace) -> None:
        self.probe, self.quantity, self.pace = probe, quantity, pace
        self.latest: Reading | None = None
        self.value = 0.0  # what the limits apply to: for ammonia, the un-ionised part
        self.taken_s = -inf
        self.is_derived = False
        self.faults = 0  # impossible values since the last possible one
        self.faulty_since_s = inf
        # For each cause and level that the signal is past: since when, and for how many samples.
        self.breaches: dict[tuple[str, Level], tuple[float, int]] = {}

    def is_fresh(self, moment: Moment) -> bool:
        return self.latest is not None and not moment.reached(self.pace.silent_at_s)


class Finding(NamedTuple):
    """The worst fresh reading for one cause."""

    signal: Signal
    level: Level  # of the breach that has lasted its hold time
    depth: float  # see Edge.depth


class Water:
    def __init__(self, tank: TankRules, profile: Profile, altitude_m: float) -> None:
        self._tank, self._profile, self._altitude_m = tank, profile, altitude_m
        self.signals: dict[tuple[str, Quantity], Signal] = {}
        self._by_quantity: dict[Quantity, list[Signal]] = {quantity: [] for quantity in Quantity}
        self._edges: dict[Quantity, list[tuple[str, Edge]]] = defaultdict(list)
        for cause, edge in profile.limits.edges.items():
            self._edges[edge.side.quantity].append((cause, edge))

    def signal(self, probe: str, quantity: Quantity, now: Instant) -> Signal:
        if (signal := self.signals.get((probe, quantity))) is None:
            if len(self.signals) >= MAX_SIGNALS:
                raise ValueError(f"a tank may have at most {MAX_SIGNALS} probe signals")
            signal = self.signals[probe, quantity] = Signal(
                probe, quantity, Pace(now.steady_s, self._tank.stale_after)
            )
            self._by_quantity[quantity].append(signal)
        return signal

    def read(self, readings: list[Reading], now: Instant) -> list[Reading]:
        """Take one message's readings. Returns the oxygen that was worked out from percent saturation."""
        needing_others = []
        for reading in readings:
            if reading.quantity is SATURATION or reading.quantity is Quantity.AMMONIA:
                needing_others.append(reading)
            else:
                self._take(reading, reading.value, now)
        return [oxygen for reading in needing_others if (oxygen := self._work_out(reading, now))]

    def _work_out(self, reading: Reading, now: Instant) -> Reading | None:
        temperature_c = self._last_or_highest(Quantity.TEMPERATURE)
        if reading.quantity is Quantity.AMMONIA:
            share = unionised_share(temperature_c, self._last_or_highest(Quantity.PH))
            self._take(reading, reading.value * share, now)
            return None
        self._take(reading, reading.value, now)
        signal = self.signal(reading.probe, OXYGEN, now)
        if not signal.is_derived and signal.is_fresh(Moment(now)):
            return None
        salinities = [other.value for other in self._by_quantity[Quantity.SALINITY] if other.latest]
        assumed_ppt = self._profile.salinity if self._tank.salinity is None else self._tank.salinity
        full_mg_l = saturation_mg_l(temperature_c, max(salinities, default=assumed_ppt), self._altitude_m)
        oxygen = reading._replace(quantity=OXYGEN, value=round(reading.value / 100 * full_mg_l, 2))
        self._take(oxygen, oxygen.value, now)
        signal.is_derived = True
        return oxygen

    def _last_or_highest(self, quantity: Quantity) -> float:
        """With no probe, assume the top of the fish's range: the least oxygen and the most toxic ammonia."""
        heard = [signal for signal in self._by_quantity[quantity] if signal.latest]
        if heard:
            return max(heard, key=lambda signal: signal.taken_s).value
        return min(
            self._profile.limits[quantity].bounds(Level.WARNING)[HIGH], 9 if quantity is Quantity.PH else 30
        )

    def _take(self, reading: Reading, value: float, now: Instant) -> None:
        signal = self.signal(reading.probe, reading.quantity, now)
        taken_s = now.steady_of(reading.time)
        is_late = now.steady_s - taken_s > TRANSIT_S + signal.pace.silence_s
        if is_late or taken_s < signal.taken_s - ORDER_TOLERANCE_S or reading == signal.latest:
            return
        signal.pace.hear(min(now.steady_s, taken_s + TRANSIT_S))
        signal.latest, signal.value, signal.taken_s = reading, value, taken_s
        signal.is_derived, signal.faults, signal.faulty_since_s = False, 0, inf
        breaches = {}
        for cause, edge in self._edges[reading.quantity]:
            if edge.sign * value > edge.explains_from:
                for level in ALARM_LEVELS[: edge.level(value)]:
                    since_s, samples = signal.breaches.get((cause, level), (now.steady_s, 0))
                    breaches[cause, level] = (since_s, samples + 1)
        signal.breaches = breaches

    def note_fault(self, probe: str, quantity: Quantity, now: Instant) -> None:
        signal = self.signal(probe, quantity, now)
        signal.faults += 1
        signal.faulty_since_s = min(signal.faulty_since_s, now.steady_s)

    def is_past_a_limit(self) -> bool:
        return any(signal.breaches for signal in self.signals.values())

    def findings(self, moment: Moment) -> dict[str, Finding]:
        """Each cause for which some probe reads outside the mild band. Of two probes, the worse counts."""
        findings: dict[str, Finding] = {}
        for signal in self.signals.values():
            for cause, edge in self._edges[signal.quantity]:
                if (depth := edge.depth(signal.value)) and signal.is_fresh(moment):
                    finding = Finding(signal, self._held_level(signal, cause, edge, moment), depth)
                    findings[cause] = max(
                        finding,
                        findings.get(cause, finding),
                        key=lambda it: (it.level, edge.sign * it.signal.value),
                    )
        return findings

    def _held_level(self, signal: Signal, cause: str, edge: Edge, moment: Moment) -> Level:
        for level in reversed(ALARM_LEVELS):
            if breach := signal.breaches.get((cause, level)):
                since_s, samples = breach
                if level is Level.CRITICAL:
                    if samples > 1 or moment.reached(since_s + self._profile.critical_hold):
                        return level
                elif samples >= edge.limit.samples and moment.reached(since_s + edge.limit.hold):
                    return level
        return Level.NONE

    def remaining(self, cause: str, moment: Moment) -> tuple[Level, float] | None:
        """The level that readings have not left by the margin, and when they came. None if none is fresh."""
        edge = self._profile.limits.edges[cause]
        level, as_of_s = Level.NONE, inf
        for signal in self._by_quantity[edge.side.quantity]:
            if signal.is_fresh(moment):
                level = max(level, edge.level(signal.value, edge.limit.margin))
                as_of_s = min(as_of_s, signal.pace.heard_s)
            elif signal.latest:
                # A probe that died in bad water allows no all-clear, whatever its neighbour reads.
                level = max(level, min(edge.level(signal.value), Level.WARNING))
        return (level, as_of_s) if as_of_s < inf else None

    def shown_signals(self, moment: Moment) -> Iterator[Signal]:
        """One signal for each quantity: fresh before stale, then the worse, then the newer."""

        def rank(signal: Signal) -> tuple[bool, float, float, float]:
            edges = self._edges[signal.quantity]
            depth = max((edge.depth(signal.value) for _, edge in edges), default=0)
            badness = edges[0][1].sign * signal.value if len(edges) == 1 else 0
            return signal.is_fresh(moment), depth, badness, signal.taken_s

        for signals in self._by_quantity.values():
            if heard := [signal for signal in signals if signal.latest]:
                yield max(heard, key=rank) if len(heard) > 1 else heard[0]

    def fresh_values(self, moment: Moment) -> dict[str, float]:
        return {
            signal.quantity.value: signal.latest.value
            for signal in self.shown_signals(moment)
            if signal.latest and signal.is_fresh(moment)
        }

    def memory(self) -> list[dict[str, Any]]:
        return [
            {
                "probe": it.probe,
                "quantity": it.quantity,
                "gaps_s": list(it.pace.gaps_s),
                "derived": it.is_derived,
            }
            for it in self.signals.values()
        ]

    def restore(self, memory: list[dict[str, Any]], now: Instant) -> None:
        """Expect the same probes at the same pace, so that one that died meanwhile is missed."""
        for saved in memory:
            signal = self.signal(saved["probe"], Quantity(saved["quantity"]), now)
            signal.pace = Pace(now.steady_s, self._tank.stale_after, saved["gaps_s"])
            signal.is_derived = saved["derived"]
