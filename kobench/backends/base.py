"""What a model is to the rest of kobench. A backend makes one attempt; the scheduler retries and caches."""

import json
import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, Self, TypeVar

from kobench.audio.clip import Clip
from kobench.audio.sound import Sound
from kobench.core.errors import InputError
from kobench.core.scheduler import Lane

Number = TypeVar("Number", int, float)


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    text: str = ""
    audio: Sound | None = None


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    # The language spoken, as a hint for recognizers. None lets them detect it.
    language: str | None = None
    # A recognizer does this with the last message's audio. Chat models follow the messages instead.
    task: Literal["transcribe", "translate", "identify_language"] = "transcribe"
    # The labels, such as option letters, whose log-probabilities are wanted.
    score_labels: tuple[str, ...] = ()
    # For a model that samples. Requests that differ only in it are separate calls.
    seed: int | None = None
    # The benchmark's own cap on a reply's tokens. It holds where the user set no cap.
    benchmark_max_tokens: int | None = None


@dataclass(frozen=True)
class CappedRequest(Request):
    """An agent's request or a probe. Its reply is text, and has a token cap."""

    # Where the user set no cap.
    max_tokens: int = 16
    # The JSON schema, with a title, that the reply should fit.
    schema: dict[str, Any] | None = None

    def with_schema_in_prompt(self) -> Self:
        first, *rest = self.messages
        text = f"{first.text}\nReply with one JSON object that fits this schema: {json.dumps(self.schema)}"
        return replace(self, messages=(replace(first, text=text), *rest))


@dataclass(frozen=True)
class Reply:
    text: str
    truncated: bool = False
    label_logprobs: dict[str, float] | None = None
    # A spoken reply, as the bytes of an audio file.
    audio: bytes | None = None
    first_audio_latency: float | None = None
    # Filled in by `calls.ask`: the seconds that the answered attempt took, and what a cascade heard.
    latency: float | None = None
    transcript: str | None = None
    # As the server reports them.
    served_model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    # How many of those were audio, which is priced apart.
    input_audio_tokens: int | None = None
    output_audio_tokens: int | None = None
    # The settings that the server refused and the request went without.
    dropped: tuple[str, ...] | None = None


@dataclass(frozen=True)
class ModelSettings:
    """What the command line or the Python API says about reaching and sampling a model."""

    base_urls: tuple[str, ...] = ()
    temperature: float = 0.0
    max_tokens: int | None = None
    # Settings that only some backends know, from `--ROLE-arg NAME=VALUE`.
    arguments: dict[str, str] = field(default_factory=dict)
    cluster: "Placement | None" = None
    # The user asked for this temperature, so a server that refuses it is an error.
    temperature_given: bool = False
    # Whose settings these are, for messages.
    role: str = "model"

    @property
    def flag(self) -> str:
        return f"--{self.role}-arg"

    @property
    def required(self) -> set[str]:
        """The request fields that the user set, which are never dropped."""
        return {*self.extra_body(), *(["temperature"] if self.temperature_given or self.temperature else [])}

    def key_variable(self, default: str) -> str:
        if "api_key" in self.arguments:
            raise InputError(f"Put the key in a variable, and name that with {self.flag} api_key_env=NAME.")
        return self.arguments.get("api_key_env", default)

    def extra_body(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.arguments.get("extra_body", "{}")))
        except (ValueError, TypeError):
            raise InputError(
                f'{self.flag} extra_body must be a JSON object, such as {{"top_k": 1}}.'
            ) from None

    def sampling(self, temperature: float | None, max_tokens: int | None) -> Self:
        """With those of the two that the user set."""
        settings = replace(self, max_tokens=max_tokens or self.max_tokens)
        if temperature is None:
            return settings
        return replace(settings, temperature=float(temperature), temperature_given=True)

    def for_role(self, role: str, arguments: dict[str, str]) -> Self:
        """With one role's own arguments laid over them."""
        own = replace(self, role=role, arguments=arguments)
        inherited, urls = dict(self.arguments), self.base_urls
        if "base_url" in arguments:
            urls = tuple(arguments["base_url"].split(","))
            # That key was meant for the other server.
            inherited.pop("api_key_env", None)
        settings = replace(own, base_urls=urls, arguments=inherited | arguments)
        return settings.sampling(own.number("temperature", float, 0), own.number("max_tokens", int, 1))

    def for_part(self, part: str) -> Self:
        """For one part of a cascade, whose own arguments are written `PART.NAME`."""
        named = self.arguments.items()
        own = {name.removeprefix(f"{part}."): value for name, value in named if name.startswith(f"{part}.")}
        shared = {name: value for name, value in named if name.partition(".")[0] not in ("asr", "llm", "tts")}
        return replace(self, arguments=shared).for_role(self.role, own)

    def number(self, name: str, kind: type[Number], least: int) -> Number | None:
        """The argument's value, or None where it is not given."""
        if (text := self.arguments.get(name)) is None:
            return None
        try:
            if least <= kind(text) < math.inf:
                return kind(text)
        except ValueError:
            pass
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f"{self.flag} {name} must be {wanted} of {least} or more, not {text!r}.")

    def choice(self, name: str, *allowed: str) -> str:
        """The argument's value, or the first of `allowed` where it is not given."""
        value = self.arguments.get(name, allowed[0]).lower()
        if value not in allowed:
            raise InputError(f"{self.flag} {name} must be {' or '.join(allowed)}, not {value!r}.")
        return value


class Backend(Protocol):
    @property
    def identity(self) -> dict[str, Any]:
        """Everything that can change an output, as JSON. It is in every cache key, and never holds a key."""

    @property
    def lane(self) -> Lane: ...

    async def close(self) -> None: ...


class Model(Backend, Protocol):
    @property
    def kind(self) -> Literal["chat", "text", "recognizer"]:
        """`chat` takes audio and text, `text` takes text alone, and `recognizer` only writes speech down."""

    async def respond(self, request: Request) -> Reply:
        """Make one attempt. Fail with `TryAgain`, `CallFailed` or `Stopped`."""


@dataclass(frozen=True)
class Voice:
    name: str
    gender: Literal["female", "male"] | None = None


class Synthesizer(Backend, Protocol):
    def voices(self, language: str) -> tuple[Voice, ...]:
        """At least one voice, or an `InputError`. Makes no call."""

    async def speak(self, text: str, language: str, voice: str, speed: float = 1.0) -> Clip:
        """Make one attempt. Fail with `TryAgain`, `CallFailed` or `Stopped`."""


class Placement(Protocol):
    """Moves a backend's work to other machines."""

    def model(self, spec: str, settings: ModelSettings, local: Model) -> Model: ...

    def synthesizer(self, spec: str, settings: ModelSettings, local: Synthesizer) -> Synthesizer: ...
