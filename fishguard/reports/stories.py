"""One alarm, as a report tells it."""

from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Self

from fishguard.alarms.event import AlarmEvent
from fishguard.fusion.assessment import UNEXPLAINED, Level
from fishguard.reports.period import Period, Span
from fishguard.store.history import Episode


def evidence_file(data_dir: Path, alarm_id: str, suffix: str) -> Path | None:
    """An alarm's snapshot (`.jpg`) or clip (`.mp4`), if it is kept."""
    path = data_dir / "evidence" / f"{alarm_id}{suffix}"
    return path if path.is_file() else None


@dataclass(frozen=True)
class Story:
    worst: AlarmEvent  # the worst that it got within the period, with the most evidence
    latest: AlarmEvent
    answer: AlarmEvent | None  # the first acknowledgement
    verdict: str | None

    @classmethod
    def of(cls, episode: Episode, period: Period | None = None) -> Self:
        events = episode.events
        standing = [event for event in events if event.event != "cleared"] or events
        if period:
            earlier = [event for event in standing if event.time.timestamp() < period.start_s]
            during = [event for event in standing if period.start_s <= event.time.timestamp() < period.end_s]
            standing = earlier[-1:] + during or standing
        answer = next((event for event in events if event.acknowledged_by is not None), None)
        return cls(max(standing, key=_weight), events[-1], answer, episode.verdict)

    @property
    def level(self) -> Level:
        return self.worst.trouble.level

    @property
    def causes(self) -> tuple[str, ...]:
        return self.worst.trouble.cause, *self.worst.trouble.also

    @property
    def is_open(self) -> bool:
        return self.latest.event != "cleared"

    @property
    def is_equipment(self) -> bool:
        return self.worst.trouble.device is not None

    @property
    def span(self) -> Span:
        return Span(self.latest.since.timestamp(), inf if self.is_open else self.latest.time.timestamp())

    @property
    def answered_after_s(self) -> float | None:
        return self.answer.time.timestamp() - self.answer.since.timestamp() if self.answer else None


def _weight(event: AlarmEvent) -> tuple[Level, bool, int, float]:
    trouble = event.trouble
    return trouble.level, trouble.cause != UNEXPLAINED, len(trouble.sources), trouble.severity
