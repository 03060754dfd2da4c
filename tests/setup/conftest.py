import threading
from contextlib import ExitStack, contextmanager

import pytest

from fishguard.simulation.footage import write_video
from fishguard.simulation.tank import DrawnTank
from tests.support.broker import Device, Mosquitto
from tests.support.commands import run_command


@pytest.fixture
def fishguard(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return run_command


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as mosquitto:
        yield mosquitto


@contextmanager
def _repeating(port, messages, login):
    stopping = threading.Event()

    def repeat():
        while not stopping.wait(0.1):
            for topic, payload in messages.items():
                device.publish(topic, payload)

    with Device(port, topic="nothing", login=login) as device:
        (thread := threading.Thread(target=repeat)).start()
        yield device
        stopping.set()
        thread.join()


@pytest.fixture
def speak():
    """Devices that repeat their messages until the test ends. Ask for it after the broker."""
    with ExitStack() as stack:
        yield lambda port, messages, login=None: stack.enter_context(_repeating(port, messages, login))


@pytest.fixture(scope="session")
def film(tmp_path_factory):
    path = tmp_path_factory.mktemp("film") / "tank.mp4"
    write_video(path, DrawnTank(seed=1), seconds=1, fps=10)
    return path
