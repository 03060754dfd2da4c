"""Who may see the page and press its buttons."""

import hashlib
import hmac
import secrets
import threading
import time
from collections import deque
from datetime import timedelta
from urllib.parse import urlsplit

from flask import Flask, abort, make_response, render_template, request, session
from werkzeug import Response

from fishguard.config import Config
from fishguard.web.site import go_back

GUESSES_A_MINUTE = 10  # from one address
STAY_SIGNED_IN = timedelta(days=365)  # nobody should have to recall a password at an alarm
_OPEN_TO_ALL = ("static", "sign_in", "monitoring.healthz")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: Flask, config: Config) -> None:
        web = config.web
        self._password = web.password.get_secret_value().encode() if web.password else None
        self._own_names = ("localhost", "127.0.0.1", "::1", web.host)
        self._failures: deque[tuple[float, str | None]] = deque(maxlen=10_000)
        self._lock = threading.Lock()
        app.config.update(
            SECRET_KEY=self._cookie_key(config),
            SESSION_COOKIE_NAME=f"fishguard_{web.port}",
            SESSION_COOKIE_SAMESITE="Lax",
            SESSION_REFRESH_EACH_REQUEST=False,
            PERMANENT_SESSION_LIFETIME=STAY_SIGNED_IN,
        )
        app.before_request(self._admit)
        app.after_request(_restrict)
        app.add_url_rule("/sign-in", "sign_in", self._sign_in, methods=["POST"])

    def _cookie_key(self, config: Config) -> bytes:
        """It comes from the password: a restart signs nobody out, and a new password signs everyone out."""
        if self._password is None:
            return secrets.token_bytes()
        salt = f"fishguard {config.farm.name} {config.farm.data_dir}".encode()
        return hashlib.scrypt(self._password, salt=salt, n=2**13, r=8, p=4)

    def _admit(self) -> Response | None:
        if request.method == "POST" and not _is_from_our_page():
            abort(403)
        if self._password is None:
            # Another site can point its own name at this computer, and would then count as our page.
            return None if urlsplit(f"//{request.host}").hostname in self._own_names else abort(421)
        if request.endpoint in _OPEN_TO_ALL or session.get("signed_in"):
            return None
        if (login := request.authorization) and self._is_right(login.token or login.password or ""):
            return None
        return _ask(back=request.full_path.rstrip("?") if request.method == "GET" else "/", was_wrong=False)

    def _sign_in(self) -> Response:
        if not self._is_right(request.form.get("password", "")):
            return _ask(back=request.form.get("back", "/"), was_wrong=True)
        session.permanent = session["signed_in"] = True
        return go_back()

    def _is_right(self, guess: str) -> bool:
        now_s, address = time.monotonic(), request.remote_addr
        with self._lock:
            if sum(who == address and now_s - at_s < 60 for at_s, who in self._failures) >= GUESSES_A_MINUTE:
                abort(429)
            is_right = self._password is None or hmac.compare_digest(guess.encode(), self._password)
            if not is_right:
                self._failures.append((now_s, address))
        return is_right


def _is_from_our_page() -> bool:
    """Browsers set both headers themselves. Over plain HTTP beyond this computer they send only Origin."""
    if fetched_from := request.headers.get("Sec-Fetch-Site"):
        return fetched_from == "same-origin"
    return request.headers.get("Origin", "").partition("://")[2] == request.host != ""


def _ask(back: str, was_wrong: bool) -> Response:
    return make_response(render_template("sign_in.html", back=back, was_wrong=was_wrong), 401)


def _restrict(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
