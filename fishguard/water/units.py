"""The units that probes and loggers use, and how each becomes the unit of `SCALES`."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from fishguard.water.quantities import SCALES, Quantity


class Unit(NamedTuple):
    name: str
    factor: float = 1
    offset: float = 0


def _spelled(*entries: tuple[Unit, str]) -> dict[str, Unit]:
    return {spelling: unit for unit, spellings in entries for spelling in spellings.split()}


_MG_L = (Unit("mg/L"), "mgl mgperl ppm gm3 mgdm3 milligramsl milligramsperliter milligramsperlitre mgo2l мгл")
_UG_L = (Unit("µg/L", 0.001), "ugl ppb microgramsl")

# Spellings are as `plain` leaves them.
UNITS = {
    Quantity.DISSOLVED_OXYGEN: _spelled(
        _MG_L,
        _UG_L,
        (Unit("µmol/L", 0.031999), "umoll um mmolm3 umolkg"),
        (Unit("mL/L", 1.42905), "mll"),
    ),
    Quantity.TEMPERATURE: _spelled(
        (Unit("°C"), "c oc degc degreec degreesc cel celsius degreescelsius centigrade"),
        (Unit("°F", 5 / 9, -160 / 9), "f degf degreef degreesf fahrenheit degreesfahrenheit"),
        (Unit("K", 1, -273.15), "k kelvin"),
    ),
    Quantity.PH: _spelled((Unit(""), "ph su")),
    Quantity.OXYGEN_SATURATION: _spelled(
        (Unit("%"), "% %sat %as %saturation sat saturation percent pct pctsat percentsat percentsaturation"),
        (Unit("ratio", 100), "ratio"),
    ),
    Quantity.SALINITY: _spelled(
        (Unit("ppt"), "ppt psu pss gl gkg ‰"),
        (Unit("ppm", 0.001), "ppm mgl"),
        (Unit("%", 10), "%"),
    ),
    Quantity.AMMONIA: _spelled(_MG_L, _UG_L, (Unit("µmol/L", 0.014007), "umoll um")),
}

# In water with no oxygen a sound probe reads a hair under zero. That must alarm, not pass for a fault.
ZERO_DRIFT = {Quantity.DISSOLVED_OXYGEN: -0.25, Quantity.OXYGEN_SATURATION: -0.9}


def plain(text: str) -> str:
    """Lower case, without accents or fancy forms: "O₂ (µg/L)" becomes "o2 (ug/l)"."""
    letters = unicodedata.normalize("NFKD", text.replace("º", "°")).lower().replace("μ", "u")
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=256)
def find_unit(quantity: Quantity, spelling: str) -> Unit:
    unit = UNITS[quantity].get(re.sub(r"[^\w%‰]|_", "", plain(spelling)))
    if unit is None:
        names = ", ".join(dict.fromkeys(known.name or "pH" for known in UNITS[quantity].values()))
        raise ValueError(f"{spelling[:20]!r} is not a unit of {quantity}; use one of: {names}")
    return unit


def usual_unit(quantity: Quantity) -> Unit:
    return Unit(SCALES[quantity].unit)


def likely_unit(quantity: Quantity, typical: float) -> tuple[Quantity, Unit] | None:
    """What numbers of this size must be when nothing names their unit. None where °C and °F both fit."""
    if quantity is Quantity.DISSOLVED_OXYGEN and typical > 25:
        quantity = Quantity.OXYGEN_SATURATION
    elif quantity is Quantity.TEMPERATURE and typical > 37:
        return (quantity, UNITS[quantity]["k" if typical > 260 else "f"]) if typical > 45 else None
    return quantity, usual_unit(quantity)
