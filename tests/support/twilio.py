"""A stand-in for Twilio on loopback. It keeps the published contract, and fails when told to."""

import base64
import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import uuid4
from xml.etree import ElementTree

ACCOUNT_SID = "AC" + "0123456789abcdef" * 2
AUTH_TOKEN = "stand-in-secret-token"
NUMBER = "+15005550006"
BASE = f"/2010-04-01/Accounts/{ACCOUNT_SID}/"


@dataclass
class Item:
    """A text or a call. For a call, `body` is what is said."""

    sid: str
    to: str
    sender: str
    body: str
    status: str
    error_code: int | None = None
    direction: str = "outbound-api"
    form: dict = field(default_factory=dict)
    time: float = field(default_factory=time.time)

    def resource(self):
        date = formatdate(self.time, usegmt=True).replace("GMT", "+0000")
        return {
            **{key: getattr(self, key) for key in ("sid", "to", "body", "status", "error_code", "direction")},
            "from": self.sender,
            "error_message": self.error_code and "The carrier did not deliver it",
            "date_created": date,
            "date_sent": date,
        }


class Twilio:
    """`with Twilio() as twilio:` serves until the block ends."""

    def __init__(self):
        self.texts, self.calls, self.inbound = [], [], []
        self.outcomes = {}  # phone -> (final status, error code); by default, delivered
        self.call_outcome = "completed"
        self.balance = "12.50"
        self.down = False  # hangs up on everyone, like a dead line
        self.answering = threading.Event()  # clear it, and a text is taken but the 201 is held back
        self.answering.set()
        self.now = time.time
        self._refusals = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.twilio = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.settings = {
            "provider": "twilio",
            "account_sid": ACCOUNT_SID,
            "auth_token": AUTH_TOKEN,
            "from": NUMBER,
            "base_url": self.url,
        }
        self.toml = "[sms]\n" + "".join(f'{key} = "{value}"\n' for key, value in self.settings.items())

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def refuse(self, status, code=None, times=1):
        """Answer the next texts with an error."""
        self._refusals += [_error(status, code or 20000 + status, "Refused by the stand-in")] * times

    def reply(self, sender, body, age_s=0):
        sid, sent = f"SM{uuid4().hex}", self.now() - age_s
        self.inbound.append(Item(sid, NUMBER, sender, body, "received", direction="inbound", time=sent))

    def answer(self, method, resource, fields):
        match method, resource.removesuffix(".json").split("/"):
            case "POST", ["Messages" | "Calls" as kind]:
                if not re.fullmatch(r"\+[1-9]\d{6,14}", fields.get("To", "")):
                    return _error(400, 21211, "Invalid 'To' Phone Number")
                if fields.get("From") != NUMBER:
                    return _error(400, 21606, "The 'From' number is not one of this account's")
                return self._text(fields) if kind == "Messages" else self._call(fields)
            case "GET", ["Messages"]:
                return 200, self._page(fields)
            case "GET", ["Messages" | "Calls" as kind, sid]:
                for item in self.texts if kind == "Messages" else self.calls:
                    if item.sid == sid:
                        return 200, item.resource()
            case "GET", ["Balance"]:
                return 200, {"balance": self.balance, "currency": "USD"}
        return _error(404, 20404, "The requested resource was not found")

    def _text(self, form):
        if self._refusals:
            return self._refusals.pop(0)
        if not 0 < len(form.get("Body", "")) <= 1600:
            return _error(400, 21617, "The body is empty or too long")
        outcome = self.outcomes.get(form["To"], ("delivered", None))
        text = Item(
            f"SM{uuid4().hex}", form["To"], NUMBER, form["Body"], *outcome, form=form, time=self.now()
        )
        self.texts.append(text)
        self.answering.wait()
        return 201, text.resource() | {"status": "queued", "error_code": None, "error_message": None}

    def _call(self, form):
        said = ElementTree.fromstring(form["Twiml"]).find("Say").text
        call = Item(
            f"CA{uuid4().hex}", form["To"], NUMBER, said, self.call_outcome, form=form, time=self.now()
        )
        self.calls.append(call)
        return 201, call.resource() | {"status": "queued"}

    def _page(self, query):
        items = [
            item
            for item in self.texts + self.inbound
            if query.get("To", item.to) == item.to
            and datetime.fromtimestamp(item.time, UTC).date().isoformat() >= query.get("DateSent>", "")
        ]
        items = sorted(items, key=lambda item: item.time)[::-1]
        page, size = int(query.get("Page", 0)), int(query.get("PageSize", 50))
        following = f"{BASE}Messages.json?{urlencode(query | {'Page': page + 1})}"
        return {
            "messages": [item.resource() for item in items[page * size : (page + 1) * size]],
            "next_page_uri": following if len(items) > (page + 1) * size else None,
        }


def _error(status, code, message):
    more_info = f"https://www.twilio.com/docs/errors/{code}"
    return status, {"code": code, "message": message, "more_info": more_info, "status": status}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        twilio, url = self.server.twilio, urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if twilio.down:
            return
        credentials = base64.b64encode(f"{ACCOUNT_SID}:{AUTH_TOKEN}".encode()).decode()
        if self.headers.get("Authorization") != f"Basic {credentials}" or not url.path.startswith(BASE):
            status, body = _error(401, 20003, "Authenticate")
        elif form and self.headers.get_content_type() != "application/x-www-form-urlencoded":
            status, body = _error(400, 21604, "A 'To' phone number is required")
        else:
            fields = dict(parse_qsl(form or url.query))
            status, body = twilio.answer(self.command, url.path.removeprefix(BASE), fields)
        with suppress(ConnectionError):  # the caller was killed
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = _serve

    def date_time_string(self, timestamp=None):
        return super().date_time_string(self.server.twilio.now())

    def log_message(self, *_):
        pass
