"""Oxygen solubility and un-ionised ammonia. Each function takes numbers or NumPy arrays."""

from math import e
from typing import Any, TypeVar

Values = TypeVar("Values", bound=Any)
_ZERO_C_IN_K = 273.15


def pressure_atm(altitude_m: float) -> float:
    """Air pressure in the standard atmosphere."""
    return float((1 - 2.25577e-5 * altitude_m) ** 5.25588)


def saturation_mg_l(temperature_c: Values, salinity_ppt: Values | float = 0, altitude_m: float = 0) -> Values:
    """The oxygen in water at 100 % saturation (Benson and Krause)."""
    kelvin = temperature_c + _ZERO_C_IN_K
    at_sea_level = e ** (
        -139.34411
        + 1.575701e5 / kelvin
        - 6.642308e7 / kelvin**2
        + 1.2438e10 / kelvin**3
        - 8.621949e11 / kelvin**4
        - salinity_ppt * (0.017674 - 10.754 / kelvin + 2140.7 / kelvin**2)
    )
    air_atm = pressure_atm(altitude_m)
    vapour_atm = e ** (11.8571 - 3840.70 / kelvin - 216961 / kelvin**2)
    theta = 0.000975 - 1.426e-5 * temperature_c + 6.436e-8 * temperature_c**2
    thinning = (air_atm - vapour_atm) * (1 - theta * air_atm) / ((1 - vapour_atm) * (1 - theta))
    oxygen_mg_l: Values = at_sea_level * thinning
    return oxygen_mg_l


def unionised_share(temperature_c: Values, ph: Values) -> Values:
    """The share of total ammonia that is the toxic NH3 (Emerson et al. 1975).

    The formula is for fresh water. In seawater it runs somewhat high, which is the safe side.
    """
    pka = 0.09018 + 2729.92 / (temperature_c + _ZERO_C_IN_K)
    share: Values = 1 / (1 + 10 ** (pka - ph))
    return share
