"""A trained detector on a real daemon's cameras, watching drawn tanks that it never saw.

python -m benchmarks.own_model WEIGHTS DATA

WEIGHTS and DATA are those that `one_budget.py simulated` leaves. Each tank is filmed healthy and sick, in
good water. Fails unless each sick one raises an alarm for its behaviour within 5 minutes, and no other does.
"""

import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from fishguard.simulation.footage import write_video
from fishguard.simulation.tank import DrawnTank
from tests.support.broker import Device
from tests.support.daemon import Farm

BEHAVIOURS = ("head_up", "rollover", "bottom_lying")
SICK_SHARE, WATCHED_S, FPS = 0.4, 300, 2


def film(folder):
    """Yields each tank's name, which is what it shows, and its video."""
    for seed, behaviour in enumerate(BEHAVIOURS):
        for name, shares in ((behaviour, {behaviour: SICK_SHARE}), (f"healthy{seed}", {})):
            tank = DrawnTank(seed)
            tank.show(shares, at_once=True)
            write_video(path := folder / f"{name}.mp4", tank, seconds=60, fps=FPS)
            yield name, path


def watch(farm, tanks):
    """Each tank's alarms about fish, with the seconds until each was raised."""
    alarms = {tank: {} for tank in tanks}
    with Device(farm.start().port) as device:
        started_s = time.monotonic()
        while (seconds := time.monotonic() - started_s) < WATCHED_S:
            for tank in tanks:
                device.water(tank, dissolved_oxygen=7, temperature=27, ph=7.5)
            time.sleep(2)
            for event in device.events(cause="unexplained"):
                alarms[event["tank"]].setdefault(event["behaviour"], round(seconds))
        for tank in tanks:
            print(tank, device.state(tank)["cameras"], file=sys.stderr)
    farm.stop()
    return alarms


def main(weights, data):
    with TemporaryDirectory() as folder, Farm(folder) as farm:
        farm.command("export", weights, "--int8", data, "-o", "own.onnx")
        videos = dict(film(farm.folder))
        farm.configure(
            farm={"timezone": f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"},  # about noon
            tanks=[
                {"id": name, "species": "tilapia", "cameras": [{"url": url, "model": "own.onnx", "fps": FPS}]}
                for name, url in zip(videos, map(str, videos.values()), strict=True)
            ],
        )
        alarms = watch(farm, videos)
    for tank, raised in alarms.items():
        print(f"{tank:13}", ", ".join(f"{label} after {s} s" for label, s in raised.items()) or "no alarm")
    sys.exit(any(raised.keys() != {tank} & {*BEHAVIOURS} for tank, raised in alarms.items()))


if __name__ == "__main__":
    main(*(Path(each).absolute() for each in sys.argv[1:]))
