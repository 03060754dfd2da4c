"""Messages in the shapes that real devices send, each with its sensor table."""

import base64
import json
import tomllib
from pathlib import Path

_FOLDER = Path(__file__).parents[1] / "water"
CASES = {case["id"]: case for case in map(json.loads, (_FOLDER / "payloads.jsonl").read_text().splitlines())}
_TABLES = tomllib.loads((_FOLDER / "sensors.toml").read_text("utf-8"))["sensors"]
SENSORS = {name: table for table in _TABLES for name in table.pop("cases")}


def payload_of(name):
    case = CASES[name]
    return base64.b64decode(case["payload"]) if "payload_encoding" in case else case["payload"].encode()
