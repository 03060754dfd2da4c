"""From the names that people give their classes to fishguard's labels."""

import re
import unicodedata
from collections.abc import Mapping

from fishguard.vision.observation import LABELS

FISH = "fish"  # a fish and no more: posture and tracks decide its label
IGNORE = "ignore"

_PAPERS = {
    "hypoxia": "head_up",
    "hypoxic": "head_up",
    "lowtemperature": "head_down",
    "hightemperature": "rollover",
    "phabnormal": "convulsion",
}
_BY_GIST = {label.replace("_", ""): label for label in LABELS} | _PAPERS | {"": FISH}


def to_label(class_name: str) -> str:
    """`Hypoxia-Fish` is `head_up`. A name of the farm's own is only tidied: `Fin rot` is `fin_rot`."""
    # Letters, digits and marks: to `\w`, the vowels of Thai and Hindi are no part of a word.
    text = unicodedata.normalize("NFKC", class_name).casefold()
    words = "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in text).split()
    if not words:
        return class_name
    gist = re.sub(r"fish(es)?|behaviou?rs?|(?<=.)(and)?tail(up|down)", "", "".join(words))
    return _BY_GIST.get(gist, "_".join(words))


def renamed(label: str, rename: Mapping[str, str]) -> str:
    """What a user's table makes of a label. The key `*` stands for all that the table does not mention."""
    table = {to_label(old): to_label(new) for old, new in rename.items()}
    return table.get(label, label if label in table.values() else table.get("*", label))
