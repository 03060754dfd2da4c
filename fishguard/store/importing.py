"""Loading a logger's file into the history."""

import time

from tqdm import tqdm

from fishguard.store.history import History
from fishguard.water.logs import Log
from fishguard.water.logs.log import PROBE

_BATCH = 400  # readings a statement, which is twice as quick as one


def import_log(history: History, tank: str, log: Log) -> tuple[int, int]:
    """Add a log's readings, and say how many were new and how many there are. The caller commits."""
    new, total = 0, int(log.table[log.quantities].count().sum())
    with tqdm(
        total=total, desc="Importing", unit=" readings", unit_scale=True, delay=0.5, mininterval=0.5
    ) as progress:
        for quantity in log.quantities:
            series = history.series_id(tank, quantity, PROBE)
            rows = log.table[["time", quantity]].dropna().to_numpy()
            for start in range(0, len(rows), _BATCH):
                batch = rows[start : start + _BATCH]
                insert = "INSERT OR IGNORE INTO readings VALUES " + ",".join([f"({series},?,?)"] * len(batch))
                new += history.connection.execute(insert, batch.ravel().tolist()).rowcount
                progress.update(len(batch))
    if new:
        history.remember(f"imported/{tank}", time.time())  # the daemon then studies the new history
    return new, total
