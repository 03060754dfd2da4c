"""The farm's config file."""

import re
from collections import Counter
from collections.abc import Iterable
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from fishguard.errors import InputError
from fishguard.fusion.profile import Profile, RuleBook
from fishguard.fusion.settings import DAY_S, TankRules, TimeOfDayS
from fishguard.language import Language, Voice
from fishguard.notify.farm import Farm as NotifiedFarm
from fishguard.notify.settings import Contact, Notify, Sms
from fishguard.settings import RelativePath, Seconds, Secret, Section, Zone, read_toml, suggest, validate
from fishguard.vision.settings import CameraSettings
from fishguard.water.formats import decode_json
from fishguard.water.messages import MAX_MESSAGE_BYTES
from fishguard.water.paths import JsonPath
from fishguard.water.sensors import PathText, Sensor, Topic
from fishguard.web.settings import Web

MAX_TANKS = 5000


def _check_id(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", text):
        raise ValueError(f'"{text}" cannot be part of a topic; use letters, digits, - and _, like "t1"')
    return text


def _check_url(url: Secret) -> Secret:
    if not re.match(r"https?://[^/\s]+", url.get_secret_value()):
        raise ValueError('write a web address that starts with "https://"')
    return url


Id = Annotated[
    str, BeforeValidator(lambda value: str(value) if type(value) is int else value), AfterValidator(_check_id)
]
Name = Annotated[str, Field(max_length=100)]
Port = Annotated[int, Field(ge=1, le=65535)]


class Farm(Section):
    name: Name = "Farm"
    timezone: Zone
    data_dir: RelativePath = Field(Path("data"), validate_default=True)
    rules: RelativePath | None = None
    altitude_m: float = Field(0, ge=-500, le=6000)
    language: Language = "en"
    fahrenheit: bool = False
    keep_history: Seconds = Field(3 * 366 * DAY_S, ge=7 * DAY_S)
    digest_at: TimeOfDayS = 7 * 3600

    @property
    def voice(self) -> Voice:
        return Voice(self.language, self.fahrenheit)


class Mqtt(Section):
    """The farm's own broker."""

    host: str = Field("127.0.0.1", pattern=r"^[\w.:%-]+$")
    username: str | None = None
    password: Secret | None = None
    tls: bool = False
    ca_file: RelativePath | None = None  # for a certificate that no public authority signed
    port: Port = Field(
        default_factory=lambda known: 8883 if known.get("tls") or known.get("ca_file") else 1883
    )
    commands: bool = False  # safe only where the broker's access list keeps probes off that topic

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        if self.password and not self.username:
            raise ValueError("a password needs a username; add one")
        if self.ca_file and not self.ca_file.is_file():
            raise ValueError(f"ca_file: no such file {self.ca_file}; check the path")
        return self


class Broker(Section):
    """The embedded broker."""

    host: str = "127.0.0.1"
    port: Port = 1883
    probes: dict[str, Secret] = Field(default_factory=dict)  # user -> password
    operators: dict[str, Secret] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_access(self) -> Self:
        if not ip_address(self.host).is_loopback and not (self.probes or self.operators):
            raise ValueError(
                f'other devices can reach {self.host}; add passwords, like probes = {{ probe1 = "..." }}'
            )
        if both := self.probes.keys() & self.operators.keys():
            raise ValueError(f'"{min(both)}" is both a probe and an operator; give them two names')
        if not all(password.get_secret_value() for password in (self.probes | self.operators).values()):
            raise ValueError("a password is empty; give every user one")
        return self


class Power(Section):
    """An input that says whether the mains are on."""

    topic: Topic
    path: PathText = JsonPath("$")
    mains: tuple[str, ...] = ("1", "on", "true", "online", "ol", "ol chrg", "mains")
    failed: tuple[str, ...] = ("0", "off", "false", "offline", "ob", "ob dischrg", "ob lb", "onbatt")

    def has_mains(self, payload: bytes) -> bool:
        found = self.path.find(decode_json(payload[:MAX_MESSAGE_BYTES]))
        word = str(found[0]).strip().casefold().removesuffix(".0") if len(found) == 1 else ""
        if word not in map(str.casefold, self.mains + self.failed):
            raise ValueError(f"{word[:40]!r} is in neither power.mains nor power.failed")
        return word not in map(str.casefold, self.failed)


class Heartbeat(Section):
    url: Annotated[Secret, AfterValidator(_check_url)]
    every: Seconds = Field(60, ge=1)


class Camera(CameraSettings):
    id: Id | None = None
    node: Id | None = None  # the `fishguard watch` node that has this camera


class Tank(TankRules):
    id: Id
    name: Name = Field(default_factory=lambda known: known.get("id", ""))
    sensors: tuple[Sensor, ...] = ()
    cameras: tuple[Camera, ...] = ()

    @property
    def cameras_by_id(self) -> dict[str, Camera]:
        return {camera.id or f"c{number}": camera for number, camera in enumerate(self.cameras, 1)}

    @model_validator(mode="after")
    def _check_cameras(self) -> Self:
        if len(self.cameras_by_id) < len(self.cameras):
            raise ValueError("two cameras have one id; give each its own")
        return self


class System(Section):
    """Tanks that share water, and the probes in that water."""

    id: Id
    name: Name = Field(default_factory=lambda known: known.get("id", ""))
    tanks: tuple[str, ...] = Field(min_length=1)
    sensors: tuple[Sensor, ...] = ()


def _refuse_repeats(key: str, names: Iterable[str], mend: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f'{key}: "{name}" appears {count} times; {mend}')


class Config(Section):
    farm: Farm
    mqtt: Mqtt | None = None
    broker: Broker = Field(default_factory=Broker)
    web: Web = Field(default_factory=Web)
    sms: Sms | None = None
    contacts: tuple[Contact, ...] = ()
    notify: Notify = Field(default_factory=Notify)
    power: Power | None = None
    heartbeat: Heartbeat | None = None
    systems: tuple[System, ...] = ()
    tanks: tuple[Tank, ...] = Field(min_length=1, max_length=MAX_TANKS)
    _path: Path = PrivateAttr()
    _profiles: dict[str, Profile] = PrivateAttr()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if self.mqtt and "broker" in self.model_fields_set:
            raise ValueError("[broker] starts a broker and [mqtt] names another; keep one of them")
        places = [place.id for group in (self.tanks, self.systems) for place in group]
        _refuse_repeats("id", places, "give each tank and system its own")
        _refuse_repeats("contacts.name", (contact.name for contact in self.contacts), "give each its own")
        _refuse_repeats("systems.tanks", (tank for it in self.systems for tank in it.tanks), "keep it in one")
        known = {tank.id for tank in self.tanks}
        groups: dict[str, Iterable[System | Contact]] = {"systems": self.systems, "contacts": self.contacts}
        for key, group in groups.items():
            for number, entry in enumerate(group, 1):
                for tank in set(entry.tanks) - known:
                    raise ValueError(
                        f'{key}[{number}].tanks: there is no tank "{tank}"; {suggest(tank, known)}'
                    )
        return self

    @property
    def path(self) -> Path:
        return self._path

    def profile(self, tank: Tank) -> Profile:
        return self._profiles[tank.id]

    def find_tank(self, wanted: str) -> Tank:
        by_name = {tank.name.casefold(): tank for tank in self.tanks}
        by_id = {tank.id: tank for tank in self.tanks}
        if tank := by_id.get(wanted) or by_name.get(wanted.casefold()):
            return tank
        raise InputError(f'{self.path}: there is no tank "{wanted}"; {suggest(wanted, by_id)}')

    def system_of(self, tank: Tank) -> System | None:
        return next((system for system in self.systems if tank.id in system.tanks), None)

    def sensors_of(self, tank: Tank) -> tuple[Sensor, ...]:
        system = self.system_of(tank)
        return tank.sensors + (system.sensors if system else ())

    @property
    def notified_farm(self) -> NotifiedFarm:
        names = {tank.id: tank.name for tank in self.tanks}
        systems = {tank: system.name for system in self.systems for tank in system.tanks}
        return NotifiedFarm(self.farm.name, self.farm.timezone, self.farm.voice, names, systems)

    def read_rules(self) -> None:
        """Work out each tank's profile from the rule files as they are now. A fault changes nothing."""
        book, profiles = RuleBook(self.farm.rules), {}
        book.check_tanks([tank.id for tank in self.tanks])
        for number, tank in enumerate(self.tanks, 1):
            place = f"{self.path}: tanks[{number}]"
            try:
                profile = book.profile(tank.species)
            except ValueError as error:
                raise InputError(f"{place}.species: {error}") from None
            try:
                profiles[tank.id] = (
                    profile.with_limits(tank.limits) if tank.limits.model_fields_set else profile
                )
            except ValueError as error:
                raise InputError(f"{place}.{error}") from None
        self._profiles = profiles


def load_config(path: Path, *, without_secrets: bool = False) -> Config:
    """A command that connects to nothing must work where the service's secrets cannot be had."""
    if not path.exists():
        raise InputError(f"{path}: no such file; write one with `fishguard init`, or name it with -c")
    config = validate(Config, read_toml(path), path, without_secrets=without_secrets)
    config._path = path
    config.read_rules()
    return config
