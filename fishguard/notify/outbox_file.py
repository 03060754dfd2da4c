"""The outbox on disk. A file that is locked, corrupt or cannot grow never stops a text."""

import logging
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from fishguard.notify.notes import OUTBOX_FILE, Note
from fishguard.store.database import connect, is_corruption, set_aside

log = logging.getLogger(__name__)

MAX_NOTES = 100_000  # a count, since an age would purge everything when the date jumps
_MIGRATIONS = Path(__file__).parent / "migrations"

Rows = Mapping[tuple[str, str], str]  # (kind, key) -> JSON


class OutboxFile:
    def __init__(self, data_dir: Path) -> None:
        self._path = data_dir / OUTBOX_FILE
        self._database: sqlite3.Connection | None = None
        self._saved: Rows | None = None
        self._is_failing = False

    def load(self) -> Rows:
        try:
            rows = self._open(wait_s=2).execute("SELECT kind, key, body FROM state").fetchall()
        except (sqlite3.Error, OSError) as error:
            self._give_up(error)
            return {}
        self.close()  # on a full disk this connection shuts all others out
        self._saved = {(kind, key): body for kind, key, body in rows}
        return self._saved

    def save(self, rows: Rows, notes: Sequence[Note]) -> bool:
        """Write what has changed, in one transaction. False if it must be tried again."""
        saved = self._saved or {}
        try:
            with self._open(wait_s=0) as database:
                if self._saved is None:
                    database.execute("DELETE FROM state")
                database.executemany(
                    "DELETE FROM state WHERE kind = ? AND key = ?", saved.keys() - rows.keys()
                )
                changed = [(*key, body) for key, body in rows.items() if saved.get(key) != body]
                database.executemany("REPLACE INTO state VALUES (?, ?, ?)", changed)
                database.executemany("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?)", notes)
                newest = "SELECT max(sequence) FROM notes"
                database.execute(f"DELETE FROM notes WHERE sequence <= ({newest}) - ?", [MAX_NOTES])
        except (sqlite3.Error, OSError) as error:
            self._give_up(error)
            return False
        if self._is_failing:
            log.info("The outbox is on disk again")
        self._saved, self._is_failing = rows, False
        return True

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = self._saved = None

    def _open(self, wait_s: float) -> sqlite3.Connection:
        if not self._database:
            self._database = connect(self._path, _MIGRATIONS, wait_s)
            self._database.executescript("PRAGMA synchronous = FULL; PRAGMA busy_timeout = 0")
        return self._database

    def _give_up(self, error: Exception) -> None:
        self.close()
        if is_corruption(error):
            with suppress(OSError):
                log.warning("The outbox was corrupt, and is set aside as %s", set_aside(self._path))
        elif not self._is_failing:
            log.warning("Cannot use %s (%s); texts go out all the same", self._path, error)
        self._is_failing = True
