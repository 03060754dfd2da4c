"""Fetches replies, and does what listed contacts ask."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from math import inf

from fishguard.alarms.command import Command
from fishguard.errors import InputError
from fishguard.language import Voice
from fishguard.notify.channel import Channel, ChannelError, Reply
from fishguard.notify.desk import Desk
from fishguard.notify.reasons import Send
from fishguard.notify.replies import Request, find_sender, parse_request
from fishguard.notify.settings import Contact

log = logging.getLogger(__name__)

POLL_ALARM_S = 5
POLL_IDLE_S = 20
MAX_AGE_S = 900  # an older request was meant for another moment
HELP_EVERY_S = 600  # or a phone that answers by itself would chat with us for ever
_MAX_SEEN = 1000
_DATE_SLACK_S = 5


class Inbox:
    def __init__(
        self,
        desk: Desk,
        channels: Sequence[Channel],
        obey: Callable[[Command], object],
        status: Callable[[Voice], str],
    ) -> None:
        self.seen: deque[str] = deque(maxlen=_MAX_SEEN)
        self.answered: list[str] = []  # only these are saved, so a crash loses no request
        self._desk = desk
        self._channels = [channel for channel in channels if channel.reads_replies]
        self._obey = obey
        self._status = status
        self._polled_s: dict[str, float] = {}
        self._helped_s: dict[str, float] = {}
        self._waiting: deque[tuple[Contact, Callable[[], str]]] = deque()

    def step(self) -> None:
        desk, now_s = self._desk, self._desk.now().steady_s
        awaits_answer = any(case.needs_someone for case in desk.cases.values())
        interval_s = POLL_ALARM_S if awaits_answer else POLL_IDLE_S
        for channel in self._channels:
            lane = f"{channel.name} replies"
            is_due = lane not in self._polled_s or now_s - self._polled_s[lane] >= interval_s
            if is_due and lane not in desk.lanes.busy_since_s:
                self._polled_s[lane] = now_s
                desk.lanes.run(lane, now_s, channel.replies, partial(self._fetched, channel))
        if "requests" in desk.lanes.busy_since_s:
            return
        if self._waiting:
            contact, serve = self._waiting.popleft()
            desk.lanes.run("requests", now_s, serve, partial(self._served, contact))
        else:
            self.answered = list(self.seen)

    def _fetched(self, channel: Channel, result: list[Reply] | ChannelError) -> None:
        health = self._desk.outbox.health[channel.name]
        if isinstance(result, ChannelError):
            health.failed("read", result, self._desk.now().steady_s)
            return
        if health.worked("read"):
            self._desk.outbox.hurry()
        for reply in result:
            if reply.age_s <= MAX_AGE_S and reply.id not in self.seen:
                self.seen.append(reply.id)
                if contact := find_sender(reply.sender, self._desk.contacts.values()):
                    self._read(channel, contact, parse_request(reply.text), reply.age_s)
                else:
                    log.info("Ignored a text from %r, which is no contact's number", reply.sender[:20])

    def _read(self, channel: Channel, contact: Contact, request: Request, age_s: float) -> None:
        desk, voice, now_s = self._desk, contact.voice(self._desk.farm.voice), self._desk.now().steady_s
        match request.verb:
            case "ack":
                self._acknowledge(contact, request.target, now_s - age_s + _DATE_SLACK_S, voice)
            case "status":
                self._waiting.append((contact, partial(self._status, voice)))
            case "pause" | "resume" as action:
                command = Command(action, request.target, contact.name, request.duration_s)
                self._waiting.append((contact, partial(self._carry_out, [command], _done(command, voice))))
            case "opt_out" if channel.has_opt_out:
                log.warning("%s has opted out of texts, and must text START to get alarms", contact.name)
                desk.announce(partial(_opted_out, contact), but=contact)
            case _ if now_s - self._helped_s.get(contact.name, -inf) >= HELP_EVERY_S:
                self._helped_s[contact.name] = now_s
                usage = voice.say("Not understood. Text ACK and the code, STATUS, or PAUSE tank 30m.")
                desk.tell(contact, Send.ANSWER, usage)

    def _acknowledge(self, contact: Contact, code: str, sent_s: float, voice: Voice) -> None:
        """A code stands for every alarm in the text that gave it. With one text open, none is needed."""
        desk = self._desk
        codes = {
            alarm: told.code
            for alarm, case in desk.cases.items()
            if case.needs_someone and (told := case.told.get(contact.name))
        }
        if not code and len(set(codes.values())) != 1:
            desk.tell(contact, Send.ANSWER, voice.say("Which alarm? Text ACK and its code, or STATUS."))
            return
        code = code or next(iter(codes.values()))
        named = [alarm for alarm in codes if code in (alarm, codes[alarm])] or [code]
        # What was said before things got worse is no answer to that.
        alarms = [alarm for alarm in named if alarm not in desk.cases or desk.cases[alarm].round_s <= sent_s]
        if alarms:
            commands = [Command("ack", alarm, contact.name) for alarm in alarms]
            done = voice.say("You have taken {id}. If it stays critical, the texts start again.", id=code)
            self._waiting.append((contact, partial(self._carry_out, commands, done)))

    def _carry_out(self, commands: list[Command], done: str) -> str:
        refusals = []
        for command in commands:
            try:
                self._obey(command)
            except InputError as error:
                refusals.append(str(error)[:1].upper() + str(error)[1:])
        return refusals[0] if len(refusals) == len(commands) else done

    def _served(self, contact: Contact, answer: str | ChannelError) -> None:
        if isinstance(answer, ChannelError):
            answer = contact.voice(self._desk.farm.voice).say("That did not work. Please text it again.")
        self._desk.tell(contact, Send.ANSWER, answer)


def _done(command: Command, voice: Voice) -> str:
    if command.action == "resume":
        return voice.say("{tank} is watched again.", tank=command.target)
    minutes = round(command.duration_s / 60)
    return voice.say("{tank} is paused: no alarms for {minutes} min.", tank=command.target, minutes=minutes)


def _opted_out(contact: Contact, voice: Voice) -> str:
    return voice.say("{name} has blocked fishguard's texts. They must text START to it.", name=contact.name)
