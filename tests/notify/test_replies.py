import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishguard.alarms.command import Command
from fishguard.fusion.assessment import Level
from fishguard.notify.replies import Request, find_sender, parse_request
from fishguard.notify.settings import Contact
from tests.support.texting import CONTACTS, MANAGER, NIGHT_SHIFT, Shift, alarm, updated


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ACK K7Q2", ("ack", "K7Q2")),
        (" ack  k7q2.\nSent from my phone", ("ack", "K7Q2")),
        ("ＡＣＫ　Ｋ７Ｑ２。", ("ack", "K7Q2")),
        ("Ackk7q2", ("ack", "K7Q2")),
        ("Reply ACK K7Q2 on my way", ("ack", "K7Q2")),
        ("ACK K 7 Q 2", ("ack", "K7Q2")),
        ("ACK K_Q2", ("unclear",)),
        ("ack", ("ack",)),
        ("Status", ("status",)),
        ("pause Nursery 1 30m", ("pause", "Nursery 1", 1800)),
        ("PAUSE t1 for 1 hour 30 min", ("pause", "t1", 5400)),
        ("resume Nursery 1", ("resume", "Nursery 1")),
        ("Stop", ("opt_out",)),
        ("pause Nursery 1", ("unclear",)),
        ("pause 30m", ("unclear",)),
        ("I cannot ACK K7Q2", ("unclear",)),
        ("", ("unclear",)),
    ],
)
def test_requests_as_people_type_them(text, expected):
    assert parse_request(text) == Request(*expected)


@given(st.sampled_from(["", "ACK ", "PAUSE ", "RESUME"]), st.text())
def test_any_text_is_some_request(start, rest):
    request = parse_request(start + rest)
    assert request.verb != "pause" or request.target


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        ("+15005550002", MANAGER),
        ("05005550002", MANAGER),
        ("+445005550002", None),
        ("0002", None),
        ("", None),
    ],
)
def test_senders(number, expected):
    assert find_sender(number, CONTACTS) == expected


def test_an_ack_is_obeyed_once_confirmed_and_ends_the_escalation():
    shift = Shift()
    shift.submit(alarm())
    shift.reply(NIGHT_SHIFT, "ack k7q2")
    shift.wait(20)
    assert shift.commands == [Command("ack", "K7Q2", "Night shift")]
    assert shift.texts.log == [(0, "Night shift")] * 2
    assert shift.texts.to(NIGHT_SHIFT)[1].startswith("You have taken K7Q2")


def test_strangers_and_old_texts_are_neither_obeyed_nor_answered():
    shift = Shift()
    shift.submit(alarm())
    shift.reply(Contact(name="Stranger", phone="+15005550099"), "ACK K7Q2")
    shift.reply(MANAGER, "PAUSE t1 2h", age_s=3600)
    assert (shift.commands, len(shift.texts.sent)) == ([], 1)


def test_an_ack_sent_before_things_got_worse_does_not_count():
    shift = Shift()
    shift.submit(alarm(level=Level.WARNING))
    shift.wait(5)
    shift.submit(updated(alarm()))
    shift.reply(NIGHT_SHIFT, "ACK K7Q2", age_s=120)
    assert shift.commands == []


def test_a_bare_ack_counts_only_when_it_can_mean_one_text():
    shift = Shift()
    shift.submit(alarm(), alarm("B0B0", "t2"))
    shift.reply(NIGHT_SHIFT, "ACK")
    assert shift.texts.to(NIGHT_SHIFT)[-1].startswith("Which alarm?")
    shift.reply(NIGHT_SHIFT, "ACK B0B0")
    shift.reply(NIGHT_SHIFT, "ACK")
    assert [command.target for command in shift.commands] == ["B0B0", "K7Q2"]


def test_status_pause_and_mistakes_are_answered_but_chatter_only_once():
    shift = Shift()
    for text in ["STATUS", "PAUSE Nursery 1 45m", "ACK ZZZZ", "I am driving", "I am driving"]:
        shift.reply(MANAGER, text)
    assert shift.commands == [Command("pause", "Nursery 1", "Manager", 2700)]
    assert shift.texts.to(MANAGER) == [
        "All is well.",
        "Nursery 1 is paused: no alarms for 45 min.",
        "No open alarm is called ZZZZ",
        "Not understood. Text ACK and the code, STATUS, or PAUSE tank 30m.",
    ]


def test_someone_else_hears_of_an_opt_out():
    shift = Shift()
    shift.reply(NIGHT_SHIFT, "STOP")
    assert shift.texts.log == [(0, "Manager")]
    assert "START" in shift.texts.to(MANAGER)[0]


def test_stop_to_a_modem_blocks_nothing_and_gets_help():
    shift = Shift()
    shift.texts.has_opt_out = False
    shift.reply(NIGHT_SHIFT, "STOP")
    assert [text[:14] for *_, text in shift.texts.sent] == ["Not understood"]


def test_the_one_code_in_a_call_takes_every_alarm_that_it_names():
    shift = Shift()
    shift.submit(alarm(), alarm("W4TC", "t2"))
    shift.wait(6)
    (call,) = shift.calls.to(NIGHT_SHIFT)
    shift.reply(NIGHT_SHIFT, call[call.index("ACK") :])
    assert {command.target for command in shift.commands} == {"K7Q2", "W4TC"}
