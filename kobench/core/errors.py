"""Errors that reach the user as one line, and how a model call can fail."""

import os
import sys

from kobench.core.escaping import printable
from kobench.core.secrets import redact, remember_secrets


class KobenchError(Exception):
    """The work failed. The message says why and what to do."""

    exit_code = 1


class InputError(KobenchError):
    """Bad input or usage. The message names the file, the row and the fix."""

    exit_code = 2


class MissingExtra(InputError):
    """A feature needs packages that are not installed. The message gives the command that installs them."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f'{feature} needs an extra: in the kobench checkout, run pip install ".[{extra}]"')


class Stopped(KobenchError):
    """No further call can succeed (bad key, no quota, dead server, call budget), so the command ends."""


class CallFailed(KobenchError):
    """One call failed and asking again would not help. Other items go on."""


class Refused(CallFailed):
    """The server will not take this request. Many in a row stop the work."""


class TryAgain(CallFailed):
    """One attempt failed in a way that may pass: a 5xx, a reset, a timeout or a garbled reply."""


class Unreachable(TryAgain):
    """Nothing answered at the server's address."""


class TimedOut(TryAgain):
    """No reply came within the time limit."""


class RateLimited(TryAgain):
    """The server is throttling. `retry_after` is the pause in seconds that it asked for, if any."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class BadReply(TryAgain):
    """The model answered, but not usably. Each such reply is paid for, so it is retried less often."""


def warn(text: str) -> None:
    """Print a line to stderr, with its secrets masked and its control characters escaped."""
    sys.stderr.write(f"{printable(redact(text))}\n")


def read_key(variable: str) -> str:
    """Read the key in a variable, or "". From then on `redact` hides it, whatever the variable is called."""
    key = os.environ.get(variable, "").strip()
    remember_secrets({"key": key})
    if not (key.isascii() and key.isprintable()):
        raise Stopped(f"{variable} holds characters that no key has. Set it again.")
    return key
