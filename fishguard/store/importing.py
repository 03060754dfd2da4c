"""Loading a logger's file into the history."""

import time
from itertools import repeat

from tqdm import tqdm

from fishguard.store.history import History
from fishguard.water.logs import Log
from fishguard.water.logs.log import PROBE

_BATCH = 50_000


def import_log(history: History, tank: str, log: Log) -> tuple[int, int]:
    """Add a log's readings, and say how many were new and how many there are. The caller commits."""
    new, total = 0, int(log.table[log.quantities].count().sum())
    with tqdm(total=total, desc="Importing", unit=" readings", unit_scale=True, delay=0.5) as progress:
        for quantity in log.quantities:
            series = history.series_id(tank, quantity, PROBE)
            rows = log.table[["time", quantity]].dropna().to_numpy()
            for start in range(0, len(rows), _BATCH):
                times, values = rows[start : start + _BATCH].T.tolist()
                new += history.add_readings(zip(repeat(series), times, values))
                progress.update(len(times))
    if new:
        history.remember(f"imported/{tank}", time.time())  # the daemon then studies the new history
    return new, total
