"""Programs and data that tests need and a machine may lack. CI must have them all."""

import os
import shutil
import socket
import time
from pathlib import Path

import pytest


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin") or missing(name)


def real_data():
    return Path(os.environ.get("FISHGUARD_DATA") or missing("FISHGUARD_DATA")).absolute()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def eventually(check, timeout_s=60):
    """The first true result of `check`. The limit is generous: no test measures speed."""
    deadline = time.monotonic() + timeout_s
    while not (result := check()):
        assert time.monotonic() < deadline, f"still false after {timeout_s} s"
        time.sleep(0.05)
    return result
