"""Which Label Studio a command talks to, and with which token."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from kobench.annotations.server import local_account
from kobench.core.errors import InputError

TOKEN_VARIABLE = "LABEL_STUDIO_API_KEY"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Connection:
    url: str
    token: str = field(repr=False)
    # Started by `kobench review serve`, whose port can change from one start to the next.
    own: bool = False


def connect(url: str | None, last_used: str = "") -> Connection:
    url = url or os.environ.get("LABEL_STUDIO_URL")
    if not url and last_used:
        # A folder may come from anyone, so an address in it must not decide where a token is sent.
        if _address(last_used)[0] != "localhost":
            raise InputError(f"This review was pushed to {last_used}. Name that server with --url.")
        url = last_used
    account = local_account()
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not url:
        if account is None:
            raise InputError(
                "No Label Studio is known. Start one with `kobench review serve`, "
                f"or pass --url and set {TOKEN_VARIABLE}."
            )
        return Connection(account.url, account.token, own=True)
    url = url.strip().rstrip("/")
    address = _address(url)
    if account is not None and address == _address(account.url):
        return Connection(url, token or account.token, own=True)
    if not token:
        raise InputError(f"Set {TOKEN_VARIABLE} to your token for {url}. It is under Account & Settings.")
    if not (token.isascii() and token.isprintable()):
        raise InputError(f"{TOKEN_VARIABLE} holds characters that no token has. Copy the token again.")
    return Connection(url, token)


def _address(url: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(url)
        extras = parts.username or parts.password or parts.query or parts.fragment
        if parts.scheme in ("http", "https") and parts.hostname and not extras:
            return "localhost" if parts.hostname in _LOOPBACK else parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError("--url must be the server's bare address, such as https://labels.example.org.")
