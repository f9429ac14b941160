"""Which Label Studio a command talks to, and with which token."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from kobench.annotations.server import data_folder, local_account
from kobench.core import storage
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint

TOKEN_VARIABLE = "LABEL_STUDIO_API_KEY"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Connection:
    url: str
    token: str = field(repr=False)
    # Started by `kobench review serve`, whose port can change from one start to the next.
    own: bool = False

    def remember(self) -> None:
        """Note that this user has sent this token to this server, so that a review may name it later."""
        # With a read-only home folder the command still works, and needs --url again.
        with suppress(OSError):
            storage.write_bytes(_record_of(self.url, self.token), b"", sync=False)


def _record_of(url: str, token: str) -> Path:
    return data_folder() / "servers" / fingerprint(url, token)


def connect(url: str | None, last_used: str = "") -> Connection:
    """Choose the server: the one named, else the one that the review was last pushed to, else our own."""
    url = url or os.environ.get("LABEL_STUDIO_URL")
    account = local_account()
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not url and last_used:
        # A folder may come from anyone, so an address in it must not decide where a token is sent.
        if not _record_of(last_used, token).exists():
            raise InputError(f"This review was pushed to {last_used}. Name that server with --url.")
        url = last_used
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
