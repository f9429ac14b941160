"""What a model is to the rest of kobench. A backend makes one attempt; the scheduler retries and caches."""

import json
import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, Self, TypeVar

from kobench.audio.clip import Clip
from kobench.audio.sound import Sound
from kobench.core import trust
from kobench.core.errors import InputError
from kobench.core.scheduler import Lane
from kobench.core.secrets import MASK, remember_secrets

Number = TypeVar("Number", int, float)

# The words with which servers say why a reply ended, in lower case.
CUT_OFF_REASONS = frozenset(
    {"length", "model_length", "max_length", "max_tokens", "max_new_tokens", "max_output_tokens"}
    | {"max_completion_tokens", "token_limit", "limit", "context_length", "context_length_exceeded"}
    | {"model_context_window_exceeded", "error_limit", "incomplete", "repetition"}
)
ABORTED_REASONS = frozenset(
    {"abort", "aborted", "error", "cancel", "cancelled", "canceled", "failed", "timeout", "time_limit"}
    | {"network_error", "insufficient_system_resource", "unload", "pause_turn", "schema_enforcement_failed"}
)
BLOCKED_REASONS = frozenset(
    {"content_filter", "content_filtered", "safety", "prohibited_content", "blocklist", "recitation", "spii"}
    | {"refusal", "guardrail_intervened", "sensitive", "error_toxic"}
)


@dataclass(frozen=True)
class Message:
    """One turn of a conversation: its text, its audio, or both."""

    role: Literal["system", "user", "assistant"]
    text: str = ""
    audio: Sound | None = None


@dataclass(frozen=True)
class Request:
    """What a model is asked: the conversation so far, and how to answer it."""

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
    # What the clip should say. The caller asks again without it if it hears otherwise, so Whisper may hurry.
    expected_text: str | None = None


@dataclass(frozen=True)
class CappedRequest(Request):
    """An agent's request or a probe. Its reply is text, and has a token cap."""

    # Where the user set no cap.
    max_tokens: int = 16
    # The JSON schema, with a title, that the reply should fit.
    schema: dict[str, Any] | None = None

    def with_schema_in_prompt(self) -> Self:
        """Copy the request with its schema written into the first message, for a model that takes none."""
        first, *rest = self.messages
        text = f"{first.text}\nReply with one JSON object that fits this schema: {json.dumps(self.schema)}"
        return replace(self, messages=(replace(first, text=text), *rest))


@dataclass(frozen=True)
class Reply:
    """What a model answered, and what is known about how it answered."""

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
    # The role whose flag gave `api_key_env`, where it is inherited.
    key_role: str | None = None
    # That key was given for several models at once, so it is only for the server that they share.
    key_is_shared: bool = False

    def __post_init__(self) -> None:
        remember_secrets(self.arguments)

    @property
    def flag(self) -> str:
        return f"--{self.role}-arg"

    @property
    def required(self) -> set[str]:
        """The request fields that the user set, which are never dropped."""
        fields = set(self.extra_body())
        if self.temperature_given or self.temperature:
            fields.add("temperature")
        return fields

    @property
    def version(self) -> dict[str, str]:
        """The user's own name for the weights, if there is one, as a part of an identity."""
        return {"version": self.arguments["version"]} if "version" in self.arguments else {}

    def named_key(self, has_own_server: bool) -> str | None:
        """Get the variable that `api_key_env` names for this model's server, or None."""
        if "api_key" in self.arguments:
            raise InputError(f"Put the key in a variable, and name that with {self.flag} api_key_env=NAME.")
        if has_own_server and self.key_is_shared:
            return None
        return self.arguments.get("api_key_env")

    @property
    def key_is_typed(self) -> bool:
        """Whether the user gave `api_key_env`. One that only a file gives must not be sent."""
        variable = self.arguments.get("api_key_env", "")
        return trust.is_typed_argument(self.key_role or self.role, "api_key_env", variable)

    def key_advice(self, variable: str, server: str) -> str:
        """Say what to do if the server wants another key than the one in `variable`, which may be ""."""
        if variable:
            return (
                f"The API key was refused. Check {variable}, or name another variable with {self.flag} "
                "api_key_env=NAME."
            )
        named = self.arguments.get("api_key_env") or "NAME"
        return (
            "It was sent no key: a key goes only to the server that you name it for, and a config, run or "
            f"build cannot name one. To send one to {server}, pass {self.flag} api_key_env={named}."
        )

    def extra_body(self) -> dict[str, Any]:
        """Parse the argument `extra_body`, which holds further request fields as JSON."""
        text = self.arguments.get("extra_body", "{}")
        if f'"{MASK}"' in text:
            raise InputError(f"A key in extra_body was not stored. Give {self.flag} extra_body=... again.")
        try:
            return dict(json.loads(text))
        except (ValueError, TypeError):
            raise InputError(
                f'{self.flag} extra_body must be a JSON object, such as {{"top_k": 1}}.'
            ) from None

    def sampling(self, temperature: float | None, max_tokens: int | None) -> Self:
        """Copy the settings with a temperature and a token cap. None leaves either as it is."""
        settings = replace(self, max_tokens=max_tokens or self.max_tokens)
        if temperature is None:
            return settings
        return replace(settings, temperature=float(temperature), temperature_given=True)

    def for_role(self, role: str, arguments: dict[str, str]) -> Self:
        """Copy the settings for one role, with that role's arguments laid over them."""
        given = replace(self, role=role, arguments=arguments, key_role=None, key_is_shared=False)
        inherited, settings = dict(self.arguments), given
        if "base_url" in arguments:
            settings = replace(settings, base_urls=tuple(arguments["base_url"].split(",")))
            # That key was meant for the other server.
            inherited.pop("api_key_env", None)
        if "api_key_env" in inherited and "api_key_env" not in arguments:
            is_shared = self.key_is_shared or (self.role == "model" and role != "model")
            settings = replace(settings, key_role=self.key_role or self.role, key_is_shared=is_shared)
        settings = replace(settings, arguments=inherited | arguments)
        return settings.sampling(given.number("temperature", float, 0), given.number("max_tokens", int, 1))

    def for_part(self, part: str, shares_key: bool = True) -> Self:
        """Copy the settings for one part of a cascade, whose arguments are written `PART.NAME`.

        `shares_key` is false where only one part has a server, so that a key can only be meant for it.
        """
        named, prefix = self.arguments.items(), f"{part}."
        for_part = {name.removeprefix(prefix): value for name, value in named if name.startswith(prefix)}
        shared = {name: value for name, value in named if name.partition(".")[0] not in ("asr", "llm", "tts")}
        settings = replace(self, arguments=shared, key_is_shared=self.key_is_shared or shares_key)
        return settings.for_role(self.role, for_part)

    def number(self, name: str, kind: type[Number], least: int) -> Number | None:
        """Read an argument as a number of `least` or more. It is None where it is not given."""
        text = self.arguments.get(name)
        if text is None:
            return None
        try:
            if least <= kind(text) < math.inf:
                return kind(text)
        except ValueError:
            pass
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f"{self.flag} {name} must be {wanted} of {least} or more, not {text!r}.")

    def choice(self, name: str, *allowed: str) -> str:
        """Read an argument that must be one of `allowed`. The first of them is the default."""
        value = self.arguments.get(name, allowed[0]).lower()
        if value not in allowed:
            raise InputError(f"{self.flag} {name} must be {' or '.join(allowed)}, not {value!r}.")
        return value


class Backend(Protocol):
    """What every model and voice has, so that its calls can be scheduled and cached."""

    @property
    def identity(self) -> dict[str, Any]:
        """Everything that can change an output, as JSON. It is in every cache key. Mask it to store it."""

    @property
    def lane(self) -> Lane:
        """The queue in which the scheduler puts its calls."""

    async def close(self) -> None:
        """Close its connections, and let go of its weights."""


class Model(Backend, Protocol):
    """A backend that answers a request: a chat model, a text model or a recognizer."""

    @property
    def kind(self) -> Literal["chat", "text", "recognizer"]:
        """`chat` takes audio and text, `text` takes text alone, and `recognizer` only writes speech down."""

    async def respond(self, request: Request) -> Reply:
        """Make one attempt. Fail with `TryAgain`, `CallFailed` or `Stopped`."""


@dataclass(frozen=True)
class Voice:
    """One speaker that a synthesizer offers."""

    name: str
    gender: Literal["female", "male"] | None = None


class Synthesizer(Backend, Protocol):
    """A backend that speaks a text."""

    def voices(self, language: str) -> tuple[Voice, ...]:
        """List the voices for a language, or raise `InputError` if there is none. It makes no call."""

    async def speak(self, text: str, language: str, voice: str, speed: float = 1.0) -> Clip:
        """Make one attempt. Fail with `TryAgain`, `CallFailed` or `Stopped`."""


class Placement(Protocol):
    """Moves a backend's work to other machines."""

    def model(self, spec: str, settings: ModelSettings, local: Model) -> Model:
        """Wrap a model that was opened here, so that its work is done elsewhere."""

    def synthesizer(self, spec: str, settings: ModelSettings, local: Synthesizer) -> Synthesizer:
        """Wrap a voice that was opened here, so that its work is done elsewhere."""
