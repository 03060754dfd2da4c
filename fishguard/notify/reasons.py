"""Why a person is or is not told, and what became of it."""

from enum import StrEnum, auto


class Send(StrEnum):
    FIRST = auto()
    WORSE = auto()
    RESUMED = auto()
    NEW_CAUSE = auto()
    ESCALATED = auto()
    OTHERS_UNREACHED = auto()
    OTHERS_STUCK = auto()
    REMINDER = auto()
    RETRY = auto()
    CALL_UNANSWERED = auto()
    CALL_TEXT_FAILED = auto()
    TAKEN = auto()
    OVER = auto()
    NOTICE = auto()  # of the gateway, not of an alarm
    ANSWER = auto()

    @property
    def is_call(self) -> bool:
        return self in (Send.CALL_UNANSWERED, Send.CALL_TEXT_FAILED)

    @property
    def is_alarm_text(self) -> bool:
        return not self.is_call and self not in (Send.TAKEN, Send.OVER, Send.NOTICE, Send.ANSWER)


class Hold(StrEnum):
    NOBODY = auto()
    ONLY_WATCH = auto()
    OTHER_TANKS = auto()
    OFF_DUTY = auto()
    NOT_THEIR_TURN = auto()
    ACKNOWLEDGED = auto()
    COVERED = auto()
    SAME_TROUBLE = auto()
    GATHERING = auto()
    NOTHING_NEW = auto()


class Outcome(StrEnum):
    ACCEPTED = auto()
    DELIVERED = auto()
    UNCONFIRMED = auto()
    FAILED = auto()
    WITHDRAWN = auto()
