"""`fishguard report --day` for thirty tanks, with eight days of simulated history and then with a year.

python benchmarks/report_speed.py [DAYS [SECONDS_BETWEEN_READINGS]]

Each tank has three probes, a camera and an alarm a day. Each figure is the least CPU time of three
processes, start-up included. The peer imports NumPy and fetches the same day's rows from SQLite.
The goals are text in 2 s, HTML in 10 s, and no slower as the history grows. A year needs 3 GB of disk.
"""

import resource
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from fishguard.alarms.event import AlarmEvent
from fishguard.fusion.assessment import Assessment, Level
from fishguard.store.history import open_history
from fishguard.water.quantities import Quantity

TANKS = [f"t{number}" for number in range(1, 31)]
WATER = {Quantity.DISSOLVED_OXYGEN: (6, 2.2), Quantity.TEMPERATURE: (28, 1), Quantity.PH: (7.6, 0.3)}
DAY, DAY_S = "2026-05-01", 86400
END_S = int(datetime(2026, 5, 2, tzinfo=UTC).timestamp())
TIMES = "WITH RECURSIVE times(at) AS (SELECT :start UNION ALL SELECT at + :step FROM times LIMIT :count)"
PEER = f"""
import numpy, sqlite3
ask = sqlite3.connect("data/fishguard.db").execute
for series, in ask("SELECT id FROM series").fetchall():
    ask("SELECT * FROM readings WHERE series = ? AND time >= {END_S - DAY_S}", [series]).fetchall()
for tank in {TANKS}:
    ask("SELECT * FROM behaviour WHERE tank = ? AND minute >= {END_S - DAY_S}", [tank]).fetchall()
"""


def fill(folder, days_ago, every_s):
    start_s, length_s = END_S - days_ago.stop * DAY_S, len(days_ago) * DAY_S
    for tank in TANKS:
        with open_history(folder / "data") as history:
            for quantity, (mean, swing) in WATER.items():
                value = f"round({mean} + {swing} * sin(at * 2 * pi() / {DAY_S}) + 0.05 * sin(at), 2)"
                history.connection.execute(
                    f"{TIMES} INSERT INTO readings SELECT {history.series_id(tank, quantity, 'probe')}, "
                    f"at, {value} FROM times",
                    {"start": start_s, "step": every_s, "count": length_s // every_s},
                )
            counts = """'{"normal": 2900, "head_up": ' || (at / 60 % 90) || '}'"""
            history.connection.execute(
                f"{TIMES} INSERT INTO behaviour SELECT :tank, at, 'c1', 300, {counts}, {counts} FROM times",
                {"start": start_s, "step": 60, "count": length_s // 60, "tank": tank},
            )
            for raised_s in range(start_s + 17 * 3600, start_s + length_s, DAY_S):
                add_alarm(history, tank, raised_s)


def add_alarm(history, tank, raised_s):
    evidence = {"quantity": "dissolved_oxygen", "value": 3.9, "limit": 4}
    trouble = Assessment(cause="low_oxygen", level=Level.WARNING, advice="Aerate.", evidence=evidence)
    since, ended = (datetime.fromtimestamp(at_s, UTC) for at_s in (raised_s, raised_s + 7200))
    for kind, time in ("raised", since), ("cleared", ended):
        history.add_event(AlarmEvent(time=time, id=tank, tank=tank, event=kind, trouble=trouble, since=since))


def least_cpu_s(folder, *arguments):
    def once():
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL, check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])

    return min(once() for _ in range(3))


def measure(folder, days):
    peer_s = least_cpu_s(folder, "-c", PEER)
    print(f"{days} days, {(folder / 'data/fishguard.db').stat().st_size / 1e6:.0f} MB: peer {peer_s:.2f} s")
    for kind in "text", "html":
        ours_s = least_cpu_s(folder, "-m", "fishguard", "report", "--day", DAY, "--format", kind)
        print(f"  {kind} {ours_s:.2f} s, {ours_s / peer_s:.1f} times the peer", flush=True)


def main(days=365, every_s=60):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tanks = "".join(f'[[tanks]]\nid = "{tank}"\nspecies = "tilapia"\n' for tank in TANKS)
        (folder / "fishguard.toml").write_text(f'farm.timezone = "UTC"\n{tanks}')
        fill(folder, range(8), every_s)
        measure(folder, 8)
        if days > 8:
            fill(folder, range(8, days), every_s)
            measure(folder, days)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
