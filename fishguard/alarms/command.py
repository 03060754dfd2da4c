"""What a person can tell fishguard, by whatever way."""

from typing import Literal, NamedTuple

MAX_PAUSE_S = 24 * 3600

Action = Literal["ack", "real", "false", "retire", "pause", "empty", "resume"]


class Command(NamedTuple):
    action: Action
    target: str  # an alarm's id for ack, real, false and retire; else a tank's id or name
    by: str
    duration_s: float = 0  # of a pause
