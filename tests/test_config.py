import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishguard.config import load_config
from fishguard.errors import InputError

FARM = '[farm]\nname = "北棚"\ntimezone = "Asia/Shanghai"\n'
TANK = '[[tanks]]\nid = "t1"\nspecies = "tilapia"\n'


def load(folder, text, encoding="utf-8"):
    (folder / "fishguard.toml").write_bytes(text.encode(encoding))
    return load_config(folder / "fishguard.toml")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (TANK, "farm: missing"),
        (FARM, "tanks: missing"),
        (FARM + "timzone = 1\n" + TANK, 'farm: unknown key "timzone"; did you mean "timezone"'),
        (FARM.replace("Shanghai", "Shanghi") + TANK, 'farm.timezone: .* like "Asia/Shanghai"'),
        (FARM + TANK.replace("tilapia", "tilapa"), r'tanks\[1\].species: .*did you mean "tilapia"'),
        (FARM + TANK + TANK, '"t1" appears 2 times'),
        (FARM + TANK.replace("t1", "a/b"), r"tanks\[1\].id: .*cannot be part of a topic"),
        (FARM + TANK + 'stale_after = "soon"', "stale_after: .*not a duration"),
        (FARM + TANK + "limits.dissolved_oxygen = { warning = 3, critical = 5 }", "limits.dissolved_oxygen"),
        (FARM + TANK + '[[systems]]\nid = "s"\ntanks = ["t2"]', r'systems\[1\].tanks: there is no tank "t2"'),
        (FARM + TANK + '[broker]\nhost = "0.0.0.0"', "add passwords"),
        (FARM + TANK + "[broker]\n[mqtt]", "keep one of them"),
        (FARM + TANK + '[mqtt]\nusername = "u"\npassword = { env = "NOT_SET_" }', "NOT_SET_ is not set"),
        (FARM + "[[tanks]\n", "not valid TOML.*line 4"),
    ],
)
def test_a_fault_names_the_file_the_key_and_the_mend(tmp_path, text, says):
    with pytest.raises(InputError, match=f"fishguard.toml: .*{says}"):
        load(tmp_path, text)


def test_a_file_saved_by_notepad_reads_the_same(tmp_path):
    clean = load(tmp_path, FARM + TANK).model_dump()
    assert load(tmp_path, (FARM + TANK).replace("\n", "\r\n"), "utf-8-sig").model_dump() == clean


def test_paths_and_secrets_are_found_beside_the_file_and_never_shown(tmp_path):
    (tmp_path / "key").write_text("s3cret\n")
    config = load(tmp_path, FARM + TANK + '[mqtt]\nusername = "u"\npassword = { file = "key" }')
    assert config.farm.data_dir == tmp_path / "data"
    assert config.mqtt.password.get_secret_value() == "s3cret"
    assert "s3cret" not in repr(config)


VALUES = [
    "1",
    "-1",
    "nan",
    "1e99",
    '""',
    '"x"',
    '"\\u0000"',
    "[]",
    "[1, 2]",
    "{}",
    "true",
    "2026-05-01",
    "06:30:00",
]
KEYS = {
    "[farm]": ["data_dir", "rules", "altitude_m", "language", "keep_history", "digest_at"],
    "[mqtt]": ["host", "port", "ca_file", "password"],
    "[broker]": ["host", "probes"],
    "[power]": ["topic", "path"],
    "[heartbeat]": ["url", "every"],
    "[[tanks]]": ["name", "limits", "limits.ph", "sensors", "cameras", "feeding_times", "dark_hours"],
}


@given(st.sampled_from([(table, key) for table in KEYS for key in KEYS[table]]), st.sampled_from(VALUES))
def test_any_value_loads_or_is_explained(tmp_path_factory, place, value):
    table, key = place
    text = FARM + TANK + ("" if table in FARM + TANK else f"{table}\n")
    try:
        config = load(
            tmp_path_factory.mktemp("farm"), text.replace(f"{table}\n", f"{table}\n{key} = {value}\n")
        )
    except InputError as error:
        config = None
        message = str(error)
    assert config.tanks[0].id == "t1" if config else ".toml" in message or key == "rules"
