import pytest

from tests.support.twilio import Twilio


@pytest.fixture
def twilio():
    with Twilio() as stand_in:
        yield stand_in
