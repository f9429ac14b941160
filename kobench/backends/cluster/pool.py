"""A Ray cluster, joined or started here, and its workers. One that dies is replaced, and its calls remade."""

import asyncio
import logging
import os
import secrets
import signal
import socket
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from kobench import __version__
from kobench.core.errors import InputError, KobenchError, MissingExtra, Stopped, TryAgain

LOCAL = "local"
_CONNECT_SECONDS = 5
_CPUS_A_WORKER = 4
_START_SECONDS = 300
# Workers that never came up before the pool gives in, as a multiple of its size.
_FAILED_STARTS = 3


class Pool:
    """Connects on the first call, so that a run that is all cached needs no cluster."""

    def __init__(self, address: str) -> None:
        if not find_spec("ray"):
            raise MissingExtra("--ray", "ray")
        if address not in (LOCAL, "auto"):
            _host_and_port(address)
        self._address = address
        self._ray: Any = None
        self._connecting = asyncio.Lock()
        self._changed = asyncio.Condition()
        # The calls in flight on each live worker, and the resources that it holds.
        self._load: Counter[Any] = Counter()
        self._shapes: dict[Any, dict[str, int]] = {}
        self._starting: set[asyncio.Task[None]] = set()
        self._starts_left = 0
        self._broken: Stopped | None = None

    async def call(self, method: str, *arguments: Any) -> Any:
        worker = await self._free_worker()
        try:
            outcome = await getattr(worker, method).remote(*arguments)
        except self._ray.exceptions.RayTaskError as error:
            raise Stopped(f"A Ray worker failed: {_last_line(error)}") from None
        except self._ray.exceptions.RayError:
            self._replace(worker)
            raise TryAgain("A Ray worker was lost.") from None
        finally:
            async with self._changed:
                self._load[worker] -= 1
                self._changed.notify()
        if isinstance(outcome, KobenchError):
            raise outcome
        return outcome

    async def _free_worker(self) -> Any:
        async with self._connecting:
            if self._ray is None:
                self._start_all()

        def free() -> list[Any]:
            # One call more than it has threads, so that a worker never waits for the network.
            return [each for each, shape in self._shapes.items() if self._load[each] <= shape["num_cpus"]]

        async with self._changed:
            await self._changed.wait_for(lambda: self._broken or free())
            if self._broken:
                raise self._broken
            worker = min(free(), key=self._load.__getitem__)
            self._load[worker] += 1
            return worker

    def _start_all(self) -> None:
        # On the main thread: Ray ties the processes that it starts to the thread that started them.
        self._ray = _connect(self._address)
        shapes = worker_shapes([node["Resources"] for node in self._ray.nodes() if node["Alive"]])
        if not shapes:
            raise Stopped(
                "The Ray cluster has no CPUs. Start a worker node, then run the same command again."
            )
        self._starts_left = _FAILED_STARTS * len(shapes)
        for shape in shapes:
            self._launch(shape)

    def _launch(self, shape: dict[str, int]) -> None:
        task = asyncio.create_task(self._start(shape))
        self._starting.add(task)

    async def _start(self, shape: dict[str, int]) -> None:
        from kobench.backends.cluster.worker import Worker

        worker = (
            self._ray.remote(Worker).options(scheduling_strategy="SPREAD", **shape).remote(shape["num_cpus"])
        )
        problem = None
        try:
            async with asyncio.timeout(_START_SECONDS):
                if (version := await worker.version.remote()) != __version__:
                    self._broken = Stopped(f"A Ray worker has kobench {version}, not {__version__}.")
            self._shapes[worker] = shape
        except (TimeoutError, self._ray.exceptions.RayError) as error:
            self._ray.kill(worker)
            problem = _last_line(error) or "The cluster has no free resources."
            self._starts_left -= 1
            if self._starts_left > 0 and not isinstance(error, TimeoutError):
                self._launch(shape)
        self._starting.discard(asyncio.current_task())
        if problem and not self._shapes and not self._starting:
            self._broken = Stopped(f"No Ray worker starts. Is kobench installed on every node? {problem}")
        async with self._changed:
            self._changed.notify_all()

    def _replace(self, worker: Any) -> None:
        if shape := self._shapes.pop(worker, None):
            self._ray.kill(worker)
            self._launch(shape)


def worker_shapes(nodes: list[dict[str, float]]) -> list[dict[str, int]]:
    """A worker for each GPU where the cluster has any, else one for every few CPUs."""
    has_gpus = any(node.get("GPU", 0) >= 1 for node in nodes)
    shapes = []
    for node in nodes:
        cpus = int(node.get("CPU", 0))
        count = min(cpus, int(node.get("GPU", 0)) if has_gpus else max(1, cpus // _CPUS_A_WORKER))
        shapes += [{"num_cpus": cpus // count, "num_gpus": int(has_gpus)} for _ in range(count)]
    return shapes


def _last_line(error: BaseException) -> str:
    return next(reversed(str(error).strip().splitlines()), "")


def _connect(address: str) -> Any:
    """The `ray` module, connected. Workers' logs stay off stdout, which `--json` owns."""
    quiet = {"log_to_driver": False, "logging_level": logging.ERROR}
    if address == LOCAL:
        with _private_cluster() as home:
            import ray

            ray.init(LOCAL, include_dashboard=False, runtime_env={"env_vars": {"HOME": home}}, **quiet)
        _shut_down_on_interrupt(ray)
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


def _shut_down_on_interrupt(ray: Any) -> None:
    """Have Ctrl-C end the cluster first. The command exits at once, which skips Ray's own clean-up."""
    previous = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(previous):
        return

    def interrupted(number: int, frame: Any) -> None:
        ray.shutdown()
        previous(number, frame)

    signal.signal(signal.SIGINT, interrupted)


def _host_and_port(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.hostname and parts.port:
            return parts.hostname, parts.port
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
