"""Running local models on a Ray cluster, which is joined or started here.

Workers get bytes and return values. Only the driver touches the disk.
"""

import asyncio
import logging
import os
import secrets
import signal
import socket
import tempfile
import threading
from collections import Counter
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, cast
from urllib.parse import urlsplit

from kobench import __version__
from kobench.audio.clip import Clip
from kobench.audio.files import audio_seconds
from kobench.audio.sound import Sound
from kobench.backends.base import Message, Model, ModelSettings, Reply, Request, Synthesizer, Voice
from kobench.backends.specs import open_model, open_synthesizer
from kobench.core import trust
from kobench.core.errors import CallFailed, InputError, KobenchError, MissingExtra, Stopped, TryAgain
from kobench.core.hashing import fingerprint
from kobench.core.scheduler import Lane

LOCAL = "local"
_CONNECT_SECONDS = 5
_CPUS_A_WORKER = 4
_START_SECONDS = 300
# Workers that never came up before the pool gives in, as a multiple of its size.
_FAILED_STARTS = 3

# The pool decides how much each worker gets. This only bounds the audio that waits in memory.
_SLOTS = 256
_RUNS_ON_WORKERS = ("whisper:", "hf:", "espeak", "piper")


@dataclass(frozen=True)
class BackendOrder:
    """How a worker opens a backend, and the identity that the driver expects of it."""

    spec: str
    settings: ModelSettings
    identity: dict[str, Any]


class Worker:
    """A Ray actor that opens each backend once, and keeps it.

    Its methods return their errors, as Ray would wrap raised ones.
    """

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._backends: dict[str, tuple[Any, asyncio.Semaphore]] = {}

    async def version(self) -> str:
        """Give the version of kobench on this node."""
        return __version__

    async def respond(self, order: BackendOrder, request: Request) -> Any:
        """Ask a model one request."""
        return await _returning_errors(self._call(order, "respond", request))

    async def speak(self, order: BackendOrder, *arguments: Any) -> Any:
        """Have a voice speak one text."""
        return await _returning_errors(self._call(order, "speak", *arguments))

    async def render(self, sound: Sound) -> Any:
        """Decode and degrade a clip, and return it as a WAV file."""
        return await _returning_errors(sound.wav())

    async def _call(self, order: BackendOrder, method: str, *arguments: Any) -> Any:
        key = fingerprint(order.identity)
        if key not in self._backends:
            settings = replace(
                order.settings, arguments={"threads": str(self._threads), **order.settings.arguments}
            )
            backend = (open_synthesizer if method == "speak" else open_model)(order.spec, settings)
            if backend.identity != order.identity:
                raise Stopped(
                    f"A Ray worker has another version of {order.spec}. Install the same everywhere."
                )
            self._backends[key] = backend, asyncio.Semaphore(backend.lane.local_slots or 1)
        opened, slots = self._backends[key]
        async with slots:
            return await getattr(opened, method)(*arguments)


async def _returning_errors(work: Awaitable[Any]) -> Any:
    try:
        return await work
    except KobenchError as error:
        kind = next(
            kind for kind in (TryAgain, CallFailed, InputError, KobenchError) if isinstance(error, kind)
        )
        return (Stopped if kind is KobenchError else kind)(str(error))


class WorkerPool:
    """Starts workers on a Ray cluster, shares calls among them, and replaces one that dies.

    It connects on the first call, so that a run that is all cached needs no cluster.
    """

    def __init__(self, address: str) -> None:
        if not find_spec("ray"):
            raise MissingExtra("--ray", "ray")
        if address not in (LOCAL, "auto"):
            _host_and_port(address)
        self._address = address
        self._may_join = address in (LOCAL, "auto") or trust.is_typed_value("ray", address)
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
        """Call a method of `Worker` on the least busy worker. Raises `TryAgain` if that worker is lost."""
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
            return [
                worker for worker, shape in self._shapes.items() if self._load[worker] <= shape["num_cpus"]
            ]

        async with self._changed:
            await self._changed.wait_for(lambda: self._broken or free())
            if self._broken:
                raise self._broken
            worker = min(free(), key=self._load.__getitem__)
            self._load[worker] += 1
            return worker

    def _start_all(self) -> None:
        if not self._may_join:
            # A cluster is sent RAY_AUTH_TOKEN, and what it sends back is unpickled here.
            raise Stopped(
                f"The Ray cluster at {self._address} is named by a file and not by you. To join it, pass "
                f"--ray {self._address}."
            )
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
        worker = (
            self._ray.remote(Worker).options(scheduling_strategy="SPREAD", **shape).remote(shape["num_cpus"])
        )
        problem = None
        try:
            async with asyncio.timeout(_START_SECONDS):
                version = await worker.version.remote()
            if version != __version__:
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
        shape = self._shapes.pop(worker, None)
        if shape:
            self._ray.kill(worker)
            self._launch(shape)


def worker_shapes(nodes: list[dict[str, float]]) -> list[dict[str, int]]:
    """List the resources to ask for, worker by worker, given each node's resources.

    There is a worker for each GPU where the cluster has any, and otherwise one for every few CPUs.
    """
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
    """Join or start a cluster, and return the `ray` module. Workers' logs stay off stdout."""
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
    """Set the environment for starting a cluster on loopback, behind a token and with no telemetry.

    It yields the real home folder, for the workers.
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


class Cluster:
    """Moves the work of local models and voices to Ray. They keep their identity, and so their cache."""

    def __init__(self, address: str) -> None:
        self._pool = WorkerPool(address)

    def model(self, spec: str, settings: ModelSettings, local: Model) -> Model:
        """Wrap a model so that it runs on the workers. For a hosted one, they only degrade its audio."""
        return _RemoteModel(self._pool, local, _order_for(spec, settings, local.identity))

    def synthesizer(self, spec: str, settings: ModelSettings, local: Synthesizer) -> Synthesizer:
        """Wrap a local voice so that it runs on the workers. A hosted one is returned as it is."""
        order = _order_for(spec, settings, local.identity)
        return _RemoteSynthesizer(self._pool, local, order) if order else local


def _order_for(spec: str, settings: ModelSettings, identity: dict[str, Any]) -> BackendOrder | None:
    """Say how a worker opens a backend. None for a service, whose key and rate limit stay here."""
    portable = replace(settings, cluster=None, base_urls=())
    return BackendOrder(spec, portable, identity) if spec.startswith(_RUNS_ON_WORKERS) else None


@dataclass(frozen=True)
class _Remote:
    pool: WorkerPool
    local: Any
    order: BackendOrder | None

    @property
    def identity(self) -> dict[str, Any]:
        return dict(self.local.identity)

    @property
    def lane(self) -> Lane:
        lane: Lane = self.local.lane
        return replace(lane, local_slots=_SLOTS) if self.order else lane

    def __getattr__(self, name: str) -> Any:
        """Pass on the backend's optional methods, except those that would load a worker's model here."""
        if self.order and name not in ("served_version", "unreadable_letters"):
            raise AttributeError(name)
        return getattr(self.local, name)

    async def close(self) -> None:
        await self.local.close()


class _RemoteModel(_Remote):
    @property
    def kind(self) -> Literal["chat", "text", "recognizer"]:
        model: Model = self.local
        return model.kind

    async def respond(self, request: Request) -> Reply:
        request = replace(request, messages=tuple([await self._prepared(turn) for turn in request.messages]))
        if self.order:
            return cast(Reply, await self.pool.call("respond", self.order, request))
        return cast(Reply, await self.local.respond(request))

    async def _prepared(self, message: Message) -> Message:
        sound = message.audio
        if sound is None or not (self.order or sound.degradation):
            return message
        if sound.noise_folder:
            # The noise recordings are only on the driver's disk.
            return replace(message, audio=Sound(await sound.wav()))
        if isinstance(sound.source, Path):
            # Fails for a file that is not audio, so that it never leaves this machine.
            audio_seconds(sound.source)
            headerless = sound.source.suffix.lower() == ".pcm"
            sound = replace(
                sound, source=await Sound(sound.source).wav() if headerless else sound.source.read_bytes()
            )
        return replace(message, audio=sound if self.order else Sound(await self.pool.call("render", sound)))


class _RemoteSynthesizer(_Remote):
    def voices(self, language: str) -> tuple[Voice, ...]:
        return tuple(self.local.voices(language))

    async def speak(self, text: str, language: str, voice: str, speed: float = 1.0) -> Clip:
        clip: Clip = await self.pool.call("speak", self.order, text, language, voice, speed)
        return clip
