"""Turns what a server does wrong into what the scheduler should do about it."""

import json
import math
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any

from kobench.backends.openai_api.endpoint import Endpoint
from kobench.core.errors import CallFailed, KobenchError, RateLimited, Stopped, TryAgain, Unreachable, redact

_LONGEST_DETAIL = 200


@contextmanager
def translating_failures(endpoint: Endpoint, url: str) -> Iterator[None]:
    """For calls through the OpenAI client."""
    import httpx2
    import openai

    server = redact(url)
    try:
        yield
    except openai.APIStatusError as error:
        raise from_status(endpoint, server, error.status_code, error.body, error.response.headers) from None
    except openai.APIConnectionError as error:
        if _caused_by(error, ssl.SSLCertVerificationError):
            raise untrusted(server) from None
        if _caused_by(error, httpx2.ConnectError, httpx2.ConnectTimeout):
            raise unreachable(server) from None
        raise broken(server) from None
    except httpx2.HTTPError:
        raise broken(server) from None
    except openai.APIError as error:
        raise reported(server, error.message) from None
    except (json.JSONDecodeError, UnicodeDecodeError):
        raise TryAgain(f"{server} sent a reply that is not JSON.") from None


def unreachable(server: str) -> KobenchError:
    return Unreachable(f"Nothing answers at {server}.")


def untrusted(server: str) -> KobenchError:
    return Stopped(f"The certificate of {server} is not trusted. Name its authority's file in SSL_CERT_FILE.")


def broken(server: str) -> KobenchError:
    return TryAgain(f"The connection to {server} broke.")


def reported(server: str, error: Any) -> KobenchError:
    return TryAgain(f"{server} reported an error: {_detail(error)}")


def _caused_by(error: BaseException | None, *kinds: type[BaseException]) -> bool:
    while error is not None:
        if isinstance(error, kinds):
            return True
        error = error.__cause__ or error.__context__
    return False


def from_status(
    endpoint: Endpoint, server: str, status: int, body: Any, headers: Mapping[str, str]
) -> KobenchError:
    said = f"{server} answered HTTP {status}: {_detail(body)}"
    if status in (401, 403):
        # The server's own words are left out: they often quote part of the key.
        return Stopped(f"{server} refused the API key (HTTP {status}). Check {endpoint.key_variable}.")
    if status == 402 or "insufficient_quota" in str(body):
        return Stopped(f"The quota at {server} is used up. Add credit, then run the same command again.")
    if status == 404:
        return Stopped(
            f"{said} Check the model's name, {endpoint.model!r}, and that the address ends in /v1."
        )
    if status == 429:
        return RateLimited(said, _retry_after(headers))
    return TryAgain(said) if status in (408, 409) or status >= 500 else CallFailed(said)


def _detail(body: Any) -> str:
    if isinstance(body, list) and body:
        return _detail(body[0])
    if isinstance(body, dict) and (inner := body.get("message") or body.get("error") or body.get("detail")):
        return _detail(inner)
    return " ".join(redact(str(body or "no detail")).split())[:_LONGEST_DETAIL].rstrip(".") + "."


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(ValueError):
            if math.isfinite(amount := float(headers.get(name, ""))):
                return max(0.0, amount * unit)
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None
