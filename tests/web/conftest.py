import pytest

from fishguard.web.app import create_app
from tests.support.farm import Farm
from tests.support.outside import free_port
from tests.support.page import Gateway

CONTACTS = """
[[contacts]]
name = "Mei"
phone = "+15005550001"
language = "zh"
[[contacts]]
name = "Sam"
phone = "+15005550002"
fahrenheit = true
"""


@pytest.fixture
def web():
    """More lines for the [web] table."""
    return ""


@pytest.fixture
def names():
    return "Nursery", "Grow-out"


@pytest.fixture
def farm(tmp_path, web, names):
    return Farm(tmp_path, names, tables=f"[web]\nport = {free_port()}\n{web}\n{CONTACTS}")


@pytest.fixture
def gateway(farm):
    gateway = Gateway(farm.config)
    for tank in farm.config.tanks:
        gateway.read(tank.id)
    return gateway


@pytest.fixture
def client(farm, gateway):
    """A browser on our own page."""
    client = create_app(farm.config, gateway).test_client()
    client.environ_base["HTTP_ORIGIN"] = "http://localhost"
    return client
