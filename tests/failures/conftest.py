"""Failures that other monitors have met in public. docs/reliability.md lists them by these tests' numbers."""

import pytest

from tests.support.site import Site


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site
