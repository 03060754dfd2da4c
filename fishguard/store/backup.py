"""A copy of the data folder that is whole even while the daemon writes."""

import sqlite3
import tempfile
import zipfile
from contextlib import closing, suppress
from pathlib import Path

from fishguard.errors import InputError
from fishguard.store.database import HISTORY_FILE


def back_up(data_dir: Path, target: Path) -> None:
    """The history, and every file in a folder beside it. Not the outbox: its texts would go out again."""
    if not (data_dir / HISTORY_FILE).is_file():
        raise InputError(f"{data_dir}: no history yet, so nothing to back up; check farm.data_dir")
    if target.exists():
        raise InputError(f"{target}: already exists; name a new file")
    files = sorted(path for path in data_dir.glob("*/**/*") if path.is_file())
    try:
        with tempfile.TemporaryDirectory(dir=target.absolute().parent) as folder:
            copy, partial = Path(folder, HISTORY_FILE), Path(folder, "backup.zip")
            with closing(sqlite3.connect(data_dir / HISTORY_FILE, timeout=30)) as database:
                database.execute("VACUUM INTO ?", (str(copy),))
            copy.chmod(0o600)
            partial.touch(0o600)
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                archive.write(copy, HISTORY_FILE)
                for path in files:
                    with suppress(FileNotFoundError):  # old snapshots may go meanwhile
                        archive.write(path, path.relative_to(data_dir))
            partial.rename(target)
    except sqlite3.Error as error:
        raise InputError(f"{data_dir / HISTORY_FILE}: {error}; no backup was written") from None
    except OSError as error:
        raise InputError(
            f"{target}: {error.strerror}; choose a folder with room that you may write"
        ) from None
