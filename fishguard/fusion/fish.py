"""One camera's fish: how many show each behaviour, against that camera's own normal."""

from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

from fishguard.clock import Instant, Moment
from fishguard.fusion.counts import MinuteCounts
from fishguard.fusion.pace import Pace
from fishguard.fusion.profile import Profile
from fishguard.vision.observation import COUNTED_SCORE, FAINTEST_SCORE, NORMAL, Observation

JUDGE_EVERY_S = 1.0
NORMAL_NEEDS_S = 60.0  # until then faint detections are shown, but not judged
NORMAL_SPANS_S = 24 * 3600.0
HIGHEST_NORMAL_SHARE = 0.1  # of plain detections: a slow decline must not become normal
NORMAL_HEADROOM = 1.5
CALM_SHARE = 0.6  # of the share that means distress

COUNTED_PERCENT = round(COUNTED_SCORE * 100)
# Fish a frame by label and score in percent. Keeping the scores lets any weight be applied afterwards.
Tally = dict[tuple[str, int], float]


def counted(tally: Tally, weights: Mapping[str, float]) -> dict[str, float]:
    counts: dict[str, float] = {}
    for (label, percent), fish in tally.items():
        if percent * weights.get(label, 1) >= COUNTED_PERCENT:
            counts[label] = counts.get(label, 0) + fish
    return counts


@dataclass(slots=True)
class Distress:
    """One behaviour in the present window."""

    label: str
    raw_count: float = 0
    weighted_count: float = 0
    weight: float = 1
    share: float = 0
    normal_share: float = 0
    excess: float = 0  # 1 and over is distress
    lasted_s: float = 0  # runs down again while the fish are calm, so bouts add up
    mass_lasted_s: float = 0


class CameraView:
    def __init__(self, camera: str, profile: Profile, pace: Pace) -> None:
        self.camera, self.pace, self._profile = camera, pace, profile
        self.blind_reason: str | None = None
        self.blind_since_s = inf
        self.fish_seen_s = pace.heard_s
        self.judged_s = -inf
        self.raw: dict[str, float] = {}
        self.weighted: dict[str, float] = {}
        self.distress: dict[str, Distress] = {}
        self._frames: deque[tuple[float, Counter[tuple[str, int]]]] = deque()
        self._sum: Counter[tuple[str, int]] = Counter()
        self._normal: Tally = {}
        self._normal_s = 0.0
        self._minutes: dict[int, MinuteCounts] = {}

    @property
    def fish(self) -> float:
        return sum(self.weighted.values())

    def is_seeing(self, moment: Moment) -> bool:
        return bool(self._frames) and not moment.reached(self.pace.silent_at_s)

    def lose_sight(self, reason: str, now: Instant) -> None:
        self.blind_reason, self.blind_since_s = reason, min(self.blind_since_s, now.steady_s)
        self._frames.clear()
        self._sum.clear()

    def count(self, observation: Observation, weights: Mapping[str, float]) -> None:
        """Add a frame, late or not, to the history's counts."""
        minute_s = int(observation.time // 60 * 60)
        counts = self._minutes.setdefault(minute_s, MinuteCounts(minute_s, self.camera))
        counts.frames += 1
        for label, score, _, _ in observation.detections:
            if score * weights.get(label, 1) >= COUNTED_SCORE:
                counts.weighted[label] += 1
                if score >= COUNTED_SCORE:
                    counts.raw[label] += 1

    def take_counts(self) -> list[MinuteCounts]:
        minutes, self._minutes = self._minutes, {}
        return list(minutes.values())

    def see(self, observation: Observation, now: Instant) -> None:
        self.pace.hear(now.steady_s)
        self.blind_reason, self.blind_since_s = None, inf
        frame = Counter(
            (label, min(int(score * 100 + 1e-6), COUNTED_PERCENT))
            for label, score, _, _ in observation.detections
            if score >= FAINTEST_SCORE
        )
        self._frames.append((now.steady_s, frame))
        self._sum.update(frame)
        while self._frames[0][0] < now.steady_s - self._profile.fish.window:
            self._sum.subtract(self._frames.popleft()[1])

    def judge(self, weights: Mapping[str, float], now: Instant, *, quiet: bool, water_is_fine: bool) -> None:
        """Bring each behaviour's distress up to date with the frames seen since the last call."""
        elapsed_s = now.steady_s - self.judged_s
        step_s = elapsed_s if elapsed_s <= self.pace.silence_s else 0
        self.judged_s = now.steady_s
        self._sum = +self._sum
        tally = {key: fish / len(self._frames) for key, fish in self._sum.items()}
        self.raw, self.weighted = counted(tally, {}), counted(tally, weights)
        if self.weighted:
            self.fish_seen_s = now.steady_s
        for label in (self.weighted.keys() | self.distress.keys()) - {NORMAL}:
            self._judge_label(label, weights.get(label, 1), 0 if quiet else step_s)
        is_calm = all(distress.excess < 1 for distress in self.distress.values())
        if is_calm and water_is_fine and self.raw and step_s and not quiet:
            self._learn(tally, step_s)

    def _judge_label(self, label: str, weight: float, step_s: float) -> None:
        rule, rules = self._profile.behaviour(label), self._profile.fish
        distress = self.distress.setdefault(label, Distress(label))
        distress.raw_count, distress.weighted_count = self.raw.get(label, 0), self.weighted.get(label, 0)
        distress.weight = weight
        plain_normal = min(
            _share(counted(self._normal, {}), label), max(HIGHEST_NORMAL_SHARE, rule.share / 2)
        )
        views = [(self.raw, plain_normal)]
        if weight > 1 and self._normal_s >= NORMAL_NEEDS_S:
            # The same weight on both sides, so the detector's usual faint noise confirms nothing.
            views.append(
                (
                    self.raw | {label: distress.weighted_count},
                    _share(counted(self._normal, {label: weight}), label),
                )
            )
        verdicts = []
        for counts, normal in views:
            share = _share(counts, label)
            is_enough = counts.get(label, 0) >= rule.fish or share >= rules.mass_share
            needed = min(normal * NORMAL_HEADROOM + rule.share, (1 + normal) / 2 + 0.01)
            verdicts.append(
                (share / needed if is_enough else min(share / needed, CALM_SHARE / 2), share, normal)
            )
        distress.excess, distress.share, distress.normal_share = max(verdicts)
        trend = (distress.excess >= 1) - (distress.excess < CALM_SHARE)
        distress.lasted_s = min(max(0, distress.lasted_s + trend * step_s), rules.hold + rules.hold_explained)
        is_mass = distress.excess >= 1 and distress.share >= rules.mass_share
        distress.mass_lasted_s = min(
            max(0, distress.mass_lasted_s + (step_s if is_mass else -step_s)), rules.mass_hold
        )
        if not distress.weighted_count and not distress.lasted_s:
            del self.distress[label]

    def _learn(self, tally: Tally, step_s: float) -> None:
        self._normal_s = min(self._normal_s + step_s, NORMAL_SPANS_S)
        rate = step_s / self._normal_s
        blended = {
            key: self._normal.get(key, 0) * (1 - rate) + tally.get(key, 0) * rate
            for key in self._normal.keys() | tally.keys()
        }
        self._normal = {key: fish for key, fish in blended.items() if fish > 1e-7}

    def memory(self) -> dict[str, Any]:
        return {
            "gaps_s": list(self.pace.gaps_s),
            "normal": [(*key, fish) for key, fish in self._normal.items()],
            "normal_s": self._normal_s,
        }

    def restore(self, memory: dict[str, Any]) -> None:
        self._normal = {(label, percent): fish for label, percent, fish in memory["normal"]}
        self._normal_s = memory["normal_s"]


def _share(counts: Mapping[str, float], label: str) -> float:
    return counts.get(label, 0) / (sum(counts.values()) or 1)
