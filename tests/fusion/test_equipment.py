import pytest

from fishguard.water.quantities import Quantity
from tests.support.timeline import Timeline, school


@pytest.mark.parametrize(("every_s", "silent_minutes"), [(5, 2), (60, 3.5), (900, 52.5)])
def test_a_probe_is_missed_after_a_few_of_its_own_intervals(every_s, silent_minutes):
    tank = Timeline()
    tank.run(every_s / 6, every_s=every_s)
    last_minute = tank.minute_of_now() - every_s / 60
    tank.wait(7200)
    assert tank.story() == [("raised", "probe_silent", "warning")]
    assert tank.minute_of(tank.events[0]) - last_minute == pytest.approx(silent_minutes)


def test_oxygen_is_missed_while_ph_keeps_coming():
    tank = Timeline()
    tank.run(5)
    tank.run(5, water={"ph": 8.0})
    assert tank.events[0].trouble.evidence["quantities"] == ["dissolved_oxygen", "temperature"]
    tank.run(6)
    assert tank.story()[-1] == ("cleared", "probe_silent", "warning")


def test_a_promised_probe_that_never_speaks_is_missed():
    tank = Timeline(stale_after="15m")
    tank.monitor.expect_probe("tele/t1", [Quantity.DISSOLVED_OXYGEN], tank.now)
    tank.read()
    tank.wait(16 * 60)
    assert [(event.trouble.cause, event.trouble.device) for event in tank.events] == [
        ("probe_silent", "tele/t1")
    ]


def test_a_probe_that_dies_during_a_restart_is_missed():
    tank = Timeline()
    tank.run(5)
    tank.restart()
    tank.wait(180)
    assert tank.story() == [("raised", "probe_silent", "warning")]


def test_a_test_kit_reading_is_not_expected_again():
    tank = Timeline()
    tank.read(ammonia=0.05)
    tank.run(120, every_s=60)
    assert tank.story() == []


def test_only_impossible_values_make_a_probe_suspect():
    tank = Timeline()
    tank.run(2)
    for _ in range(20):
        tank.monitor.note_fault("p1", Quantity.TEMPERATURE, tank.now)
        tank.run(5 / 60, water={"dissolved_oxygen": 7.2, "ph": 8.0})
    assert tank.story() == [("raised", "probe_suspect", "warning")]


def test_darkness_is_blindness_outside_the_dark_hours_only():
    tank = Timeline(dark_hours=["20:00", "03:00"])
    tank.run(65, blind="dark")
    assert tank.story() == [("raised", "camera_blind", "warning")]
    assert tank.minute_of(tank.events[0]) == pytest.approx(61, abs=0.2)


def test_an_empty_view_is_not_a_healthy_one():
    tank = Timeline()
    tank.run(31, school(total=0))
    assert [event.trouble.evidence for event in tank.events] == [{"reason": "no_fish"}]
