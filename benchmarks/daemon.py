"""The daemon beside its peers, on a real Mosquitto, with simulated messages.

python -m benchmarks.daemon [ingest] [fusing] [latency] [commands]
"""

import atexit
import json
import random
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from itertools import cycle, islice
from queue import SimpleQueue

import psutil

from fishguard.simulation.footage import write_video
from fishguard.simulation.tank import DrawnTank
from tests.support.broker import Device, Mosquitto
from tests.support.daemon import FISHGUARD, Farm
from tests.support.outside import eventually

SECONDS = 20
BARE_CLIENT = """
import json, sys
import paho.mqtt.client as mqtt
client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
client.on_message = lambda client, data, message: json.loads(message.payload)
client.on_subscribe = lambda *_: print(flush=True)
client.connect("127.0.0.1", int(sys.argv[1]))
client.subscribe([("fishguard/+/water", 1), ("fishguard/+/detections", 1)])
client.loop_forever()
"""


@contextmanager
def running(tanks, cameras=0):
    with tempfile.TemporaryDirectory() as folder, Mosquitto(folder) as broker:
        tables = [{"id": f"t{number}", "species": "tilapia"} for number in range(tanks)]
        if cameras:
            write_video(
                farm_video := Farm(folder).folder / "tank.mp4", DrawnTank(seed=1, view="side", fish=10), 8
            )
        for table in tables[:cameras]:
            table["cameras"] = [{"url": str(farm_video), "adapt": False}]
        farm = Farm(folder, broker.port, tanks=tables).start()
        try:
            time.sleep(20 if tanks > 100 or cameras else 3)  # its first states and savings
            yield farm
        finally:
            farm.kill()


def packet(topic, message):
    """A PUBLISH at QoS 0, made beforehand so that the sender costs next to nothing."""
    body = len(topic).to_bytes(2) + topic.encode() + json.dumps(message).encode()
    return (
        bytes([0x30, len(body) % 128 + 128, len(body) // 128] if len(body) > 127 else [0x30, len(body)])
        + body
    )


def cpu_s(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def stream(farm, packets, per_second):
    """Both clients take the same messages at the same time. Gives the CPU seconds of each."""
    bare = subprocess.Popen([sys.executable, "-c", BARE_CLIENT, str(farm.port)], stdout=subprocess.PIPE)
    atexit.register(bare.kill)
    bare.stdout.readline()
    before, supply = (cpu_s(farm.process), cpu_s(bare)), cycle(packets)
    with socket.create_connection(("127.0.0.1", farm.port)) as sender:
        sender.sendall(b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x00\x00\x00")
        sender.recv(4)
        start_s = time.monotonic()
        for step in range(SECONDS * 100):
            sender.sendall(b"".join(islice(supply, per_second // 100)))
            time.sleep(max(0, start_s + (step + 1) / 100 - time.monotonic()))
        eventually(
            lambda: (
                json.loads(farm.command("status", "--json"))["counters"]["messages"] >= SECONDS * per_second
            )
        )
        late_s = time.monotonic() - start_s - SECONDS
        time.sleep(3)
    spent = cpu_s(farm.process) - before[0], cpu_s(bare) - before[1]
    bare.kill()
    ours_us, bare_us = (seconds / SECONDS / per_second * 1e6 for seconds in spent)
    print(f"  {ours_us:.0f} us a message, bare client {bare_us:.0f} us: {ours_us / bare_us:.1f} times")
    print(
        f"  {spent[0] / SECONDS:.2f} cores; `status` showed them all {late_s:.1f} s after the last was sent"
    )


def ingest():
    print("1,000 tanks, 5,000 water messages a second")
    usual = {"dissolved_oxygen": 7, "temperature": 27, "ph": 7.5}
    packets = [
        packet(
            f"fishguard/t{n % 1000}/water",
            {key: round(random.gauss(it, 0.03), 2) for key, it in usual.items()},
        )
        for n in range(50_000)
    ]
    with running(1000) as farm:
        stream(farm, packets, 5000)
        with closing(sqlite3.connect(farm.data_dir / "fishguard.db")) as history:
            (stored,) = history.execute("SELECT count(*) FROM readings").fetchone()
        print(f"  {stored:,} of {SECONDS * 5000 * len(usual):,} readings stored")


def fusing():
    print("500 cameras on nodes, 5 frames a second, 10 fish")

    def fish(track):
        x, y = round(random.uniform(0, 580), 1), round(random.uniform(0, 330), 1)
        score = round(random.uniform(0.5, 1), 4)
        return {"label": "normal", "score": score, "box": [x, y, x + 60, y + 30], "track": track}

    frame = {"camera": "c1", "width": 640, "height": 360}
    packets = [
        packet(f"fishguard/t{n % 500}/detections", frame | {"detections": list(map(fish, range(10)))})
        for n in range(5000)
    ]
    with running(500) as farm:
        stream(farm, packets, 2500)


def latency(tanks=200, cameras=8):
    print(f"From the deciding reading to the MQTT alarm, {tanks} times, beside {cameras} cameras")
    with running(tanks, cameras) as farm, Device(farm.port, "echo") as device:
        device.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        arrivals, waits_ms = SimpleQueue(), {"echo": [], "alarm": []}
        device.client.on_message = lambda _, __, message: arrivals.put((message.topic, time.perf_counter()))
        device.client.subscribe("fishguard/+/alarm", 1)
        for tank in range(tanks):
            water, alarm = f"fishguard/t{tank}/water", f"fishguard/t{tank}/alarm"
            device.publish(water, {"dissolved_oxygen": 1.1})
            for kind, topic, answer in ("echo", "echo", "echo"), ("alarm", water, alarm):
                time.sleep(random.uniform(0.02, 0.08))
                sent_s = time.perf_counter()
                device.client.publish(topic, '{"dissolved_oxygen": 1}', 1)
                while (arrival := arrivals.get(timeout=30))[0] != answer:
                    pass
                waits_ms[kind].append((arrival[1] - sent_s) * 1000)
    for kind, waits in waits_ms.items():
        percentiles = statistics.quantiles(waits, n=100)
        print(f"  {kind}: median {percentiles[49]:.1f} ms, p99 {percentiles[98]:.1f} ms")


def commands():
    print("Commands, with the daemon running")

    def best_ms(*words):
        def once():
            start_s = time.perf_counter()
            subprocess.run(words, check=True, capture_output=True, cwd=farm.folder)
            return (time.perf_counter() - start_s) * 1000

        return min(once() for _ in range(15))

    with running(30) as farm, Device(farm.port) as device:
        device.water("t0", times=2, dissolved_oxygen=1)
        alarm = device.await_event()["id"]
        peer_ms = best_ms(sys.executable, "-c", "import typer")
        for words in ["--help"], ["status"], ["ack", alarm]:
            ours_ms = best_ms(*FISHGUARD, *words)
            print(f"  {words[0]}: {ours_ms:.0f} ms, {ours_ms / peer_ms:.1f} times typer's {peer_ms:.0f} ms")


if __name__ == "__main__":
    for measure in ingest, fusing, latency, commands:
        if measure.__name__ in (sys.argv[1:] or [measure.__name__]):
            measure()
