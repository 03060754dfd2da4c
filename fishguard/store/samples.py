"""Readings in bulk, for reports. Each query walks one stretch of the key, however long the history is."""

import numpy as np
from numpy.typing import NDArray

from fishguard.store.history import History
from fishguard.water.quantities import Quantity

Samples = NDArray[np.void]
_SAMPLE = np.dtype([("time", float), ("value", float)])


def samples_by_probe(
    history: History, tank: str, quantity: Quantity, start_s: float, end_s: float
) -> list[Samples]:
    """The `time` and `value` columns of each probe that spoke in the span, oldest first."""
    ask = history.connection.execute
    probes = ask("SELECT id FROM series WHERE tank = ? AND quantity = ?", (tank, quantity.value)).fetchall()
    query = "SELECT time, value FROM readings WHERE series = ? AND time >= ? AND time < ? ORDER BY time"
    found = (np.fromiter(ask(query, (series, start_s, end_s)), _SAMPLE) for (series,) in probes)
    return [samples for samples in found if len(samples)]


def was_measured(history: History, tank: str, quantity: Quantity, start_s: float, end_s: float) -> bool:
    query = """SELECT 1 FROM series JOIN readings ON series = id
               WHERE tank = ? AND quantity = ? AND time >= ? AND time < ? LIMIT 1"""
    return bool(history.connection.execute(query, (tank, quantity.value, start_s, end_s)).fetchone())


def first_record_s(history: History, tanks: list[str], start_s: float) -> float | None:
    """When the first reading or camera count from `start_s` on was taken."""
    query = """SELECT (SELECT min(time) FROM readings WHERE series = id AND time >= :start)
               FROM series WHERE tank = :tank
               UNION ALL SELECT min(minute) FROM behaviour WHERE tank = :tank AND minute >= :start"""
    rows = [
        row for tank in tanks for row in history.connection.execute(query, {"tank": tank, "start": start_s})
    ]
    return min((time for (time,) in rows if time is not None), default=None)


def detections_by_label(history: History, tank: str, start_s: float, end_s: float) -> dict[str, Samples]:
    """For each label, the minutes in which it was seen (`time`) and its raw count a frame (`value`)."""
    query = """SELECT key, minute, 1.0 * value / frames FROM behaviour, json_each(raw)
               WHERE tank = ? AND minute >= ? AND minute < ? AND value > 0"""
    found: dict[str, list[tuple[float, float]]] = {}
    for label, minute_s, count in history.connection.execute(query, (tank, start_s, end_s)):
        found.setdefault(label, []).append((minute_s, count))
    return {label: np.array(rows, _SAMPLE) for label, rows in found.items()}


def camera_minutes(history: History, tank: str, start_s: float, end_s: float) -> int:
    query = "SELECT count(*) FROM behaviour WHERE tank = ? AND minute >= ? AND minute < ?"
    return int(history.connection.execute(query, (tank, start_s, end_s)).fetchone()[0])
