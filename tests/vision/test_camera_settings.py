from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishguard.errors import InputError
from fishguard.settings import validate
from fishguard.vision.settings import CameraSettings

PASSWORD = "p@ss:w/#%1"


def camera(folder, **table):
    return validate(CameraSettings, table, folder / "fishguard.toml")


@pytest.mark.parametrize(
    "table",
    [
        {"url": f"rtsp://admin:{PASSWORD}@cam.lan:554/live?a=1"},
        {"url": f" RTSP://admin:{quote(PASSWORD, safe='')}@cam.lan:554/live?a=1 "},
        {"url": "rtsp://cam.lan:554/live?a=1", "username": "admin", "password": PASSWORD},
        {"url": "rtsp://admin@cam.lan:554/live?a=1", "password": PASSWORD},
    ],
)
def test_a_password_is_encoded_once_and_never_shown(tmp_path, table):
    settings = camera(tmp_path, **table)
    assert settings.secret_address() == "rtsp://admin:p%40ss%3Aw%2F%23%251@cam.lan:554/live?a=1"
    assert settings.shown_url == "rtsp://cam.lan:554"
    assert "ss:w" not in f"{settings!r} {settings.model_dump_json()}"


@given(st.text(st.characters(codec="utf-8", exclude_characters="%"), min_size=1))
def test_any_password_typed_raw_reaches_the_right_host(password):
    settings = CameraSettings(url=f"rtsp://admin:{password}@cam.lan/live")
    address = urlsplit(settings.secret_address())
    assert (unquote(address.password), address.hostname, address.path) == (password, "cam.lan", "/live")
    assert settings.shown_url == "rtsp://cam.lan"


def test_a_password_in_the_path_stays_there_unseen(tmp_path):
    url = "rtsp://127.0.0.1:554/user=admin&password=se@cret&channel=1"
    settings = camera(tmp_path, url=url)
    assert (settings.secret_address(), settings.shown_url) == (url, "rtsp://127.0.0.1:554")


@pytest.mark.parametrize(
    "url",
    ["rtps://admin:secret@cam/1", "admin:secret@cam/1", "rtsp:/admin:secret@cam", "rtsp://admin:secret"],
)
def test_a_mistyped_address_is_refused_without_quoting_it(tmp_path, url):
    with pytest.raises(InputError, match=r"url: .*like \"rtsp://") as refusal:
        camera(tmp_path, url=url)
    assert "secret" not in str(refusal.value)


def test_files_are_found_beside_the_config_and_a_number_is_a_device(tmp_path):
    (tmp_path / "tank.mp4").touch()
    settings = camera(tmp_path, url="tank.mp4", model="mine.onnx")
    assert (settings.secret_address(), settings.model) == (f"{tmp_path}/tank.mp4", f"{tmp_path}/mine.onnx")
    assert camera(tmp_path, url=2).secret_address() == "/dev/video2"


@pytest.mark.parametrize(
    ("table", "mend"),
    [
        ({"url": "gone.mp4"}, "no such file .*gone.mp4"),
        ({"masks": [[0, 0, 640, 40]]}, "not pixels"),
        ({"masks": [0, 0, 1, 0.1]}, "left, top, right, bottom"),
        ({"zones": {"bottom": [0, 1, 1, 1]}}, "empty"),
        ({"zones": {"botom": [0, 0.8, 1, 1]}}, 'did you mean "bottom"'),
        ({"password": "x"}, "add username"),
        ({"fps": 0}, "fps"),
    ],
)
def test_a_wrong_table_says_what_to_mend(tmp_path, table, mend):
    with pytest.raises(InputError, match=mend):
        camera(tmp_path, **{"url": "rtsp://cam.lan/1"} | table)
