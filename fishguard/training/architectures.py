"""The architectures by name, and the options that switch their modules."""

import inspect
from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import NamedTuple

from fishguard.errors import InputError
from fishguard.settings import suggest
from fishguard.training.network import Network

Option = bool | int | float | str

# Each is called with the number of classes; its keyword-only arguments are its options.
ARCHITECTURES = {
    "edge": "fishguard.training.edge:Edge",
    "teacher": "fishguard.training.teacher:Teacher",
    "gab-yolo": "fishguard.training.networks.yolov8:gab_yolo",
    "ddeyolov9": "fishguard.training.networks.yolov9:ddeyolov9",
    "yolov8n": "fishguard.training.networks.yolov8:yolov8n",
    "yolov9e": "fishguard.training.networks.yolov9:yolov9e",
}


class Blueprint(NamedTuple):
    """All that it takes to build a network again around its saved weights."""

    architecture: str
    classes: tuple[str, ...]
    options: Mapping[str, Option] = {}

    def build(self) -> Network:
        known = default_options(self.architecture)
        for name in self.options.keys() - known:
            mend = suggest(name, known) if known else "it takes none"
            raise InputError(f'{self.architecture} has no option "{name}"; {mend}')
        return _builder(self.architecture)(len(self.classes), **self.options)


def default_options(architecture: str) -> dict[str, Option]:
    parameters = inspect.signature(_builder(architecture)).parameters.values()
    return {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}


def _builder(architecture: str) -> Callable[..., Network]:
    if architecture not in ARCHITECTURES:
        raise InputError(f'unknown architecture "{architecture}"; {suggest(architecture, ARCHITECTURES)}')
    builder: Callable[..., Network] = resolve_name(ARCHITECTURES[architecture])
    return builder
