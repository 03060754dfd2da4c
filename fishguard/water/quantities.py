"""What probes measure, and what a measurement can be."""

from enum import StrEnum
from typing import NamedTuple


class Quantity(StrEnum):
    DISSOLVED_OXYGEN = "dissolved_oxygen"
    TEMPERATURE = "temperature"
    PH = "ph"
    OXYGEN_SATURATION = "oxygen_saturation"
    SALINITY = "salinity"
    AMMONIA = "ammonia"  # total ammonia nitrogen


class Scale(NamedTuple):
    """A quantity's unit, and the values that water with fish in it can have. All else is a probe fault."""

    unit: str
    lowest: float
    highest: float


SCALES = {
    Quantity.DISSOLVED_OXYGEN: Scale("mg/L", 0, 50),
    Quantity.TEMPERATURE: Scale("°C", -3, 50),
    Quantity.PH: Scale("", 2, 13),
    Quantity.OXYGEN_SATURATION: Scale("%", 0, 600),
    Quantity.SALINITY: Scale("ppt", 0, 80),
    Quantity.AMMONIA: Scale("mg/L", 0, 200),
}


def with_unit(quantity: Quantity, value: float) -> str:
    return f"{round(value, 2):g} {SCALES[quantity].unit}".strip()


class Reading(NamedTuple):
    """One possible value from one probe, in the unit of `SCALES`."""

    time: float  # seconds since 1970
    quantity: Quantity
    value: float
    probe: str  # the topic or file that it came from
