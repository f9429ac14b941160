"""A private Label Studio, and which server a command talks to with which token.

The private one runs in an environment of its own, because it pins an old `openai`.
"""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from kobench.core import storage
from kobench.core.content import cache_home, content_path
from kobench.core.errors import InputError, KobenchError
from kobench.core.hashing import fingerprint
from kobench.core.items import Record

VERSION = "1.23.2"
_HOST = "127.0.0.1"
_EVERYWHERE = "0.0.0.0"
_START_SECONDS = 900
_ACCOUNT = "account.json"

Say = Callable[[str], None]


class Account(Record):
    """The local server's first user. Only its owner can read the folder that holds it."""

    format: str = "kobench-label-studio-account"
    version: int = 1
    email: str = "reviewer@kobench.localhost"
    password: str
    token: str
    # Where the server last listened.
    url: str = ""


@dataclass(frozen=True)
class RunningStudio:
    """A running Label Studio process, with its account and its log."""

    account: Account
    process: subprocess.Popen[bytes]
    log: Path


def data_folder() -> Path:
    """Return the server's folder. It holds annotations that are not pulled yet, so it is in no cache."""
    base = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return base / "kobench" / "label-studio"


def local_account() -> Account | None:
    """Read the account of the server that `review serve` runs, if it has ever been started."""
    path = data_folder() / _ACCOUNT
    return storage.read_manifest(path, Account) if path.is_file() else None


def install(say: Say) -> Path:
    """Install Label Studio into an environment of its own on first use, and return that Python."""
    folder = cache_home("label-studio", VERSION)
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    finished, log = folder / ".installed", folder.with_name("install.log")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name("install.lock")):
        if finished.exists() and python.exists():
            return python
        say(f"Installing Label Studio {VERSION} into {folder} (once; about 850 MB and a few minutes).")
        steps = (
            [sys.executable, "-m", "venv", "--clear", str(folder)],
            [str(python), "-m", "pip", "install", "--no-compile", f"label-studio=={VERSION}"],
        )
        with log.open("wb") as output:
            for step in steps:
                if subprocess.run(step, stdout=output, stderr=output, env=_clean_environment()).returncode:
                    raise KobenchError(
                        f"Label Studio could not be installed: {_last_line(log)} "
                        f"See {log}, then run the same command again."
                    )
        finished.touch()
    return python


@contextmanager
def serving(port: int | None, say: Say, host: str = _HOST) -> Iterator[RunningStudio]:
    """Run the server for the length of the block."""
    folder = data_folder()
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    with storage.locked(folder):
        port = _free_port(host, port)
        python = install(say)
        account = local_account() or Account(password=secrets.token_urlsafe(15), token=secrets.token_hex(20))
        account = account.replace(
            url=f"http://{socket.gethostname() if host == _EVERYWHERE else host}:{port}"
        )
        # Label Studio takes the password and the token only when it creates the user: save them first.
        storage.write_json(folder / _ACCOUNT, account.model_dump())
        (folder / _ACCOUNT).chmod(0o600)
        say("Starting Label Studio. The first start takes a minute or two.")
        command = [str(python), "-P", str(Path(__file__).with_name("launcher.py")), "start", "--no-browser"]
        command += ["--internal-host", host, "--port", str(port)]
        log = folder / "server.log"
        with (
            log.open("wb") as output,
            subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=folder,
                env=_settings(folder, account),
            ) as process,
        ):
            server = RunningStudio(account, process, log)
            try:
                _wait_until_ready(server)
                yield server
            finally:
                process.send_signal(signal.SIGTERM)


def wait_for_end(server: RunningStudio) -> None:
    """Block until the server stops, and raise if it failed."""
    if server.process.wait() > 0:
        raise _ended(server)


def _clean_environment() -> dict[str, str]:
    foreign = ("PYTHONPATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "LABEL_STUDIO_", "DJANGO_", "OPENAI_")
    return {name: value for name, value in os.environ.items() if not name.startswith(foreign)}


def _settings(folder: Path, account: Account) -> dict[str, str]:
    settings = {
        "BASE_DATA_DIR": str(folder),
        "USERNAME": account.email,
        "PASSWORD": account.password,
        "USER_TOKEN": account.token,
        "ENABLE_LEGACY_API_TOKEN": "true",
        "DISABLE_SIGNUP_WITHOUT_LINK": "true",
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
    }
    script = {"KOBENCH_REVIEW_SCRIPT": str(content_path("annotations", "reviewing.js"))}
    return _clean_environment() | script | {f"LABEL_STUDIO_{name}": value for name, value in settings.items()}


def _free_port(host: str, wanted: int | None) -> int:
    """Find a free port. Label Studio would quietly move to another, and be waited for at the wrong one."""
    for port in (8080, 0) if wanted is None else (wanted,):
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name != "nt")
            try:
                probe.bind((host, port))
            except OSError:
                continue
            return int(probe.getsockname()[1])
    raise InputError(
        f"Port {wanted or 8080} is not free at {host}. Choose another --port, or this machine's --host."
    )


def _wait_until_ready(server: RunningStudio) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + _START_SECONDS
    while server.process.poll() is None:
        try:
            with direct.open(f"{server.account.url}/health", timeout=30):
                return
        except OSError:
            if time.monotonic() > deadline:
                raise KobenchError(f"Label Studio did not answer in time. See {server.log}.") from None
            time.sleep(0.25)
    raise _ended(server)


def _ended(server: RunningStudio) -> KobenchError:
    return KobenchError(f"Label Studio stopped: {_last_line(server.log)} See {server.log}.")


def _last_line(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
    return lines[-1] if lines else "it printed nothing."


TOKEN_VARIABLE = "LABEL_STUDIO_API_KEY"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Connection:
    """The address of a Label Studio server, and the token for it."""

    url: str
    token: str = field(repr=False)
    # Started by `kobench review serve`, whose port can change from one start to the next.
    is_local: bool = False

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
        return Connection(account.url, account.token, is_local=True)
    url = url.strip().rstrip("/")
    address = _address(url)
    if account is not None and address == _address(account.url):
        return Connection(url, token or account.token, is_local=True)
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
