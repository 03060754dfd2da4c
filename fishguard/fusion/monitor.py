"""One tank's water and fish, weighed together into causes and levels."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, tzinfo
from math import inf
from typing import Any

from fishguard.clock import Instant, Moment, iso
from fishguard.fusion.assessment import UNEXPLAINED, Assessment, Level, Relief
from fishguard.fusion.counts import MinuteCounts
from fishguard.fusion.equipment import Equipment
from fishguard.fusion.fish import CALM_SHARE, JUDGE_EVERY_S, CameraView, Distress
from fishguard.fusion.limits import SIDES
from fishguard.fusion.pace import Pace
from fishguard.fusion.profile import Profile
from fishguard.fusion.settings import TankRules
from fishguard.fusion.water import Finding, Water
from fishguard.vision.observation import Observation
from fishguard.water.quantities import Quantity, Reading

LATE_FRAME_S = 120.0
MAX_CAMERAS = 64
VITAL = (Quantity.DISSOLVED_OXYGEN, Quantity.TEMPERATURE, Quantity.PH)


class TankMonitor:
    def __init__(self, tank: TankRules, profile: Profile, zone: tzinfo, altitude_m: float = 0) -> None:
        self._tank, self._profile, self._zone = tank, profile, zone
        self._water = Water(tank, profile, altitude_m)
        self._equipment = Equipment(profile)
        self._views: dict[str, CameraView] = {}
        self._weights: dict[str, float] = {}

    # What comes in

    def expect_probe(self, probe: str, quantities: Iterable[Quantity], now: Instant) -> None:
        for quantity in quantities:
            self._water.signal(probe, quantity, now)
            self._equipment.promised.add((probe, quantity))

    def expect_camera(self, camera: str, now: Instant, gaps_s: Iterable[float] = ()) -> CameraView:
        if (view := self._views.get(camera)) is None:
            if len(self._views) >= MAX_CAMERAS:
                raise ValueError(f"a tank may have at most {MAX_CAMERAS} cameras")
            pace = Pace(now.steady_s, self._tank.stale_after, gaps_s)
            view = self._views[camera] = CameraView(camera, self._profile, pace)
        return view

    def excuse_silence(self, until_s: float) -> None:
        """Nothing could be heard until then, so no device's silence counts from earlier."""
        self._equipment.deaf_until_s = until_s

    def read(self, readings: list[Reading], now: Instant) -> list[Reading]:
        """Take one message's readings. Returns those worked out from them, for the history."""
        return self._water.read(readings, now)

    def note_fault(self, probe: str, quantity: Quantity, now: Instant) -> None:
        self._water.note_fault(probe, quantity, now)

    def is_urgent(self) -> bool:
        """Whether to judge at once, and not at the next tick."""
        return self._water.is_past_a_limit()

    def observe(self, observation: Observation, now: Instant) -> None:
        view = self.expect_camera(observation.camera, now)
        if now.wall_s - observation.time <= LATE_FRAME_S:
            view.see(observation, now)
            if now.steady_s - view.judged_s >= JUDGE_EVERY_S:
                findings = self._water.findings(Moment(now))
                self._weights = self._weigh(findings)
                time_of_day_s = self._time_of_day_s(now.wall_s)
                view.judge(
                    self._weights,
                    now,
                    quiet=self._tank.is_feeding(time_of_day_s) or self._tank.is_dark(time_of_day_s),
                    water_is_fine=not any(finding.level for finding in findings.values()),
                )
        view.count(observation, self._weights)

    def lose_sight(self, camera: str, reason: str, now: Instant) -> None:
        self.expect_camera(camera, now).lose_sight(reason, now)

    def _time_of_day_s(self, wall_s: float) -> int:
        local = datetime.fromtimestamp(wall_s, self._zone)
        return local.hour * 3600 + local.minute * 60 + local.second

    def _explanation(self, label: str, findings: dict[str, Finding]) -> str | None:
        causes = [cause for cause in self._profile.behaviour(label).causes if cause in findings]
        return max(causes, key=lambda cause: findings[cause].depth, default=None)

    def _weigh(self, findings: dict[str, Finding]) -> dict[str, float]:
        rise = self._profile.fish.weight_at_critical - 1
        return {
            label: round(1 + rise * findings[cause].depth, 2)
            for label in self._profile.behaviours
            if (cause := self._explanation(label, findings))
        }

    # What goes out

    def assess(self, moment: Moment) -> list[Assessment]:
        findings = self._water.findings(moment)
        troubles = {
            cause: self._water_trouble(cause, finding, moment)
            for cause, finding in findings.items()
            if finding.level
        }
        # The worst comes last, and so stands for its cause.
        for view, distress in sorted(self._distressed(moment), key=lambda pair: pair[1].excess):
            cause = self._explanation(distress.label, findings)
            if trouble := self._fish_trouble(view, distress, cause, findings, moment):
                earlier = troubles.get(trouble.cause, trouble)
                troubles[trouble.cause] = replace(trouble, level=max(trouble.level, earlier.level))
        assessments = [
            *troubles.values(),
            *self._equipment.probe_troubles(self._water.signals.values(), moment),
        ]
        if self._views:
            is_dark = self._tank.is_dark(self._time_of_day_s(moment.wall_s))
            assessments += self._equipment.camera_troubles(self._views.values(), moment, is_dark=is_dark)
        return assessments

    def _distressed(self, moment: Moment) -> Iterator[tuple[CameraView, Distress]]:
        for view in self._views.values():
            if view.is_seeing(moment):
                yield from ((view, distress) for distress in view.distress.values() if distress.excess >= 1)

    def _water_trouble(self, cause: str, finding: Finding, moment: Moment) -> Assessment:
        edge = self._profile.limits.edges[cause]
        band = str(finding.level) if finding.level else "explains"
        return Assessment(
            cause=cause,
            level=finding.level,
            advice=self._profile.advice[cause],
            sources=("water",),
            confidence=self._profile.confidence.water,
            severity=round(edge.severity(finding.signal.value), 2),
            evidence={
                "rule": f"limits.{edge.side.quantity}.{band}",
                "quantity": edge.side.quantity.value,
                "value": round(finding.signal.value, 4),
                "limit": edge.bound(finding.level) if finding.level else edge.sign * edge.explains_from,
                "probe": finding.signal.probe,
                "readings": self._water.fresh_values(moment),
            },
        )

    def _fish_trouble(
        self,
        view: CameraView,
        distress: Distress,
        cause: str | None,
        findings: dict[str, Finding],
        moment: Moment,
    ) -> Assessment | None:
        rules = self._profile.fish
        if distress.lasted_s < (rules.hold_explained if cause else rules.hold):
            return None
        level = rules.level_explained if cause else rules.level
        if distress.mass_lasted_s >= rules.mass_hold:
            level = Level.CRITICAL
        seen = {
            "camera": view.camera,
            "fish": round(view.fish, 1),
            "raw_count": round(distress.raw_count, 1),
            "weighted_count": round(distress.weighted_count, 1),
            "weight": distress.weight,
            "share": round(distress.share, 2),
            "normal_share": round(distress.normal_share, 2),
        }
        if cause:
            water = self._water_trouble(cause, findings[cause], moment)
            return replace(
                water,
                level=max(level, water.level),
                sources=("water", "camera"),
                behaviour=distress.label,
                confidence=self._profile.confidence.both,
                evidence=water.evidence
                | seen
                | {"rule": f"{water.evidence['rule']} + behaviours.{distress.label}"},
            )
        readings = self._water.fresh_values(moment)
        unknown = [quantity.value for quantity in VITAL if quantity not in readings]
        return Assessment(
            cause=UNEXPLAINED,
            level=level,
            advice=self._profile.advice.unexplained,
            sources=("camera",),
            behaviour=distress.label,
            confidence=self._profile.confidence.camera,
            evidence={"rule": f"behaviours.{distress.label}", "readings": readings, "unknown": unknown}
            | seen,
        )

    def relief(self, trouble: Assessment, moment: Moment) -> Relief | None:
        """How far a trouble has eased. None if there is no fresh evidence either way."""
        if trouble.cause == "camera_blind":
            return self._equipment.camera_relief(trouble, self._views.get(str(trouble.device)), moment)
        if trouble.device:
            return self._equipment.probe_relief(trouble, self._water.signals.values(), moment)
        fish = self._remaining_distress(trouble, moment) if trouble.behaviour else (Level.NONE, inf)
        if trouble.cause in SIDES:
            water = self._water.remaining(trouble.cause, moment)
            # Good water and a blind camera: stop waking people, but give no all-clear.
            fish = fish or (Level.WATCH, inf)
        else:
            water = (Level.NONE, inf)
        if water is None or fish is None:
            return None
        evidence: dict[str, Any] = {"readings": self._water.fresh_values(moment)}
        for signal in self._water.shown_signals(moment):
            if signal.quantity == trouble.evidence.get("quantity"):
                evidence["value"] = round(signal.value, 4)
        return Relief(max(water[0], fish[0]), min(water[1], fish[1]), evidence)

    def _remaining_distress(self, trouble: Assessment, moment: Moment) -> tuple[Level, float] | None:
        view = self._views.get(trouble.evidence["camera"])
        if view is None:  # taken out of the config
            return Level.NONE, moment.steady_s
        if not view.is_seeing(moment) or not view.fish:
            return None
        distress = view.distress.get(str(trouble.behaviour))
        is_calm = distress is None or distress.excess < CALM_SHARE
        return (Level.NONE if is_calm else self._profile.fish.level), view.judged_s

    def take_counts(self) -> list[MinuteCounts]:
        return [counts for view in self._views.values() for counts in view.take_counts()]

    def state(self, now: Instant) -> dict[str, Any]:
        moment = Moment(now)
        readings = {
            signal.quantity.value: {
                "value": signal.latest.value,
                "time": iso(signal.latest.time, self._zone),
                "age_s": round(now.steady_s - signal.taken_s),
                "fresh": signal.is_fresh(moment),
            }
            for signal in self._water.shown_signals(moment)
            if signal.latest
        }
        cameras = {camera: _camera_state(view, moment) for camera, view in self._views.items()}
        heard = [
            signal.is_fresh(moment)
            for signal in self._water.signals.values()
            if self._equipment.is_watched(signal)
        ]
        if not self._tank.is_dark(self._time_of_day_s(now.wall_s)):
            heard += [bool(camera["fish"]) for camera in cameras.values()]
        return {
            "all_heard": bool(heard) and all(heard),
            "readings": readings,
            "forecast": None,
            "cameras": cameras,
            "weights": self._weights,
        }

    def memory(self) -> dict[str, Any]:
        """What the tank has learned, as JSON."""
        return {
            "signals": self._water.memory(),
            "cameras": {name: view.memory() for name, view in self._views.items()},
        }

    def restore(self, memory: dict[str, Any], now: Instant, retired: Iterable[str] = ()) -> None:
        """Take `memory` back, but for the probes and cameras that have left the config."""
        gone = set(retired)
        self._water.restore([saved for saved in memory["signals"] if saved["probe"] not in gone], now)
        for camera in memory["cameras"].keys() - gone:
            self.expect_camera(camera, now, memory["cameras"][camera]["gaps_s"]).restore(
                memory["cameras"][camera]
            )


def _camera_state(view: CameraView, moment: Moment) -> dict[str, Any]:
    if not view.is_seeing(moment):
        reason = view.blind_reason or "no_frames"
        return {"seeing": False, "reason": reason, "fish": None, "counts": {}, "weighted_counts": {}}
    return {
        "seeing": True,
        "reason": None if view.fish else "no_fish",
        "fish": round(view.fish, 1),
        "counts": {label: round(fish, 1) for label, fish in view.raw.items()},
        "weighted_counts": {label: round(fish, 1) for label, fish in view.weighted.items()},
    }
