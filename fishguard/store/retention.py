"""Letting go of old history."""

from fishguard.store.history import History

IMPORTED = "import:"  # starts the name of a probe whose readings came from a file


def forget_before(history: History, cutoff_s: float) -> None:
    """Open alarms and what a person imported stay. Each series is one short transaction."""
    database = history.connection
    for series, probe in database.execute("SELECT id, probe FROM series").fetchall():
        if not probe.startswith(IMPORTED):
            with database:
                database.execute("DELETE FROM readings WHERE series = ? AND time < ?", (series, cutoff_s))
    with database:
        tank = ""
        while tank := database.execute("SELECT min(tank) FROM behaviour WHERE tank > ?", (tank,)).fetchone()[
            0
        ]:
            database.execute("DELETE FROM behaviour WHERE tank = ? AND minute < ?", (tank, cutoff_s))
        database.execute("DELETE FROM alarms WHERE cleared < ?", (cutoff_s,))
        database.execute("DELETE FROM pauses WHERE until < ?", (cutoff_s,))
