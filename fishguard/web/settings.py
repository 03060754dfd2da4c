"""The `[web]` table."""

from ipaddress import ip_address
from typing import Self

from pydantic import Field, field_validator, model_validator

from fishguard.settings import Secret, Section

SHORTEST_PASSWORD = 8


class Web(Section):
    host: str = "127.0.0.1"
    port: int = Field(8080, ge=1, le=65535)
    password: Secret | None = None

    @field_validator("host")
    @classmethod
    def _is_an_address(cls, host: str) -> str:
        try:
            return str(ip_address("127.0.0.1" if host == "localhost" else host))
        except ValueError:
            raise ValueError('write an address: "127.0.0.1" for this computer, "0.0.0.0" for all') from None

    @model_validator(mode="after")
    def _is_guarded(self) -> Self:
        if self.password is None and not ip_address(self.host).is_loopback:
            raise ValueError(f"other devices can reach {self.host}, so the page needs a password; add one")
        if self.password is not None and len(self.password.get_secret_value()) < SHORTEST_PASSWORD:
            raise ValueError(f"the password is too short; use at least {SHORTEST_PASSWORD} characters")
        return self

    @property
    def url(self) -> str:
        """Where a browser on this computer finds the page."""
        address = ip_address(self.host)
        host = "127.0.0.1" if address.is_unspecified and address.version == 4 else self.host
        return f"http://{host if address.version == 4 else f'[{host}]'}:{self.port}/"
