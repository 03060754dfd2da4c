"""What config and rule files are made of, and how their faults are explained."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainValidator,
    SecretStr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from fishguard.errors import InputError

MAX_FILE_BYTES = 4_000_000
UNREAD_SECRET = "https://unread.invalid/"  # passes for a password, and for an address
_MENDS = {
    "missing": "missing; add this key",
    "tuple_type": "must be a list; write [a, b], or head each of its tables with [[double brackets]]",
}
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_PART = r"(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)\s*"


def suggest(word: str, choices: Iterable[object]) -> str:
    """The mend for an unknown name: the nearest known one, or else all of them."""
    names = sorted(map(str, choices))
    near = difflib.get_close_matches(word.lower(), names, n=1)
    return f'did you mean "{near[0]}"?' if near else f"use one of: {', '.join(names)}"


def parse_duration_s(text: object) -> float:
    words = str(text).strip().lower()
    if not re.fullmatch(f"(?:{_DURATION_PART})+", words):
        raise ValueError(f'{text!r} is not a duration; write it like "30s", "15m", "2h" or "7d"')
    return sum(float(count) * _UNIT_SECONDS[unit[0]] for count, unit in re.findall(_DURATION_PART, words))


def parse_zone(name: object) -> ZoneInfo:
    try:
        return ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        near = difflib.get_close_matches(str(name).title(), available_timezones(), n=1)
        example = near[0] if near else "Asia/Shanghai"
        raise ValueError(f'"{name}" is not a time zone; use a name like "{example}"') from None


def beside_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    if re.search(r"[\x00-\x1f]", str(path)):
        raise ValueError("the path holds a control character; write it with / and not with a backslash")
    return folder / os.path.expanduser(path)  # noqa: PTH111  Path's own raises on an unknown user


def _fetch_secret(value: object, info: ValidationInfo) -> object:
    is_unwanted = (info.context or {}).get("without_secrets")
    match value:
        case {"env": str(), **rest} | {"file": str(), **rest} if is_unwanted and not rest:
            return UNREAD_SECRET
        case {"env": str(name), **rest} if not rest:
            if name not in os.environ:
                raise ValueError(f"the environment variable {name} is not set")
            return os.environ[name]
        case {"file": str(name), **rest} if not rest:
            try:
                return beside_file(Path(name), info).read_text("utf-8-sig").strip()
            except OSError as error:
                raise ValueError(f"cannot read {name}: {error.strerror}") from None
        case dict():
            raise ValueError('write the secret in quotes, or as { env = "NAME" } or { file = "path" }')
    return value


Seconds = Annotated[float, BeforeValidator(parse_duration_s)]
Zone = Annotated[ZoneInfo, PlainValidator(parse_zone)]
RelativePath = Annotated[Path, AfterValidator(beside_file)]
Secret = Annotated[SecretStr, BeforeValidator(_fetch_secret)]


class Section(BaseModel):
    """A TOML table in which an unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            known = {field.alias or name for name, field in cls.model_fields.items()}
            for key in table:
                if key not in known:
                    raise ValueError(f'unknown key "{key}"; {suggest(str(key), known)}')
        return table


SectionT = TypeVar("SectionT", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than {MAX_FILE_BYTES // 1_000_000} MB; is it the right file?")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it again as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}; check the quotes and brackets there") from None


def validate(
    model: type[SectionT], table: dict[str, Any], path: Path, key: str = "", **context: object
) -> SectionT:
    """Check a table that stands under `key` in the file at `path`."""
    try:
        return model.model_validate(table, context={"folder": path.absolute().parent, **context})
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error, key)}") from None


def explain(error: ValidationError, key: str = "") -> str:
    fault = error.errors()[0]  # the others often follow from it
    place = key + "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    reason = _MENDS.get(fault["type"], fault["msg"])
    return ": ".join(filter(None, [place.lstrip("."), reason.removeprefix("Value error, ")]))
