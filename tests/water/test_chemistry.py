import numpy as np
import pytest

from fishguard.water.chemistry import pressure_atm, saturation_mg_l, unionised_share


@pytest.mark.parametrize(
    ("temperature_c", "salinity", "altitude_m", "mg_l"),
    [
        (0, 0, 0, 14.62),
        (20, 0, 0, 9.09),
        (35, 0, 0, 6.95),
        (10, 15, 0, 10.26),
        (0, 35, 0, 11.45),
        (30, 35, 0, 6.24),
        (15, 0, 880, 9.06),  # 0.9 atm
        (25, 0, 1842, 6.56),  # 0.8 atm
    ],
)
def test_saturation_matches_the_table(temperature_c, salinity, altitude_m, mg_l):
    assert saturation_mg_l(temperature_c, salinity, altitude_m) == pytest.approx(mg_l, abs=0.006)


def test_pressure_matches_the_standard_atmosphere():
    assert pressure_atm(2000) * 1013.25 == pytest.approx(795.0, abs=0.1)


def test_unionised_ammonia_matches_the_table_for_arrays_too():
    percent = 100 * unionised_share(np.array([10, 20, 25, 30]), np.array([6.5, 8.0, 7.0, 9.5]))
    assert percent == pytest.approx([0.0587, 3.81, 0.564, 71.7], rel=0.003)
