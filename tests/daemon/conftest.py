import pytest

from tests.support.broker import Device, Mosquitto
from tests.support.daemon import Farm


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def device(broker):
    with Device(broker.port) as device:
        yield device


@pytest.fixture
def farm(tmp_path, broker):
    with Farm(tmp_path, broker.port) as farm:
        yield farm
