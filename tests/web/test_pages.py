"""What the page says, and what its buttons ask of the daemon."""

import gzip
import re
from contextlib import ExitStack
from datetime import datetime, timedelta

import pytest

from fishguard.alarms.command import Command
from fishguard.notify.notes import Note
from fishguard.notify.outbox_file import OutboxFile
from fishguard.notify.reasons import Hold, Outcome
from fishguard.reports.archive import write_missing_reports
from fishguard.web.site import MOST_SLOW_REQUESTS
from tests.support.page import JPEG


def words(response, status=200):
    assert response.status_code == status
    return " ".join(re.sub(r"<(style|title)>.*?</\1>|<[^>]*>", " ", response.text, flags=re.DOTALL).split())


def press(client, action, target, **more):
    return words(client.post(f"/do/{action}", data={"target": target, **more}, follow_redirects=True))


def test_every_tank_is_at_a_glance_with_the_age_of_its_readings(client, gateway):
    gateway.see(["normal"] * 8, seconds=10)
    page = words(client.get("/"))
    assert "All is well." in page
    assert "Nursery Good Oxygen 7.0 mg/L 16 s ago" in page
    assert "8 fish in view, none unusual." in page


def test_the_worst_tank_comes_first_with_what_to_do(client, gateway):
    gateway.read("t2", dissolved_oxygen=2.1)
    page = words(client.get("/"))
    assert "Act now: danger in Grow-out. Grow-out: low oxygen Critical Start aeration now." in page
    assert page.index("Grow-out Critical Oxygen 2.1 mg/L very low") < page.index("Nursery Good")


def test_a_silent_probes_last_value_is_not_shown_as_the_present(client, gateway):
    gateway.wait(3 * 3600)
    page = words(client.get("/tanks/t1"))
    assert "Oxygen ? was 7.0 3 h ago" in page
    assert "Good" not in page


def test_a_camera_that_cannot_see_is_not_a_good_tank(client, gateway):
    gateway.core.monitors["t1"].lose_sight("c1", "covered", gateway.now)
    page = words(client.get("/"))
    assert "A probe or camera is out in Nursery." in page
    assert "Camera c1 seems to be covered." in page


def test_the_forecast_is_shown_and_says_when_oxygen_runs_out(client, gateway):
    def go_on(minutes, fall_mg_l_h):
        for minute in range(0, minutes, 5):
            gateway.wait(296)
            gateway.read(dissolved_oxygen=7 - fall_mg_l_h * minute / 60 + 0.01 * (minute % 2))
        return words(client.get("/tanks/t1"))

    assert re.search(r"Rough forecast: oxygen 7.0 mg/L at .*\d\d:\d\d\.", go_on(180, 0))
    assert "Forecast: oxygen under" in go_on(40, 3)


def test_a_daemon_in_trouble_never_says_that_all_is_well(client, gateway):
    gateway.own_problems.append("the notifier has stopped")
    page = words(client.get("/"))
    assert "fishguard itself is not well." in page
    assert "The notifier has stopped" in page


def test_an_alarm_of_the_whole_farm_is_on_every_live_page(client, gateway):
    gateway.core.faults.report("power_failure", "mains", "on battery", gateway.now)
    gateway.wait(10)
    assert "Act now: danger in the whole farm." in words(client.get("/"))
    for path in "/", "/alarms", "/tanks/t2", f"/alarms/{gateway.alarm(None).id}":
        assert "North shed: power failure" in words(client.get(path))


def test_an_alarm_is_acknowledged_in_the_readers_name(client, gateway):
    gateway.read(dissolved_oxygen=2.1)
    client.post("/choose", data={"reader": "Sam"})
    assert "Sam has taken it." in press(client, "ack", gateway.alarm().id)
    assert gateway.alarm().acknowledged_by == "Sam"


def test_a_false_alarm_stops_the_texts_and_stays_open(client, gateway):
    gateway.read(dissolved_oxygen=2.1)
    alarm = gateway.alarm().id
    assert "Marked as a false alarm." in press(client, "false", alarm, back=f"/alarms/{alarm}")
    assert gateway.alarm().acknowledged_by
    assert "Marked as real." in press(client, "real", alarm, back=f"/alarms/{alarm}")


def test_a_tank_is_paused_emptied_and_watched_again(client, gateway):
    assert "Nursery Paused" in press(client, "pause", "t1", minutes=30)
    assert gateway.commands == [Command("pause", "t1", "Someone at the page", 1800)]
    assert "Nursery Empty" in press(client, "empty", "t1")
    assert "Nursery Good" in press(client, "resume", "t1")


@pytest.mark.parametrize(
    ("action", "target", "minutes"),
    [("ack", "ZZZZ", 0), ("pause", "t9", 5), *(("pause", "t1", bad) for bad in ("soon", -5, "9" * 400))],
)
def test_a_refused_command_is_explained(client, gateway, action, target, minutes):
    assert "That did not work:" in press(client, action, target, minutes=minutes)
    assert gateway.core.pause("t1") is None


def test_an_alarm_shows_its_evidence_and_who_was_or_was_not_texted(client, gateway, farm):
    gateway.read(dissolved_oxygen=2.1)
    gateway.see(["head_up"] * 6 + ["normal"] * 4, seconds=70)
    alarm, now_s = gateway.alarm().id, gateway.now.wall_s
    (farm.data_dir / "evidence").mkdir()
    (farm.data_dir / "evidence" / f"{alarm}.jpg").write_bytes(JPEG)
    (farm.data_dir / "evidence" / f"{alarm}.mp4").write_bytes(b"0123456789")
    outbox = OutboxFile(farm.data_dir)
    earlier = Note(now_s - 86400, alarm, "Bo", Outcome.DELIVERED)
    notes = [Note(now_s, alarm, "Mei", Outcome.DELIVERED), Note(now_s, alarm, "Sam", Hold.OFF_DUTY)]
    outbox.save({}, [earlier, *notes])
    outbox.close()

    page = words(client.get(f"/alarms/{alarm}"))
    for said in "6 of 10 fish", "Confidence", "Mei Delivered", "Sam Not texted: outside their hours":
        assert said in page
    assert "Bo " not in page
    assert (
        client.get(f"/alarms/{alarm}/evidence.jpg").data == client.get("/tanks/t1/camera.jpg?camera=c1").data
    )
    assert client.get(f"/alarms/{alarm}/evidence.mp4", headers={"Range": "bytes=2-4"}).data == b"234"


def test_an_alarm_that_ended_in_the_night_is_there_at_breakfast(client, farm):
    night = datetime.now(farm.zone) - timedelta(hours=5)
    farm.alarm(str(night), str(night + timedelta(hours=1)))
    assert "No alarm is open. Ended in the last 14 days Nursery: low oxygen" in words(client.get("/alarms"))
    assert "Nobody answered. It was over after 1 h." in words(client.get("/alarms/K7Q2"))


def test_alarms_can_be_seen_and_answered_when_the_history_is_broken(client, gateway, farm, tmp_path):
    gateway.read(dissolved_oxygen=2.1)
    gateway.data_dir = tmp_path / "memory"
    (farm.data_dir / "fishguard.db").write_bytes(b"not a database" * 100)
    assert "The history cannot be read." in words(client.get("/alarms"))
    assert "Oxygen 2.1 mg/L" in words(client.get(f"/alarms/{gateway.alarm().id}"))
    assert "has taken it." in press(client, "ack", gateway.alarm().id)
    assert "fishguard doctor" in words(client.get("/tanks/t1/history"), 503)


@pytest.mark.parametrize("hours", [3, 24, 168])
def test_history_is_charted(client, farm, hours):
    now = datetime.now(farm.zone)
    farm.water(str(now - timedelta(hours=2)), str(now))
    assert client.get(f"/tanks/t1/history?hours={hours}").text.count("<svg") == 3


def test_reports_are_listed_and_an_old_one_is_shown_as_it_was_written(client, farm):
    then = datetime.now(farm.zone) - timedelta(20)
    for days in 0, 1:
        write_missing_reports(farm.config, (then + timedelta(days)).timestamp())
    address = f"/reports/day/{then.date()}.html"
    assert address in client.get("/reports").text
    assert client.get(address).data == (farm.data_dir / "reports" / f"{then.date()}.html").read_bytes()
    assert "Nothing is known of" in words(client.get("/reports/week/today.html"))
    assert client.get("/reports/day/yesterday.csv").text.startswith("\ufefffirst_day,")


def test_slow_work_is_turned_away_before_it_can_hold_up_an_acknowledgement(client):
    with ExitStack() as others:
        for _ in range(MOST_SLOW_REQUESTS):
            others.enter_context(client.application.extensions["fishguard"].slow_work())
        assert "busy" in words(client.get("/reports/day/today.html"), 503)
        assert "All is well." in words(client.get("/"))


@pytest.mark.parametrize(
    "path",
    [
        "/tanks/t9",
        "/tanks/t1/history?hours=100000",
        "/tanks/t1/camera.jpg?camera=c9",
        "/alarms/ZZZZ",
        "/alarms/%00/evidence.jpg",
        "/reports/day/9999-12-31.html",
        "/reports/day/..html",
    ],
)
def test_what_does_not_exist_is_not_found(client, path):
    assert "There is no such page." in words(client.get(path), 404)


def test_language_and_unit_follow_the_contact_until_the_browser_chooses(client):
    def choose(**choice):
        return words(client.post("/choose", data=choice, follow_redirects=True))

    assert "一切正常" in choose(reader="Mei")
    assert "All is well." in choose(language="en")
    assert "80.6 °F" in choose(reader="Sam")
    assert "27.0 °C" in choose(degrees="C")
    assert "All is well." in choose(language="../../etc")


def test_pages_are_compressed_for_a_poor_link_and_never_cached(client):
    response = client.get("/", headers={"Accept-Encoding": "gzip"})
    assert b"All is well." in gzip.decompress(response.data)
    assert response.headers["Cache-Control"] == "no-store"
