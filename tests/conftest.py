import pytest
from hypothesis import settings

from tests.support.outside import real_data

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    return real_data()
