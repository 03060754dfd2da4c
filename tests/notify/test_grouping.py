import pytest

from fishguard.fusion.assessment import Level
from fishguard.notify.reasons import Hold
from tests.support.texting import MANAGER, NIGHT_SHIFT, Shift, alarm, cleared, equipment_alarm

LOOP = [alarm(f"L0{number}", f"t{number}") for number in (11, 12, 13)]
SILENT = [equipment_alarm(f"S0{number:02}", f"t{number}") for number in range(1, 41)]


def test_tanks_on_shared_water_are_one_text_one_call_one_answer_and_one_all_clear():
    shift = Shift()
    shift.submit(*LOOP)
    shift.wait(6)
    shift.reply(MANAGER, "ACK L011")
    for event in LOOP:
        shift.submit(cleared(event))
        shift.wait(0.5)
    places = "Loop A (Nursery 11, Nursery 12, Nursery 13)"
    first, taken, over = shift.texts.to(NIGHT_SHIFT)
    assert first.startswith(f"CRITICAL {places}")
    assert (places in taken, places in over) == (True, True)
    assert [command.target for command in shift.commands] == ["L011", "L012", "L013"]
    assert shift.calls.log == [(5, "Night shift")]


def test_a_later_warning_in_the_same_water_is_no_news_but_a_critical_alarm_is():
    shift = Shift()
    shift.submit(LOOP[0])
    shift.submit(alarm("L012", "t12", Level.WARNING))
    shift.submit(LOOP[2])
    assert [text[:19] for text in shift.texts.to(NIGHT_SHIFT)] == [
        "CRITICAL Nursery 11",
        "CRITICAL Nursery 13",
    ]
    assert shift.reasons(NIGHT_SHIFT, "L012") == [Hold.SAME_TROUBLE]


def test_a_held_warning_goes_out_if_it_outlasts_the_one_that_spoke_for_it():
    shift = Shift()
    shift.submit(LOOP[0])
    shift.submit(alarm("L012", "t12", Level.WARNING))
    shift.submit(cleared(LOOP[0]))
    assert any(text.startswith("WARNING Nursery 12") for text in shift.texts.to(NIGHT_SHIFT))


def test_no_flood_holds_back_a_tanks_first_critical_alarm():
    shift = Shift()
    for number in range(1, 41):
        shift.submit(alarm(f"C0{number:02}", f"t{number}"))
        assert shift.texts.to(NIGHT_SHIFT)[-1].endswith(f"ACK C0{number:02}")
    shift.wait(6)
    assert shift.calls.log == [(5, "Night shift")]


def test_forty_probes_that_fall_silent_together_are_one_text():
    shift = Shift()
    for event in SILENT:
        shift.submit(event)
    shift.wait(10)
    (text,) = shift.texts.to(NIGHT_SHIFT)
    assert "and 32 more" in text


def test_probes_that_fall_silent_one_by_one_share_a_text_every_two_minutes():
    shift = Shift()
    for event in SILENT:
        shift.submit(event)
        shift.wait(5 / 60)
    shift.wait(10)
    assert [minute for minute, _ in shift.texts.log] == [0, 2, 4]


@pytest.mark.parametrize("cause", ["power_failure", "broker_down"])
def test_a_power_or_broker_failure_speaks_for_the_equipment_but_not_for_the_water(cause):
    shift = Shift([NIGHT_SHIFT], repeat_every="1h")
    shift.submit(failure := equipment_alarm("P0WR", None, cause, Level.CRITICAL), *SILENT)
    shift.submit(alarm(level=Level.WARNING))
    shift.wait(10)
    shift.submit(cleared(failure))
    shift.wait(2)
    shift.submit(*map(cleared, SILENT[1:]))
    shift.wait(10)
    assert [(minute, text[:18]) for minute, _, text in shift.texts.sent] == [
        (0, "CRITICAL North she"),
        (0, "WARNING Nursery 1 "),
        (10, "ALL CLEAR North sh"),
        (15, "WARNING Nursery 1 "),  # the one probe that did not come back
    ]
    assert shift.reasons(NIGHT_SHIFT, "S002") == [Hold.COVERED]


def test_water_that_turns_bad_in_a_power_failure_is_one_trouble_with_the_worst_tank_first():
    shift = Shift([NIGHT_SHIFT])
    shift.submit(equipment_alarm("P0WR", None, "power_failure", Level.CRITICAL))
    for number in range(1, 9):
        shift.submit(alarm(f"W00{number}", f"t{number}", Level.WARNING))
    shift.submit(alarm("C020", "t20"), alarm("C021", "t21", severity=2))
    shift.submit(alarm("C022", "t22"))
    assert [text.partition(" 02:14")[0] for text in shift.texts.to(NIGHT_SHIFT)] == [
        "CRITICAL North shed",
        "WARNING Nursery 1",
        "CRITICAL Nursery 21, Nursery 20",
        "CRITICAL Nursery 22",
    ]
