"""Letting go of old history, and keeping what only seems old."""

from fishguard.device_time import EARLIEST_S
from fishguard.store.history import History

IMPORTED = "import:"  # starts the name of a probe whose readings came from a file


def forget_before(history: History, cutoff_s: float) -> None:
    """Open alarms, imports and readings that wait for a date stay. Each series is one short transaction."""
    database = history.connection
    for series, probe in database.execute("SELECT id, probe FROM series").fetchall():
        if not probe.startswith(IMPORTED):
            with database:
                forget = "DELETE FROM readings WHERE series = ? AND time >= ? AND time < ?"
                database.execute(forget, (series, EARLIEST_S, cutoff_s))
    with database:
        tank = ""
        while tank := database.execute("SELECT min(tank) FROM behaviour WHERE tank > ?", (tank,)).fetchone()[
            0
        ]:
            database.execute("DELETE FROM behaviour WHERE tank = ? AND minute < ?", (tank, cutoff_s))
        database.execute("DELETE FROM alarms WHERE cleared < ?", (cutoff_s,))
        database.execute("DELETE FROM pauses WHERE until < ?", (cutoff_s,))


def redate(history: History, start_s: float, end_s: float, step_s: float) -> None:
    """Move the readings of a gateway that did not know the date yet to their true time."""
    history.connection.execute(
        """UPDATE OR REPLACE readings SET time = time + ? WHERE time BETWEEN ? AND ?
           AND series IN (SELECT id FROM series WHERE probe NOT LIKE ?)""",
        (step_s, start_s, end_s, f"{IMPORTED}%"),
    )
