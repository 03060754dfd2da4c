import time

import psutil

from fishguard.notify.notes import read_notes
from tests.support.modem import Modem
from tests.support.outside import eventually
from tests.support.sabotage import injected
from tests.support.site import NIGHT_SHIFT, probe, tank

DYING_THREAD = """
import os
from paho.mqtt.client import Client
upkeep = Client.loop_misc
Client.loop_misc = lambda client: 1 / 0 if os.path.exists({trigger!r}) else upkeep(client)
"""


def test_14_readings_resume_after_a_broker_restart_and_a_dead_broker_is_one_text(site):
    ids = [f"t{number}" for number in range(40)]
    site.farm.configure(tanks=[tank(id, sensors=[probe(id)], stale_after="20s") for id in ids])
    site.farm.start()
    site.broker.stop()
    site.broker.start()
    eventually(lambda: site.device.status == "online" and site.farm.log.count("Connected to the broker") == 2)
    for id in ids:
        site.device.publish(id, {"o2": 7.0})
    eventually(lambda: site.device.reading(ids[-1]) == 7.0)
    site.broker.stop()
    site.await_text("CRITICAL North shed")
    assert [alarm["cause"] for alarm in site.farm.alarms()] == ["broker_down"]
    assert len(site.texts()) == 1
    site.broker.start()


def test_15_a_network_thread_that_dies_is_rebuilt_and_health_says_so_meanwhile(site, tmp_path):
    trigger = tmp_path / "die"
    site.farm.start(env=injected(tmp_path, DYING_THREAD.format(trigger=str(trigger))))
    assert site.get("/healthz").status_code == 200
    trigger.touch()
    eventually(lambda: "the network thread died" in site.farm.log)
    for _ in range(20):
        assert site.get("/healthz").status_code == 503
        time.sleep(0.05)
    trigger.unlink()
    site.suffocate("t1")
    eventually(lambda: site.get("/healthz").status_code == 200)


def test_16_a_text_that_is_accepted_and_then_undelivered_has_failed(site, tmp_path):
    modem = Modem(tmp_path)
    site.twilio.outcomes[NIGHT_SHIFT["phone"]] = ("undelivered", 30034)
    site.farm.configure(notify={"modem": {"gammu": modem.program}})
    site.farm.start()
    event = site.suffocate("t1")
    assert eventually(modem.texts)[0].endswith(f"ACK {event['id']}")
    failures = eventually(lambda: [it for it in read_notes(site.farm.data_dir, event["id"]) if it.is_failure])
    assert (failures[0].channel, "30034" in failures[0].detail) == ("twilio", True)
    site.device.await_event(cause="channel_fault", device="twilio")
    assert "30034" in site.farm.command("doctor", "--send-test", "--listen", "1s", code=1)


def test_17_a_hung_modem_is_ended_passed_over_reported_and_used_again(site, tmp_path):
    modem = Modem(tmp_path)
    site.farm.configure(notify={"order": ["modem"], "modem": {"gammu": modem.program, "timeout": "2s"}})
    site.farm.start()
    modem.hang()
    site.suffocate("t1")
    site.device.await_event(cause="channel_fault", device="modem")
    modem.mend()
    site.twilio.down = True
    site.device.water("t2", times=2, dissolved_oxygen=2.0)
    eventually(lambda: any("CRITICAL Tank t2" in text for text in modem.texts()))
    eventually(lambda: not psutil.Process(site.farm.process.pid).children())
