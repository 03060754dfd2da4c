"""Water alone, a camera alone, and the two fused, on simulated tanks over real water series.

    FISHGUARD_DATA=... python -m benchmarks.fusion tune|fit|test

tune  Scores the contenders on the tuning farms. Try changes here.
fit   Fits the confidence model on the tuning farms, and writes rules/confidence.json.
test  Scores the contenders and the confidence models on 1,000 tank-days of farms that neither step saw.
"""

import json
import re
import sys
from pathlib import Path

from benchmarks.fusion.models import MODELS, fit_weights, grade
from benchmarks.fusion.tanks import KINDS, TUNING, UNSEEN, Tank, World
from benchmarks.fusion.trial import Case, Contender, Score, run

TUNING_TANKS, FITTING_TANKS, TEST_TANKS = 15, 90, 50
WEIGHTS = Path(__file__).parents[2] / "rules/confidence.json"


def fish_rules(share: float, hold: str) -> str:
    return f'any_behaviour.share = {share}\nfish.hold = "{hold}"'


FUSED, WATER, CAMERA = Contender(True, True), Contender(True, False), Contender(False, True)
CONTENDERS = {
    "fused": FUSED,
    "fused, strict": FUSED._replace(rules=fish_rules(0.25, "3m")),
    "water": WATER,
    "water, wary": WATER._replace(is_wary=True),
    "camera": CAMERA,
    "camera, keen": CAMERA._replace(rules=fish_rules(0.08, "1m")),
}


def trial(world: World, tanks: int, contenders: dict[str, Contender]) -> dict[str, Score]:
    scores = dict.fromkeys(contenders, Score())
    for tank in (Tank(world, number) for number in range(tanks)):
        for name, contender in contenders.items():
            scores[name] += run(tank, contender)
    for name, score in scores.items():
        report(name, score)
    return scores


def report(name: str, score: Score) -> None:
    counts = score.counts
    line = {
        "contender": name,
        "tank-days": counts["days"],
        "events": counts["events"],
        "caught": score.share("caught", "events"),
        "caught of those that the fish show": score.share("shown: caught", "shown: events"),
        "cause right": score.share("right", "caught"),
        "false texts a tank-month": score.false_a_month,
        "texts": {key: counts[key] for key in sorted(counts) if "texts" in key},
        "caught by kind": {kind: score.share(f"{kind}: caught", f"{kind}: events") for kind in KINDS},
    }
    print(json.dumps(line), flush=True)


def fitting_cases() -> list[Case]:
    """Most farms have both probes and a camera, and some have only one."""
    kit = (FUSED, WATER, FUSED, FUSED, WATER, FUSED, CAMERA, WATER, FUSED)
    tanks = (Tank(TUNING, number) for number in range(FITTING_TANKS))
    return [case for number, tank in enumerate(tanks) for case in run(tank, kit[number % len(kit)]).cases]


def fit(cases: list[Case]) -> None:
    about = "Written by `python -m benchmarks.fusion fit`, from simulated farms. See docs/fusion.md."
    text = json.dumps({"about": about, **fit_weights(cases)})
    WEIGHTS.write_text(re.sub(r'(,|{) ?"', r'\1\n"', text) + "\n")


def compare(fitting: list[Case], scores: dict[str, Score]) -> None:
    kits = {kit: scores[kit].cases for kit in ("fused", "water", "camera")}
    kits["all three"] = [case for cases in kits.values() for case in cases]
    for name, fit_model in MODELS.items():
        model = fit_model(fitting)
        for kit, cases in kits.items():
            print(json.dumps({"model": name, "farms": kit, "events": len(cases), **grade(model, cases)}))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["tune"]:
            trial(TUNING, TUNING_TANKS, CONTENDERS)
        case ["fit"]:
            fit(fitting_cases())
        case ["test"]:
            compare(fitting_cases(), trial(UNSEEN, TEST_TANKS, CONTENDERS))
        case _:
            sys.exit(__doc__)
