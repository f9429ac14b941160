"""Joining a Ray cluster, or starting one on this machine."""

import logging
import os
import secrets
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from kobench.core.errors import InputError, MissingExtra, Stopped

LOCAL = "local"
_CONNECT_SECONDS = 5


def check_address(address: str) -> None:
    if not find_spec("ray"):
        raise MissingExtra("--ray", "ray")
    if address not in (LOCAL, "auto"):
        _host_and_port(address)


def connect(address: str) -> Any:
    """The `ray` module, connected. Workers' logs stay off stdout, which `--json` owns."""
    quiet = {"log_to_driver": False, "logging_level": logging.ERROR}
    if address == LOCAL:
        with _private_cluster() as home:
            import ray

            ray.init(LOCAL, include_dashboard=False, runtime_env={"env_vars": {"HOME": home}}, **quiet)
        return ray
    import ray

    try:
        # Ray would keep trying a wrong address for many minutes.
        if address != "auto":
            socket.create_connection(_host_and_port(address), _CONNECT_SECONDS).close()
        ray.init(address, **quiet)
    except (OSError, RuntimeError, ray.exceptions.RayError) as error:
        raise Stopped(f"No Ray cluster can be used at {address}: {str(error).splitlines()[0]}") from None
    return ray


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(f"--ray {address!r} is not an address. Write HOST:PORT or auto, or leave it out.")


@contextmanager
def _private_cluster() -> Iterator[str]:
    """Loopback only, behind a token, with no telemetry. Yields the real home folder, for the workers.

    Even with usage statistics off, Ray's head asks cloud metadata services where it runs, unless it finds a
    cluster configuration in the home folder. So it starts with a home of its own that has an empty one.
    """
    home = str(Path.home())
    os.environ.setdefault("RAY_AUTH_MODE", "token")
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    stand_in = Path(tempfile.mkdtemp(prefix="kobench-ray-"))
    (stand_in / "ray_bootstrap_config.yaml").write_text("{}\n")
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", HOME=str(stand_in))
    try:
        yield home
    finally:
        os.environ["HOME"] = home
