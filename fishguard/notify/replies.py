"""What a contact can say by text: ACK, STATUS, PAUSE and RESUME."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

from fishguard.notify.settings import Contact
from fishguard.settings import parse_duration_s

_OPT_OUT_WORDS = {"STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT"}
_MAX_CHARACTERS = 160
_CODE = "(?:[A-Z0-9] ){3}[A-Z0-9]|[A-Z0-9]{4}"  # a call spells it out


class Request(NamedTuple):
    verb: Literal["ack", "status", "pause", "resume", "opt_out", "unclear"]
    target: str = ""  # an alarm's id, or a tank's id or name
    duration_s: float = 0


def parse_request(text: str) -> Request:
    """Forgives what a phone's keyboard does: letter case, full-width letters, a full stop."""
    line = unicodedata.normalize("NFKC", text[:_MAX_CHARACTERS]).strip().partition("\n")[0].rstrip(" .!。")
    if line.upper() in _OPT_OUT_WORDS:
        return Request("opt_out")
    if found := re.match(rf"(?:REPLY )?ACK(?:[\s:#-]*({_CODE})(?![A-Z0-9])|$)", line.upper()):
        return Request("ack", (found[1] or "").replace(" ", ""))
    verb, *words = line.split() or [""]
    match verb.upper():
        case "STATUS":
            return Request("status")
        case "RESUME" if words:
            return Request("resume", " ".join(words))
        case "PAUSE":
            for cut in range(1, len(words)):
                with suppress(ValueError):
                    duration_s = parse_duration_s(" ".join(words[cut:]))
                    return Request("pause", re.sub("(?i) for$", "", " ".join(words[:cut])), duration_s)
    return Request("unclear")


def find_sender(number: str, contacts: Iterable[Contact]) -> Contact | None:
    """Some networks give a modem the number without its country code."""
    national = re.fullmatch(r"0*([0-9]{9,})", number)
    for contact in contacts:
        if contact.phone and (contact.phone.endswith(national[1]) if national else contact.phone == number):
            return contact
    return None
