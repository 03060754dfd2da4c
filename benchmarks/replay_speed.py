"""CPU time of `fishguard replay` on simulated logs of one reading a minute, beside Python's csv module.

    python benchmarks/replay_speed.py [DAYS ...]

The pond sags under its critical limit on about half of the nights, so an alarm is open a third of the time.
"""

import csv
import json
import resource
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd


def write_pond(path: Path, days: int) -> None:
    dice, minutes = np.random.default_rng(0), np.arange(days * 1440)
    sun = np.sin((minutes / 1440 - 0.42) * 2 * np.pi)
    weather = np.interp(minutes, np.arange(days + 1) * 1440, dice.normal(0, 1, days + 1))
    columns = {
        "time": np.char.add((np.datetime64("2025-01-01T00:00:00") + minutes * 60).astype(str), "+05:30"),
        "dissolved_oxygen": np.maximum(0.2, 7.5 + 4.5 * sun + weather + dice.normal(0, 0.05, len(sun))),
        "temperature": 26 + 1.5 * sun + weather + dice.normal(0, 0.03, len(sun)),
        "ph": 8.2 + 0.4 * sun + dice.normal(0, 0.02, len(sun)),
    }
    pd.DataFrame(columns).round(2).to_csv(path, index=False)


def bare_reading_s(path: Path) -> float:
    start_s = time.process_time()
    with path.open() as file:
        for row in csv.DictReader(file):
            datetime.fromisoformat(row.pop("time")), [float(cell) for cell in row.values()]
    return time.process_time() - start_s


def replay_s(path: Path) -> float:
    before_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "fishguard", "replay", str(path), "--species", "carp-pond", "--json"]
    subprocess.run(command, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for days in map(int, sys.argv[1:] or [36, 365]):
            write_pond(path := Path(folder, "pond.csv"), days)
            ours_s, peer_s = replay_s(path), bare_reading_s(path)
            print(
                json.dumps({"days": days, "cpu_s": round(ours_s, 1), "times_csv": round(ours_s / peer_s, 1)})
            )


if __name__ == "__main__":
    main()
