"""Opening a database: private, migrated, and set aside when it is corrupt."""

import sqlite3
import time
from pathlib import Path

from fishguard.errors import InputError

HISTORY_FILE = "fishguard.db"
HISTORY_MIGRATIONS = Path(__file__).parent / "migrations"


def connect(path: Path, migrations: Path = HISTORY_MIGRATIONS, wait_s: float = 10) -> sqlite3.Connection:
    """Open the file, or make it, and run the numbered SQL files that it has not had yet."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    try:
        return _connect(path, migrations, wait_s, "NORMAL")
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith("SQLITE_IOERR_SHM"):
            raise
        # A full disk has no room for the index that connections share. One alone can read without it.
        return _connect(path, migrations, wait_s, "EXCLUSIVE")


def _connect(path: Path, migrations: Path, wait_s: float, locking: str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=wait_s, check_same_thread=False)
    try:
        connection.executescript(
            f"""PRAGMA locking_mode = {locking}; PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON"""
        )
        _migrate(connection, path, sorted(migrations.glob("*.sql")))
    except BaseException:
        connection.close()
        raise
    return connection


def _migrate(connection: sqlite3.Connection, path: Path, steps: list[Path]) -> None:
    while (version := _version(connection)) < len(steps):
        script = steps[version].read_text("utf-8")
        try:
            connection.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {version + 1}; COMMIT")
        except sqlite3.OperationalError:
            connection.rollback()
            if _version(connection) == version:  # else another process ran this step first
                raise
    if version > len(steps):
        raise InputError(f"{path}: written by a newer fishguard; upgrade fishguard to open it")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def is_corruption(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def set_aside(path: Path) -> Path:
    """Keep a corrupt database, with its journal, under another name."""
    kept = path.with_name(f"{path.name}.corrupt-{time.time_ns()}")
    for suffix in ("", "-wal", "-shm"):
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{kept}{suffix}")
    return kept
