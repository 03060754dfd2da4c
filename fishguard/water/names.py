"""What a column heading, a JSON key or a topic says that it measures."""

import re
from functools import lru_cache
from typing import NamedTuple

from fishguard.water.quantities import Quantity
from fishguard.water.units import UNITS, Unit, plain

_OXYGEN, _SATURATION = Quantity.DISSOLVED_OXYGEN, Quantity.OXYGEN_SATURATION


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# The first that fits wins: "do_temp" is a temperature. Words are as `plain` leaves them.
_NAMES = {
    Quantity.TEMPERATURE: _set(
        """temperature temp tmp tem wtemp wtmp wtr tw watertemp watertemperature temperatur temperatura
        temperatuur wassertemperatur suhu nhiet teplota lampotila 水温 温度"""
    ),
    _OXYGEN: _set(
        """do odo rdo ldo hdo od o2 do2 ox oxy oxygen dissolvedoxygen doxy disox sauerstoff sauerstoffgehalt
        oxygene oxigeno oxigenio ossigeno oksygen oksigen zuurstof tlen 溶解氧 溶氧 溶存酸素"""
    ),
    _SATURATION: _set("saturation sattigung sauerstoffsattigung saturacion saturacao metning dosat 饱和"),
    Quantity.SALINITY: _set(
        "salinity sal salt psal salinidad salinidade salinite salinitat salinitet salzgehalt 盐度 塩分"
    ),
    Quantity.AMMONIA: _set("ammonia ammonium tan nh4 nh3n amonia amonio ammoniak 氨氮"),
    Quantity.PH: _set("ph"),
}
_WATER = _set("water wtemp wtmp wtr tw watertemp watertemperature wassertemperatur wasser agua eau 水温")
# These name something near a measurement of the water: the air, the instrument, a statistic, a flag.
_OTHER = _set(
    """air ambient outdoor outside indoor room luft lufttemperatur aire udara 气温 空气 室温 atm baro dew soil
    panel internal board chip cpu core device housing case enclosure battery batt esp humidity
    min max minimum maximum std stdev sd deviation count delta diff change
    flag qc qa qf qual quality qualifier status error code cd alarm setpoint target limit threshold
    cal calibration offset slope coefficient compensation phase solubility demand flow
    mv millivolts v volt volts voltage ma adc partial torr kpa hpa mbar mmhg free unionized unionised"""
)
_PLACES = _set("tank pond cage pen raceway basin site station location device")
_FILLER = _set(
    "dissolved disolved conc concentration value level total n in of the disuelto dissous geloster"
)
_ALL_NAMES = frozenset().union(*_NAMES.values())
_CHINESE = "|".join(word for word in _ALL_NAMES | _OTHER if not word.isascii())
_WORD = re.compile(rf"{_CHINESE}|co2|[dnh]?o2|nh3 ?n\b|nh[34]|d?m3|[a-z]+|\d+|[%‰]")
_NOT_WATER = re.compile(r"\s*(f_|ptemp|temp ?unit$)", re.I)  # a flag, a logger's panel, a setting
_SERIAL = re.compile(r"(?:lgr|sen)? ?s/n:? ?\w+|lbl:", re.I)
_CAPITALS = re.compile(r"pH|mV|[mµu]g/?L|ODO(?=[a-z]{2})|^DO(?=[a-z]{2})")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])(?!H\b|V\b)|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class Meaning(NamedTuple):
    quantity: Quantity
    unit: Unit | None  # None where the name gives none
    is_named: bool  # by a word, and not by its unit alone
    is_water: bool  # says so itself; a plain "temperature" may be the air's
    other_words: int  # the fewer, the more surely this is the plain measurement


def words(name: str) -> list[str]:
    spaced = _HUMP.sub(
        " ", _CAPITALS.sub(lambda found: f" {found[0].lower()} ", _SERIAL.sub(" ", name[:300]))
    )
    text = re.sub(r"\bd\.o\b", "do", re.sub(r"[-_]", " ", plain(spaced)))
    return [word.replace(" ", "") for word in _WORD.findall(text.replace("air sat", "sat"))]


@lru_cache(maxsize=4096)
def meaning(name: str) -> Meaning | None:
    said = words(name)
    if _OTHER.intersection(said) or _NOT_WATER.match(name):
        return None
    quantity = next((each for each, names in _NAMES.items() if names.intersection(said)), None)
    if quantity in (_OXYGEN, _SATURATION):
        in_percent = quantity is _SATURATION or unit_in(said, _SATURATION)[0]
        quantity = _SATURATION if in_percent and not unit_in(said, _OXYGEN)[0] else _OXYGEN
    if quantity is None:
        return _meaning_of_unit(name, said)
    unit, rest = unit_in(said, quantity)
    in_a_probe = quantity is Quantity.TEMPERATURE and bool((_NAMES[_OXYGEN] | {"ph"}).intersection(said))
    others = [
        word for word in rest if word not in _ALL_NAMES | _FILLER | _WATER | {"sat"} and not word.isdigit()
    ]
    return Meaning(
        quantity, unit, True, in_a_probe or bool(_WATER.intersection(said)), len(others) + in_a_probe
    )


def names_the_water(name: str) -> bool:
    return bool(said := words(name)) and _WATER.issuperset(said)


def names_something_else(name: str) -> bool:
    return not _OTHER.isdisjoint(words(name))


def names_a_place(name: str) -> bool:
    """Such as "Pond" or "site_no": what tells one tank's records from another's."""
    said = set(words(name)) - {"id", "name", "code", "no", "number", "identifier"}
    return len(said) == 1 and said <= _PLACES


def _meaning_of_unit(name: str, said: list[str]) -> Meaning | None:
    """Headings such as "°C", "T (deg C)" and "% sat"."""
    if said in (["sat"], ["%", "sat"], ["sat", "%"]):
        return Meaning(_SATURATION, UNITS[_SATURATION]["%"], False, False, 1)
    unit, rest = unit_in(said, Quantity.TEMPERATURE)
    is_bare = set(rest) <= _WATER and unit and (len("".join(said)) > 1 or not name.isascii())
    if is_bare or ("t" in rest and set(rest) <= _WATER | {"t"} and (unit or len(rest) > 1)):
        return Meaning(Quantity.TEMPERATURE, unit, bool(rest), bool(_WATER.intersection(rest)), 1)
    return None


def unit_in(said: list[str], quantity: Quantity) -> tuple[Unit | None, list[str]]:
    """The unit among the words, and the words that are left."""
    for length in (3, 2, 1):
        for start in range(len(said) - length + 1):
            if unit := UNITS[quantity].get("".join(said[start : start + length])):
                return unit, said[:start] + said[start + length :]
    return None, said
