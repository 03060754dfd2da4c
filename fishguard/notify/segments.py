"""Making a text fit two SMS segments. Each is billed, and long texts arrive in pieces or not at all."""

import re
from collections.abc import Callable, Sequence

MAX_SEGMENTS = 2
_MAX_CHARACTERS = 306
_GSM_SINGLE = frozenset(
    "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?"
    "¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"
)
_GSM_DOUBLE = frozenset("[]{}~^\\|€")
# One of these would cut a segment from 160 characters to 70.
_LOOKALIKES = str.maketrans(
    {"°": "", "₂": "2", "₃": "3", "µ": "u", "≤": "<=", "≥": ">=", "…": "...", "×": "x", "℃": "C", "℉": "F"}
    | dict.fromkeys("–—−‑", "-")
    | dict.fromkeys("‘’`", "'")
    | dict.fromkeys("“”", '"')
)


def count_segments(text: str) -> int:
    if set(text) <= _GSM_SINGLE | _GSM_DOUBLE:
        widths, alone, joined = [1 + (letter in _GSM_DOUBLE) for letter in text], 160, 153
    else:
        widths, alone, joined = [1 + (ord(letter) > 0xFFFF) for letter in text], 70, 67
    if sum(widths) <= alone:
        return 1
    segments, used = 1, 0
    for width in widths:
        segments, used = (segments, used + width) if used + width <= joined else (segments + 1, width)
    return segments


def fit(form: Callable[..., str], **wordings: Sequence[str]) -> str:
    """Fill in `form` with the fullest wordings that fit.

    Each field lists its wordings from full to short. The longest field gives way first, and is cut only
    when no field has a shorter wording left. What `form` itself adds always stays.
    """
    left = {name: list(options) for name, options in wordings.items()}
    while True:
        text = _plain(form(**{name: options[0] for name, options in left.items()}))
        if count_segments(text) <= MAX_SEGMENTS:
            return text
        longest = max(left.values(), key=lambda options: (len(options) > 1, len(options[0])))
        fullest = longest.pop(0)
        if not longest:
            if len(fullest) <= 3:
                return text
            longest.append(f"{fullest[:_MAX_CHARACTERS][:-3]}..")


def _plain(text: str) -> str:
    printable = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)
    return re.sub(" +", " ", printable.translate(_LOOKALIKES)).strip()
