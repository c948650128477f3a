"""The `[web]` table of the configuration."""

from __future__ import annotations

from ipaddress import IPv4Address

from pydantic import ConfigDict, Field, IPvAnyAddress, SecretStr, field_validator

from edge_tld.settings import Table

MIN_TOKEN_LENGTH, MAX_TOKEN_LENGTH = 16, 128
_PUBLISHED_TOKEN = "put-your-own-token-here"  # the first release's manual showed it
_ADVICE = "delete the line, and a token is made for you; `edge-tld status` shows the link to open"


class WebSettings(Table):
    model_config = ConfigDict(hide_input_in_errors=True)

    enabled: bool = False
    host: IPvAnyAddress = IPv4Address("127.0.0.1")
    port: int = Field(8080, ge=1, le=65535)
    token: SecretStr | None = None  # None for the one that is made on first use
    names: tuple[str, ...] = ()  # DNS names of this board, besides its host name
    max_side: int = Field(640, ge=160, le=1920)

    @field_validator("host", mode="before")
    @classmethod
    def _accept_localhost(cls, host: object) -> object:
        return "127.0.0.1" if str(host).lower() == "localhost" else host

    @field_validator("token")
    @classmethod
    def _refuse_weak_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        if not MIN_TOKEN_LENGTH <= len(token) <= MAX_TOKEN_LENGTH:
            raise ValueError(f"must be {MIN_TOKEN_LENGTH} to {MAX_TOKEN_LENGTH} characters: {_ADVICE}")
        if token.get_secret_value().strip().lower() == _PUBLISHED_TOKEN:
            raise ValueError(f"is an example from the manual, which anyone can read: {_ADVICE}")
        return token

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if self.host.version == 6 else self.host
        return f"http://{host}:{self.port}/"
