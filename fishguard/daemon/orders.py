"""Commands that people send over MQTT."""

import json
from collections.abc import Callable
from typing import Annotated

from pydantic import Field, ValidationError

from fishguard import topics
from fishguard.alarms.command import Action, Command
from fishguard.daemon.intake import Arrival
from fishguard.daemon.link import Link, Message
from fishguard.errors import InputError
from fishguard.settings import Seconds, Section, explain

MAX_BYTES = 4096
Words = Annotated[str, Field(pattern=r"^[^\p{C}]{1,100}$")]


class Order(Section):
    action: Action
    target: Words
    by: Words = "MQTT"
    duration_s: Seconds = Field(0, alias="for")


def take_order(link: Link, obey: Callable[[Command], str], is_allowed: bool, arrival: Arrival) -> None:
    try:
        if not is_allowed:
            raise InputError(
                "commands are off; keep probes off this topic, then set commands = true in [mqtt]"
            )
        if arrival.retained or not link.is_online:
            raise InputError("a command that was retained or queued is not obeyed; send it again")
        try:
            order = Order.model_validate_json(arrival.payload[:MAX_BYTES])
        except ValidationError as error:
            raise InputError(explain(error)) from None
        answer = obey(Command(order.action, order.target, order.by, order.duration_s))
    except InputError as error:
        link.publish(Message(topics.ANSWER, json.dumps({"ok": False, "answer": str(error)})))
        raise ValueError(str(error)) from None
    link.publish(Message(topics.ANSWER, json.dumps({"ok": True, "answer": answer})))
