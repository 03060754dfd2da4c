"""Camera-only nodes, which reach the daemon through its broker."""

import subprocess
import time

from fishguard.simulation.footage import write_video
from fishguard.simulation.tank import DrawnTank
from tests.support.daemon import FISHGUARD
from tests.support.outside import eventually
from tests.support.twilio import Twilio

NODES = {"t1": "north", "t2": "south", "t3": "east", "t4": "east"}


def test_the_cameras_of_a_killed_node_are_blind_in_one_text(farm, device):
    write_video(farm.folder / "tank.mp4", DrawnTank(seed=3, view="side", fish=8), seconds=8, fps=5)
    (farm.folder / "rules.toml").write_text('equipment.blind_hold = "5s"')
    camera = {"url": "tank.mp4", "fps": 2, "adapt": False}
    tanks = [
        {"id": tank, "species": "tilapia", "cameras": [camera | {"node": node}]}
        for tank, node in NODES.items()
    ]
    with Twilio() as twilio:
        contacts = [{"name": "Night shift", "phone": "+15005550001"}]
        farm.configure(farm={"rules": "rules.toml"}, tanks=tanks, sms=twilio.settings, contacts=contacts)
        farm.start()
        nodes = {
            node: subprocess.Popen([*FISHGUARD, "watch", node, "-c", farm.config])
            for node in set(NODES.values())
        }
        try:
            for tank in NODES:
                eventually(
                    lambda tank=tank: device.state(tank) and device.state(tank)["cameras"]["c1"]["fish"], 120
                )
            eventually(lambda: device.payloads("fishguard/t3/snapshot/c1"))
            nodes["east"].kill()
            blind = eventually(lambda: len(events := device.events(cause="camera_blind")) >= 2 and events)
            eventually(lambda: twilio.texts)
            time.sleep(3)
        finally:
            for node in nodes.values():
                node.kill()
                node.wait()
    assert sorted(event["tank"] for event in blind) == ["t3", "t4"]
    assert [("t3" in text.body, "t4" in text.body) for text in twilio.texts] == [(True, True)]
    assert (farm.data_dir / "evidence" / f"{device.await_event(tank='t3')['id']}.jpg").exists()


def test_a_node_that_no_camera_names_is_refused(farm):
    assert 'add node = "north"' in farm.command("watch", "north", code=2)
