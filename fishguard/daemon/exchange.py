"""The daemon's side of the broker: what it listens to, and what it says there."""

import zlib
from functools import partial

from fishguard import topics
from fishguard.alarms.event import AlarmEvent
from fishguard.config import Config, Mqtt
from fishguard.daemon.home_assistant import BIRTH_TOPIC, discovery_messages
from fishguard.daemon.inputs import Inputs
from fishguard.daemon.intake import Arrival, Intake
from fishguard.daemon.link import Link, Message
from fishguard.daemon.nodes import Nodes
from fishguard.daemon.orders import take_order
from fishguard.daemon.station import Station
from fishguard.store.history import History
from fishguard.store.recorder import Recorder


class Exchange:
    def __init__(self, config: Config, mqtt: Mqtt, station: Station, recorder: Recorder) -> None:
        self._config, self._recorder = config, recorder
        self.intake, self.nodes = Intake(), Nodes(station)
        self.is_greeting_due = False
        # The same farm gets the same session back, with what the broker kept for it meanwhile.
        farm_key = zlib.crc32(f"{config.farm.name}{config.farm.data_dir.resolve()}".encode())
        self.link = Link(
            mqtt,
            f"fishguard-{farm_key:08x}",
            Message(topics.STATUS, "offline", retain=True),
            self.intake.take,
            self._go_online,
            keep_session=config.mqtt is not None,
        )
        Inputs(config, station, self.intake).route()
        self.nodes.route(self.intake)
        self.intake.route(topics.COMMAND, partial(take_order, self.link, station.obey, mqtt.commands))
        self.intake.route(BIRTH_TOPIC, self._take_birth)
        self._muted = self.intake.muted
        self.link.listen(*self.intake.filters(self._muted))

    def publish(self, events: list[AlarmEvent]) -> None:
        for event in events:
            mark = partial(self._recorder.write, partial(History.mark_published, event=event), at_once=True)
            self.link.deliver(Message(event.topic, event.to_json()), mark)

    def tend(self) -> None:
        self.link.tend()
        if self._muted != (muted := self.intake.muted):
            self._muted = muted
            self.link.listen(*self.intake.filters(muted))

    def greet(self) -> None:
        self.is_greeting_due = False
        for topic, payload in discovery_messages(self._config).items():
            self.link.publish(Message(topic, payload, retain=True))

    def _go_online(self) -> None:
        self.link.publish(Message(topics.STATUS, "online", retain=True))
        self.is_greeting_due = True

    def _take_birth(self, arrival: Arrival) -> None:
        self.is_greeting_due |= arrival.payload == b"online" and not arrival.retained
