"""Unknown is not fine: probes that have gone silent or wrong, and cameras that cannot see."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import inf

from fishguard.clock import Moment
from fishguard.fusion.assessment import Assessment, Level, Relief
from fishguard.fusion.fish import CameraView
from fishguard.fusion.profile import Profile
from fishguard.fusion.water import Signal
from fishguard.water.quantities import Quantity

FAULTS_TO_SUSPECT = 3
FAULTS_HOLD_S = 60.0
# These are often measured now and then by hand, so they are missed only if the config promises them.
OCCASIONAL = (Quantity.AMMONIA, Quantity.SALINITY)


class Equipment:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.promised: set[tuple[str, Quantity]] = set()
        self.deaf_until_s = -inf  # the broker's silence is not the devices'

    def _trouble(self, cause: str, device: str, source: str, **evidence: object) -> Assessment:
        level, advice = self._profile.equipment.level, self._profile.advice[cause]
        return Assessment(
            cause=cause, level=level, advice=advice, sources=(source,), device=device, evidence=evidence
        )

    def is_watched(self, signal: Signal) -> bool:
        return signal.quantity not in OCCASIONAL or (signal.probe, signal.quantity) in self.promised

    def _is_silent(self, heard_s: float, silence_s: float, moment: Moment) -> bool:
        return moment.reached(max(heard_s, self.deaf_until_s) + silence_s)

    def probe_troubles(self, signals: Iterable[Signal], moment: Moment) -> Iterator[Assessment]:
        failed: dict[tuple[str, str], list[Signal]] = defaultdict(list)
        for signal in signals:
            is_silent = self._is_silent(signal.pace.heard_s, signal.pace.silence_s, moment)
            is_wrong = signal.faults >= FAULTS_TO_SUSPECT and moment.reached(
                signal.faulty_since_s + FAULTS_HOLD_S
            )
            if (is_silent or is_wrong) and self.is_watched(signal):
                failed["probe_suspect" if signal.faults else "probe_silent", signal.probe].append(signal)
        for (cause, probe), own in failed.items():
            yield self._trouble(
                cause,
                probe,
                "water",
                quantities=[signal.quantity.value for signal in own],
                silent_s=round(moment.steady_s - max(signal.pace.heard_s for signal in own)),
                doubt="impossible" if cause == "probe_suspect" else None,
            )

    def probe_relief(self, trouble: Assessment, signals: Iterable[Signal], moment: Moment) -> Relief | None:
        own = [signal for signal in signals if signal.probe == trouble.device and self.is_watched(signal)]
        if all(signal.is_fresh(moment) and not signal.faults for signal in own):
            # With no signal left, the probe has been taken out of the config.
            return Relief(
                Level.NONE, min((signal.pace.heard_s for signal in own), default=moment.steady_s), {}
            )
        return None

    def blindness(self, view: CameraView, moment: Moment, *, is_dark: bool) -> str | None:
        """Why the camera has been of no use for its hold time, if it has."""
        rules = self._profile.equipment
        if is_dark:
            view.fish_seen_s = moment.steady_s
            if view.blind_reason in ("dark", "covered"):
                view.blind_since_s = moment.steady_s
        if view.blind_reason:
            return view.blind_reason if moment.reached(view.blind_since_s + rules.blind_hold) else None
        if self._is_silent(view.pace.heard_s, view.pace.silence_s, moment):
            return "no_frames"
        return (
            "no_fish"
            if view.is_seeing(moment) and view.judged_s - view.fish_seen_s >= rules.no_fish_hold
            else None
        )

    def camera_troubles(
        self, views: Iterable[CameraView], moment: Moment, *, is_dark: bool
    ) -> Iterator[Assessment]:
        for view in views:
            if reason := self.blindness(view, moment, is_dark=is_dark):
                yield self._trouble("camera_blind", view.camera, "camera", reason=reason)

    def camera_relief(self, trouble: Assessment, view: CameraView | None, moment: Moment) -> Relief | None:
        if view is None:
            return Relief(Level.NONE, moment.steady_s, {})
        if view.is_seeing(moment) and (view.fish or trouble.evidence["reason"] != "no_fish"):
            return Relief(Level.NONE, view.pace.heard_s, {})
        return None
