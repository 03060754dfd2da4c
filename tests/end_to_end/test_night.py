"""The whole path on real input: a real pond's night and a real tank's footage, through real servers."""

import csv
import json
import time
from datetime import UTC, datetime

from tests.support.broker import Device, Mosquitto
from tests.support.daemon import Farm
from tests.support.outside import eventually
from tests.support.rtsp import rtsp_camera
from tests.support.twilio import Twilio

# The pond's night passes in seconds. The fish are watched for longer than distress needs to alarm.
WATCHED_S = 200


def first_night(log):
    with log.open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.reader(file) if "2025-12-14 18:00" <= row[0] < "2025-12-15 07:00"]
    return [
        {"dissolved_oxygen": float(row[1]), "ph": float(row[2]), "temperature": float(row[3])} for row in rows
    ]


def test_a_real_night_reaches_a_subscriber_a_phone_and_the_report(tmp_path, data):
    night = first_night(data / "water/series/ponds/pond-01.csv")
    lowest = min(water["dissolved_oxygen"] for water in night)
    with (
        Mosquitto(tmp_path) as broker,
        Twilio() as twilio,
        rtsp_camera(data / "vision/clips/display_tank_side.mp4") as url,
        Device(broker.port) as device,
        Farm(tmp_path, broker.port) as farm,
    ):
        camera = {"url": url, "view": "side", "adapt": False}
        farm.configure(
            farm={"timezone": f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"},  # about noon, far from a new day
            sms=twilio.settings,
            contacts=[{"name": "Night shift", "phone": "+15005550001"}],
            tanks=[{"id": "p1", "name": "Pond 1", "species": "carp-pond", "cameras": [camera]}],
        )
        farm.start()
        eventually(lambda: (device.state("p1") or {}).get("cameras", {}).get("c1", {}).get("fish"))
        end_s = time.monotonic() + WATCHED_S
        for water in night:
            device.water("p1", **water)
            time.sleep(0.2)
        alarm = device.await_event(cause="low_oxygen", level="critical")
        (text,) = eventually(lambda: [text for text in twilio.texts if "CRITICAL" in text.body][:1])
        assert (text.to, "Pond 1" in text.body, alarm["id"] in text.body) == ("+15005550001", True, True)
        twilio.reply("+15005550001", f"ACK {alarm['id']}")
        device.await_event(event="acknowledged", acknowledged_by="Night shift")
        while time.monotonic() < end_s:  # with the oxygen low, when fainter detections count
            device.water("p1", **night[-1])
            time.sleep(5)
        farm.stop()

        assert not [event for event in device.events() if event["behaviour"] or event["device"] == "c1"]
        assert (farm.data_dir / "evidence" / f"{alarm['id']}.jpg").exists()
        (pond,) = json.loads(farm.command("report", "--day", "--format", "json"))["tanks"]
        assert pond["water"]["dissolved_oxygen"]["min"] == lowest
        assert alarm["id"] in [it["id"] for it in pond["alarms"]]
        assert pond["fish"]["in_view"] > 1
        assert pond["fish"]["unusual_share"] < 0.02
        report = farm.command("report", "--day")
        assert alarm["id"] in report
        assert " in view" in report
