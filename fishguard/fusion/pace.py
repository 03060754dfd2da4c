"""How often a device speaks, and so when it has gone silent."""

from collections import deque
from collections.abc import Iterable

INTERVALS_TO_SILENCE = 3.5
SHORTEST_SILENCE_S = 120.0  # Wi-Fi drops out for less all the time
UNKNOWN_PACE_SILENCE_S = 35 * 60.0  # lets a half-hourly logger speak twice
BURST_S = 2.0  # messages closer than this say nothing of the pace


class Pace:
    __slots__ = ("_fixed_s", "_marked_s", "gaps_s", "heard_s", "silence_s")

    def __init__(self, since_s: float, stale_after_s: float | None, gaps_s: Iterable[float] = ()) -> None:
        self.heard_s = since_s
        self.gaps_s = deque(gaps_s, maxlen=8)
        self._fixed_s = stale_after_s
        self._marked_s: float | None = None
        self.silence_s = self._work_out_silence_s()

    @property
    def silent_at_s(self) -> float:
        return self.heard_s + self.silence_s

    def hear(self, at_s: float) -> None:
        self.heard_s = at_s
        if self._marked_s is None:
            self._marked_s = at_s
        elif at_s - self._marked_s >= BURST_S:
            self.gaps_s.append(at_s - self._marked_s)
            self._marked_s = at_s
            self.silence_s = self._work_out_silence_s()

    def _work_out_silence_s(self) -> float:
        if self._fixed_s or not self.gaps_s:
            return self._fixed_s or UNKNOWN_PACE_SILENCE_S
        # The second longest gap: one outage is not the pace, and a burst does not hide a slow one.
        gaps_s = sorted(self.gaps_s)
        return max(SHORTEST_SILENCE_S, INTERVALS_TO_SILENCE * gaps_s[-2 if len(gaps_s) > 2 else -1])
