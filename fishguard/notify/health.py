"""Which channels work, and when the farm should hear that one does not."""

from dataclasses import dataclass
from typing import Literal

from fishguard.notify.channel import Blame, ChannelError

OUTAGE_S = 300  # a farm's internet may drop for this long without anyone being told
DISTRUST_S = 60  # after a failure, other channels go first for this long
FORGET_S = 600  # a failure to send that has not recurred in this time is over

Work = Literal["send", "read"]


@dataclass(slots=True)
class _Problem:
    error: ChannelError
    first_s: float
    last_s: float


class Health:
    """Of one channel."""

    def __init__(self) -> None:
        self._problems: dict[Work, _Problem] = {}

    def failed(self, work: Work, error: ChannelError, now_s: float) -> None:
        if error.blame is not Blame.RECIPIENT:
            before = self._current(now_s).get(work)
            self._problems[work] = _Problem(error, before.first_s if before else now_s, now_s)

    def worked(self, work: Work) -> None:
        self._problems.pop(work, None)

    def is_doubted(self, now_s: float) -> bool:
        return any(now_s - problem.last_s < DISTRUST_S for problem in self._problems.values())

    def fault(self, now_s: float) -> str | None:
        for problem in self._current(now_s).values():
            if problem.error.blame is not Blame.PASSING or problem.last_s - problem.first_s >= OUTAGE_S:
                return str(problem.error)
        return None

    def _current(self, now_s: float) -> dict[Work, _Problem]:
        return {
            work: problem
            for work, problem in self._problems.items()
            if problem.error.blame is Blame.BROKEN or now_s - problem.last_s < FORGET_S
        }
