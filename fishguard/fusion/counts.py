"""Behaviour counts by the minute, as they are stored."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(slots=True)
class MinuteCounts:
    """Detections by label, summed over the minute's frames."""

    minute_s: int  # its start, in seconds since 1970
    camera: str
    frames: int = 0
    raw: Counter[str] = field(default_factory=Counter)
    weighted: Counter[str] = field(default_factory=Counter)
