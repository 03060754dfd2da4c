"""Loading a logger's file into the history, and taking it out again. The caller commits."""

import time

from tqdm import tqdm

from fishguard.store.history import History
from fishguard.store.retention import IMPORTED
from fishguard.water.logs import Log

_PROBE = f"{IMPORTED}log"  # not the file's name: overlapping downloads must not count twice
_BATCH = 400  # readings a statement, which is several times quicker than one
_INSERT = "INSERT OR IGNORE INTO readings VALUES {}"
_DELETE = "DELETE FROM readings WHERE (series, time, value) IN (SELECT * FROM (VALUES {}))"


def import_log(history: History, tank: str, log: Log, *, undo: bool = False) -> tuple[int, int]:
    """Says how many readings were added or removed, and how many the log has."""
    changed, total = 0, int(log.table[log.quantities].count().sum())
    with tqdm(total=total, unit=" readings", unit_scale=True, delay=0.5, mininterval=0.5) as progress:
        for quantity in log.quantities:
            row = f"({history.series_id(tank, quantity, _PROBE)},?,?)"
            readings = log.table[["time", quantity]].dropna().to_numpy()
            for start in range(0, len(readings), _BATCH):
                batch = readings[start : start + _BATCH]
                statement = (_DELETE if undo else _INSERT).format(",".join([row] * len(batch)))
                changed += history.connection.execute(statement, batch.ravel().tolist()).rowcount
                progress.update(len(batch))
    if changed:
        history.remember(f"imported/{tank}", time.time())  # the daemon then studies the history again
    return changed, total
