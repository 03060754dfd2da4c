"""The notifier's state as rows of JSON, and back."""

import logging

from pydantic import TypeAdapter, ValidationError

from fishguard.clock import Instant
from fishguard.notify.case import Case, Fate
from fishguard.notify.desk import Desk
from fishguard.notify.inbox import Inbox
from fishguard.notify.outbox import Message
from fishguard.notify.outbox_file import Rows

log = logging.getLogger(__name__)

_CASE, _MESSAGE, _INSTANT = TypeAdapter(Case), TypeAdapter(Message), TypeAdapter(Instant)


def to_rows(desk: Desk, inbox: Inbox) -> dict[tuple[str, str], str]:
    rows = {("case", key): _CASE.dump_json(case).decode() for key, case in desk.cases.items()}
    for key, message in desk.outbox.messages.items():
        rows["message", key] = _MESSAGE.dump_json(message).decode()
    return rows | {("reply", key): "null" for key in inbox.answered}


def clock_row(now: Instant) -> Rows:
    return {("clock", ""): _INSTANT.dump_json(now).decode()}


def restore(rows: Rows, desk: Desk, inbox: Inbox) -> Instant | None:
    """Gives the time of the last save. A damaged row costs a repeated text: history has the alarm too."""
    saved = None
    for (kind, key), body in rows.items():
        try:
            match kind:
                case "case":
                    desk.cases[key] = _CASE.validate_json(body)
                case "message":
                    desk.outbox.restore(_MESSAGE.validate_json(body))
                case "reply":
                    inbox.seen.append(key)
                case "clock":
                    saved = _INSTANT.validate_json(body)
        except ValidationError:
            log.warning("Skipped a damaged %s in the outbox", kind)
    for case in desk.cases.values():
        # The restart may have been to mend what failed, so whoever was not reached is tried again.
        for name, told in list(case.told.items()):
            is_lost = told.fate is Fate.WAITING and told.message not in desk.outbox.messages
            if name not in desk.contacts or is_lost or (told.fate is Fate.FAILED and not told.heard):
                del case.told[name]
    return saved
