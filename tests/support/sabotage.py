"""Ways to break the machine under a daemon: its disk, its databases, its clock and its libraries."""

import resource
import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.outside import missing

FULL_DISK = ("prlimit", "--fsize=0:unlimited")  # starts a command that can write nothing
SQLITE_MAGIC = b"SQLite format 3\0"


def set_disk_full(process, is_full):
    """Every write to a file fails, as on a full disk, for this process alone."""
    limit = 0 if is_full else resource.RLIM_INFINITY
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))


@contextmanager
def locked(database):
    with closing(sqlite3.connect(database, timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def overwrite(path, content, offset=0):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def injected(folder, code):
    """The environment in which Python runs `code` before anything else."""
    (library := Path(folder, "injected")).mkdir()
    (library / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": str(library)}


class FakeDate:
    """The date of a process started with `env`, through libfaketime. Its steady clock is left alone."""

    def __init__(self, folder):
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
        self._file = Path(folder, "faketime")
        self.shift(0)
        self.env = {
            "LD_PRELOAD": str(library or missing("libfaketime")),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            # libfaketime 0.9.10 breaks the call behind time.sleep.
            **injected(folder, "import select, time\ntime.sleep = lambda s: select.select([], [], [], s)"),
        }

    def shift(self, seconds):
        """From the true time."""
        partial = self._file.with_suffix(".partial")
        partial.write_text(f"{round(seconds):+}\n")
        partial.replace(self._file)

    def reset_to_1970(self):
        self.shift(3600 - time.time())
