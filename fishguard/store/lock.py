"""Only one process at a time may change a farm's alarms."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fishguard.errors import InputError


@contextmanager
def try_lock(data_dir: Path) -> Iterator[bool]:
    """Says whether the folder is now ours. The folder itself is locked, which works on a full disk too."""
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = os.open(data_dir, os.O_RDONLY)
    except OSError as error:
        raise InputError(
            f"{data_dir}: {error.strerror}; check farm.data_dir and who may write there"
        ) from None
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except BlockingIOError:
            is_ours = False
        yield is_ours
    finally:
        os.close(folder)


def is_running(data_dir: Path) -> bool:
    if not data_dir.is_dir():
        return False
    with try_lock(data_dir) as is_ours:
        return not is_ours
