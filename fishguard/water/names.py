"""What a column heading, a JSON key or a topic says that it measures."""

import re
from functools import lru_cache
from typing import NamedTuple

from fishguard.water.quantities import Quantity
from fishguard.water.units import UNITS, Unit, plain

_OXYGEN, _SATURATION = Quantity.DISSOLVED_OXYGEN, Quantity.OXYGEN_SATURATION


def word_set(words: str) -> frozenset[str]:
    return frozenset(plain(words).split())


# The first that fits wins: "do_temp" is a temperature.
_WATER_TEMPERATURE = word_set(
    """wtemp wtmp otmp wtr tw wt watertemp watertemperature wassertemperatur watertemperatuur vanntemperatur
    sjøtemperatur vandtemperatur vattentemperatur 水温 水溫 수온"""
)
_NAMES = {
    Quantity.TEMPERATURE: _WATER_TEMPERATURE
    | word_set(
        """temperature temp tmp tem temperatur temperatura temperatuur suhu nhiệt teplota lämpötila
        температура 温度 溫度"""
    ),
    _OXYGEN: word_set(
        """do odo rdo ldo hdo od o2 do2 dox doobs ox oxy oxygen dissolvedoxygen doxy disox sauerstoff
        sauerstoffgehalt oxygène oxígeno oxigênio ossigeno oksygen oksigen oksijen zuurstof tlen кислород
        溶解氧 溶氧 含氧量 氧含量 溶存酸素 용존산소"""
    ),
    _SATURATION: word_set(
        """saturation sättigung sauerstoffsättigung saturación saturação metning oksygenmetning dosat
        насыщение 饱和 飽和"""
    ),
    Quantity.SALINITY: word_set(
        """salinity sal salt psal salinidad salinidade salinité salinität salinitet salinitas salzgehalt
        saltholdighet солёность 盐度 鹽度 塩分 염분"""
    ),
    Quantity.AMMONIA: word_set("ammonia ammonium tan nh4 nh3n amonia amonio ammoniak 氨氮"),
    Quantity.PH: word_set("ph 酸碱 酸鹼"),
}
_WATER = _WATER_TEMPERATURE | word_set("water wasser agua eau acqua воды")
# These name something near a measurement of the water: the air, the instrument, a statistic, a flag.
_OTHER = word_set(
    """air ambient ambiente ambiante luft lufttemperatur aire aria udara
    extérieure exterior воздуха 气温 氣溫 気温 空气 空氣 室温 环境 環境 atm baro dew soil
    internal battery batt humidity
    min max minimum maximum std stdev sd deviation count delta diff change 最高 最低 最大 最小
    flag qc qa qf qual quality qualifier status error code cd alarm setpoint target limit threshold
    状态 报警 上限 下限 cal calibration offset slope coefficient compensation phase solubility demand flow
    mv millivolts v volt volts voltage ma adc partial torr kpa hpa mbar mmhg free unionized unionised"""
)
# A temperature there is not the water's, unless it says so. An "outdoor pond's pH" is.
_ELSEWHERE = word_set(
    "outdoor outside indoor room panel board chip cpu core device housing case enclosure esp"
)
_PLACES = word_set(
    """tank pond cage pen raceway basin site station location device entity sensor probe node logger
    池塘 塘口 站点 断面 设备"""
)
_FILLER = word_set(
    """dissolved disolved conc concentration value level total n in of the disuelto dissous gelöster
    avg mean smp"""
)
VALUE_WORDS = word_set("value data state result reading wert valor valeur 数值 监测值")
LABEL_WORDS = word_set(
    """entity parameter variable field quantity metric characteristic measurement sensor name type key topic
    channel series mode description 监测项 参数 指标 因子"""
)
UNIT_WORDS = word_set("unit units einheit unidad unité 单位")
_ALL_NAMES = frozenset().union(*_NAMES.values())
# Chinese has no spaces, so its words are found inside a run of characters.
_CHINESE = "|".join(
    sorted(word for word in _ALL_NAMES | _OTHER | _PLACES | VALUE_WORDS | LABEL_WORDS if word >= "\u3400")
)
_WORD = re.compile(
    rf"{_CHINESE}|co2|[dnh]?o2|nh3 ?n\b|nh[34]|d?m3|[a-zø]+|\d+|[%‰]|(?:(?!{_CHINESE})[^\W\d_a-z])+"
)
_NATIVE_WORD = re.compile(rf"{_CHINESE}|[Тт]емпература|[Кк]ислород|°[CF]|µ[gS]")
# A flag, a logger's panel, a setting, a conductivity.
_NOT_WATER = re.compile(r"^\s*(f_|ptemp|temp ?unit$)|[mµu]S/cm", re.I)
_SERIAL = re.compile(r"(?:lgr|sen)? ?s/n:? ?\w+|lbl:[^)]*|(?<![a-z\d])\d+[a-z]\d{4,}", re.I)
_FOREIGN_DO = re.compile(r"\b[Dd]o (?!mg|ppm|sat|conc|per|pct|level|value|[\W\d])")  # "nível do tanque"
_CAPITALS = re.compile(r"pH|mV|[mµu]g/?L|ODO(?=[a-z]{2})|^DO(?=[a-z]{2})")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])(?!H\b|V\b)|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class Meaning(NamedTuple):
    quantity: Quantity
    unit: Unit | None  # None where the name gives none
    is_named: bool  # by a word, and not by its unit alone
    is_water: bool  # says so itself; a plain "temperature" may be the air's
    other_words: int  # the fewer, the more surely this is the plain measurement


def words(name: str) -> list[str]:
    name = _FOREIGN_DO.sub("", _SERIAL.sub(" ", name[:300]).replace(" do ar", " air"))
    spaced = _HUMP.sub(" ", _CAPITALS.sub(lambda found: f" {found[0].lower()} ", name))
    text = re.sub(r"\b(?:(d)\.(o)|(p) (h))\b", r"\1\2\3\4", re.sub(r"[-_]", " ", plain(spaced)))
    return [
        word.replace(" ", "")
        for word in _WORD.findall(text.replace("air sat", "sat").replace("water quality", ""))
    ]


def count_native_words(text: str) -> int:
    """Of those that are more than ASCII. The right decoding of a file has the most."""
    return len(_NATIVE_WORD.findall(text))


@lru_cache(maxsize=4096)
def meaning(name: str) -> Meaning | None:
    said = words(name)
    if _OTHER.intersection(said) or _NOT_WATER.search(name):
        return None
    quantity = next((each for each, names in _NAMES.items() if names.intersection(said)), None)
    if quantity in (None, Quantity.TEMPERATURE) and _ELSEWHERE.intersection(said) and _WATER.isdisjoint(said):
        return None
    if quantity in (_OXYGEN, _SATURATION):
        in_percent = quantity is _SATURATION or unit_in(said, _SATURATION)[0]
        if in_percent and unit_in(said, _OXYGEN)[0] and "%" not in said:
            return None  # what saturated water would hold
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
    return not (_OTHER | _ELSEWHERE).isdisjoint(words(name))


def names_a_place(name: str) -> bool:
    """Such as "Pond" or "site_no": what tells one tank's records from another's."""
    said = set(words(name)) - {"id", "name", "code", "no", "number", "identifier", "名称", "编号"}
    return len(said) == 1 and said <= _PLACES


def _meaning_of_unit(name: str, said: list[str]) -> Meaning | None:
    """Headings such as "°C", "T (deg C)" and "% sat"."""
    if said in (["sat"], ["%", "sat"], ["sat", "%"]):
        return Meaning(_SATURATION, UNITS[_SATURATION]["%"], False, False, 1)
    unit, rest = unit_in(said, Quantity.TEMPERATURE)
    rest = [word for word in rest if not (word.isdigit() or word in _FILLER or word == "c")]
    is_bare = (
        set(rest) <= _WATER and unit and (len("".join(filter(str.isalpha, said))) > 1 or not name.isascii())
    )
    if is_bare or ("t" in rest and set(rest) <= _WATER | {"t"} and (unit or len(set(rest)) > 1)):
        return Meaning(Quantity.TEMPERATURE, unit, bool(rest), bool(_WATER.intersection(rest)), 1)
    return None


def unit_in(said: list[str], quantity: Quantity) -> tuple[Unit | None, list[str]]:
    """The unit among the words, and the words that are left."""
    for length in (3, 2, 1):
        for start in range(len(said) - length + 1):
            if unit := UNITS[quantity].get("".join(said[start : start + length])):
                return unit, said[:start] + said[start + length :]
    return None, said
