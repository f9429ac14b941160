"""How each provider words its refusals, and how kobench meets them.

A refusal is met by changing the request where that is possible, and is otherwise passed to the scheduler. A
server is seldom known by its address, so every provider's words are looked for in every server's errors.
"""

import math
import re
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any, TypeVar

from kobench.core.errors import CallFailed, KobenchError, RateLimited, Refused, Stopped, TryAgain
from kobench.core.scheduler import count_another_request, remark
from kobench.core.secrets import redact

MEGABYTE = 2**20


class Meaning(Enum):
    """What a refusal says. Where several fit, the first one holds."""

    MODERATION = auto()
    NO_CREDIT = auto()
    DAILY_QUOTA = auto()
    THROTTLE = auto()
    # The code that OpenAI gives for an empty account, and DashScope for a throttle.
    QUOTA = auto()
    BAD_KEY = auto()
    # The model used up its tokens before any text: a reply, though it comes as an error.
    CUT_OFF = auto()
    # These are met by changing the request. A wrong guess costs one refusal, so their patterns are loose.
    NEEDS_AUDIO = auto()
    NEEDS_STREAM = auto()
    NEEDS_AUDIO_URL = auto()
    NEEDS_WAV_STREAM = auto()
    NEEDS_DATA_URL = auto()
    NO_TEMPERATURE = auto()
    NO_SEED = auto()
    NO_STREAM_OPTIONS = auto()
    NO_SCHEMA = auto()
    NO_LANGUAGE = auto()
    OTHER_CAP_FIELD = auto()
    LOWER_CAP = auto()
    # And these cannot be.
    NO_AUDIO = auto()
    NO_MODEL = auto()


@dataclass(frozen=True)
class Provider:
    """One service or server: how it words its refusals, and what it is known to need."""

    name: str
    evidence: str
    # Patterns for the words, code and parameter of an error.
    refusals: dict[Meaning, str] = field(default_factory=dict)
    # A pattern for the host's name. What follows holds only there.
    host: str | None = None
    from_the_start: frozenset[Meaning] = frozenset()
    most_bytes: int | None = None


OPENAI = Provider(
    "OpenAI",
    "Read: the openai 3.76 SDK, and error bodies that its users have published.",
    {
        Meaning.MODERATION: r"content_filter|content.(management.)?policy|usage polic",
        Meaning.NO_CREDIT: r"quota.*platform\.openai\.com|billing_(hard_limit|not_active)",
        Meaning.QUOTA: r"insufficient_quota",
        Meaning.BAD_KEY: r"(invalid|incorrect).api.key",
        Meaning.CUT_OFF: r"could not finish the message because max_tokens",
        Meaning.NEEDS_AUDIO: r"\baudio\b",
        Meaning.NO_TEMPERATURE: r"\btemperature\b",
        Meaning.NO_SCHEMA: r"response_format|json_schema",
        Meaning.NO_LANGUAGE: r"\blanguages?\b",
        Meaning.OTHER_CAP_FIELD: r"(unsupported|unknown|unrecognized|extra).*max_(completion_)?tokens"
        r"|max_(completion_)?tokens\W+is not (supported|permitted)",
        Meaning.NO_AUDIO: r"expected to be either text or image_url|not support (audio|input_audio)",
        Meaning.NO_MODEL: r"model_not_found|model\b.*(does not exist|has been deprecated)",
    },
    host=r"api\.openai\.com",
    from_the_start=frozenset({Meaning.OTHER_CAP_FIELD}),
    most_bytes=25 * MEGABYTE,
)
VLLM = Provider(
    "vLLM",
    "Read: vllm pull requests 39780 (no empty `tools`) and 53561 (25 MB of audio).",
    {
        Meaning.LOWER_CAP: r"max_(completion_)?tokens.*(too large|greater than|should be)|maximum context",
        Meaning.NO_AUDIO: r"not a multimodal model|at most 0 audio",
    },
    most_bytes=25 * MEGABYTE,
)
PROVIDERS = (
    OPENAI,
    VLLM,
    Provider(
        "vLLM-Omni",
        "Read: vllm-omni pull request 4696 and issue 7376. It refuses what vLLM does. Its spoken reply is a "
        "second choice or, in a stream, the content of chunks whose `modality` is audio. In 0.30 it speaks "
        "unless `modalities` says otherwise, and reads the voice from a top-level `voice`.",
    ),
    Provider(
        "SGLang",
        "Read: sglang pull request 33606. Before it, a clip could only be an `audio_url`.",
        {Meaning.NEEDS_AUDIO_URL: r"\baudio_url\b"},
    ),
    Provider(
        "Anthropic",
        "Read: the anthropic 2.25 SDK and langchain-anthropic 1.9. Older models take no JSON schema.",
        {Meaning.NO_SCHEMA: r"output.(config|format)|structured.output"},
    ),
    Provider(
        "Ollama",
        "Run: 0.24. It knows `max_tokens` alone, and drops the audio sent to a text model without a word.",
        {Meaning.NO_MODEL: r"model '.*' not found"},
    ),
    Provider(
        "llama.cpp",
        "Run: b9222. It answers to any model name, and refuses audio with HTTP 500.",
        {Meaning.NO_AUDIO: r"audio input is not supported"},
    ),
    Provider(
        "Gemini",
        "Read: error bodies that its users have published, such as in ChatterUI issue 227. They are lists.",
        {
            Meaning.BAD_KEY: r"api.key.(not valid|invalid|expired)|pass a valid api key",
            # Only the quota's id tells a day's quota from a minute's: both ask for a pause of seconds.
            Meaning.DAILY_QUOTA: r"(requests|tokens)\w*per_?day",
            Meaning.NO_SEED: r"\bseed\b",
            Meaning.NO_STREAM_OPTIONS: r"stream_options",
        },
        host=r"generativelanguage\.googleapis\.com",
        # A request holds 20 MB, and base64 takes a third more than the audio.
        most_bytes=15 * MEGABYTE,
    ),
    Provider(
        "OpenRouter",
        "Read: error bodies that its users have published. A moderation block is HTTP 403.",
        {
            Meaning.MODERATION: r"moderation|\bflagged\b|guardrail",
            Meaning.NO_AUDIO: r"no endpoints found that support input audio",
            Meaning.NO_MODEL: r"not a valid model",
        },
        host=r"openrouter\.ai",
    ),
    Provider(
        "DashScope",
        "Read: Qwen-MM-Plugins issue 8, Operit pull request 601, Model Studio's Qwen-Omni page, and its "
        "users' published error bodies.",
        {
            Meaning.MODERATION: r"data_?inspection_?failed",
            Meaning.NO_CREDIT: r"arrearage|free allocated quota",
            Meaning.THROTTLE: r"allocated quota|#token-limit|throttling",
            Meaning.NEEDS_STREAM: r"\bstream(ing|ed)?\b",
            Meaning.NEEDS_WAV_STREAM: r"pcm16|audio.format",
            Meaning.NEEDS_DATA_URL: r"\bur[li]\b|data.ur[li]\b|\bdata:",
        },
        host=r"(dashscope[\w-]*|[\w.-]+\.maas)\.aliyuncs\.com",
        from_the_start=frozenset({Meaning.NEEDS_DATA_URL, Meaning.NEEDS_WAV_STREAM}),
    ),
)

# These hear the first 30 seconds and say nothing of the rest: vllm pull request 9248, mlx-vlm issue 675.
HEARS_30_SECONDS = re.compile(r"qwen2-audio|gemma-?(3n|4)", re.IGNORECASE)


def provider_at(host: str) -> Provider | None:
    """Find the hosted service that has this host name."""
    for provider in PROVIDERS:
        if provider.host and re.fullmatch(provider.host, host):
            return provider
    return None


def meanings(words: str) -> list[Meaning]:
    """List what an error's words could mean from any provider, in the order of `Meaning`."""
    matched = {
        meaning
        for provider in PROVIDERS
        for meaning, pattern in provider.refusals.items()
        if re.search(pattern, words, re.IGNORECASE)
    }
    return [meaning for meaning in Meaning if meaning in matched]


Result = TypeVar("Result")
Changes = frozenset[Meaning]

DROPPED_FIELDS = {Meaning.NO_TEMPERATURE: "temperature", Meaning.NO_SEED: "seed"}
# The changes that can alter a reply.
_NOTES = {
    Meaning.NO_TEMPERATURE: "refuses temperature 0, so the temperature was dropped and its replies can vary",
    Meaning.NO_SEED: "refuses a seed, so the seed was dropped and its samples cannot be repeated",
    Meaning.NEEDS_AUDIO: "refuses text alone, so it was asked to speak, and its transcript was read",
    Meaning.NO_SCHEMA: "refuses response_format, so that was dropped and the schema was put in the prompt",
    Meaning.NO_LANGUAGE: "refuses the language hint, so that was dropped and it detects the language itself",
}
_LONGEST_DETAIL = 300
_LONGEST_MESSAGE = 6000
_BASE64 = re.compile(r"[A-Za-z0-9+/=]{200,}")
# Gemini's, in its message and among its details.
_PAUSE_IN_BODY = re.compile(r"(?:retry in|retryDelay\W+)\s*(\d+(?:\.\d+)?)\s*(ms|s)", re.IGNORECASE)
_ABOUT_ACCESS = re.compile(
    r"\bkey|token|auth|access|permission|forbidden|websocket|country|region", re.IGNORECASE
)
# A quota error that may be either kind is a throttle if it passes within two such pauses.
_QUOTA_PAUSE = 3.0


@dataclass
class Rejection(Exception):
    """An error as the server sent it."""

    status: int
    body: Any
    headers: Mapping[str, str] = field(default_factory=dict)
    is_http: bool = True

    @property
    def meanings(self) -> list[Meaning]:
        return meanings(_words(self.body))

    @classmethod
    def inside(cls, body: dict[str, Any]) -> "Rejection":
        """Make a rejection of an error that came in a stream or with HTTP 200, and infer its status."""
        error = body["error"] if isinstance(body["error"], dict) else {}
        code, kind = error.get("code"), f"{error.get('code')} {error.get('type')}".lower()
        if not (isinstance(code, int) and 400 <= code < 600):
            code = 500
            if "rate_limit" in kind:
                code = 429
            elif re.search("invalid|inspection", kind):
                code = 400
        return cls(code, body, is_http=False)


@dataclass
class Negotiator:
    """Remembers the changes that one server needs. A change is kept only once it has brought a reply."""

    name: str
    # What to tell the user if the server wants another key.
    key_advice: str
    # The request fields that the user set, which are never changed.
    given: Collection[str] = ()
    changes: Changes = frozenset()
    _answered: bool = False
    _short_of_quota_since: float | None = None

    async def send(
        self, request: Callable[[Changes], Awaitable[Result]], possible: Collection[Meaning]
    ) -> Result:
        """Send a request, and send it again with a change for as long as a refusal suggests one.

        `request` raises `Rejection`. `possible` are the meanings that could be about this request.
        """
        changes = self.changes
        while True:
            try:
                result = await request(changes)
                break
            except Rejection as rejection:
                changes |= {self._change_for(rejection, set(possible) - changes)}
                count_another_request()
        self.changes |= changes
        self._answered, self._short_of_quota_since = True, None
        for change in _NOTES:
            if change in changes and change in possible:
                remark(f"{self.name} {_NOTES[change]}.")
        return result

    def _change_for(self, rejection: Rejection, possible: set[Meaning]) -> Meaning:
        """Choose the change that meets a refusal. If there is none, raise what the scheduler should hear."""
        status, words = rejection.status, _words(rejection.body)
        how = f"answered HTTP {status}" if rejection.is_http else "reported an error"
        said = f"{self.name} {how}: {_detail(rejection.body)}"
        meant = rejection.meanings
        failure = self._account_failure(rejection, meant, said)
        if failure:
            raise failure from None
        if status in (400, 422):
            named = [name for name in self.given if re.search(rf"\b{re.escape(name)}\b", words)]
            if named and not self._answered:
                raise Stopped(f"{said} You set {named[0]}: change it, or leave it out.") from None
            for meaning in meant:
                if meaning in possible and meaning is not Meaning.NO_AUDIO:
                    return meaning
        if Meaning.NO_AUDIO in meant and Meaning.NO_AUDIO in possible:
            raise self.takes_no_audio(said) from None
        if status >= 500 or status in (408, 409):
            raise TryAgain(said) from None
        if Meaning.NO_MODEL in meant or (status == 404 and "voice" not in words.lower()):
            raise Stopped(f"{said} Check the model's name and the server's address.") from None
        raise Refused(said) from None

    def takes_no_audio(self, said: str) -> Stopped:
        """Make the error for a model that was sent audio and takes none."""
        return Stopped(f"{said} Name a model that takes audio, or put a recognizer first: cascade:ASR+LLM.")

    def _account_failure(self, rejection: Rejection, meant: list[Meaning], said: str) -> KobenchError | None:
        status, pause = rejection.status, _retry_after(rejection)
        no_credit = Stopped(f"{said} The quota is used up. Add credit, then run the same command again.")
        if Meaning.MODERATION in meant and status < 500 and status != 429:
            return CallFailed(f"{said} This is a moderation block, for this request alone.")
        if status == 402 or Meaning.NO_CREDIT in meant:
            return no_credit
        if status == 429 and Meaning.DAILY_QUOTA in meant:
            return Stopped(f"{said} The day's quota is used up. Run the same command when it is renewed.")
        if Meaning.QUOTA in meant and Meaning.THROTTLE not in meant and pause is None:
            self._short_of_quota_since = self._short_of_quota_since or time.monotonic()
            waited = time.monotonic() - self._short_of_quota_since
            return no_credit if waited > 1.5 * _QUOTA_PAUSE else RateLimited(said, _QUOTA_PAUSE)
        if status == 429:
            return RateLimited(said, pause)
        # A 403 can be about one request, and always is once the key has brought replies.
        is_barred = status == 403 and not self._answered and _ABOUT_ACCESS.search(_words(rejection.body))
        if status == 401 or Meaning.BAD_KEY in meant or is_barred:
            return Stopped(f"{said} {self.key_advice}")
        return None


def _error(body: Any) -> Any:
    """Find the innermost error in a body, which may be a list of them or wrap one."""
    if isinstance(body, list) and body:
        return _error(body[0])
    if isinstance(body, dict) and not body.get("message") and (body.get("error") or body.get("detail")):
        return _error(body.get("error") or body["detail"])
    return body


def _message(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error or "no detail")
    # A router passes on its provider's error here. Its other metadata can quote the request.
    passed_on = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
    return " ".join(str(part) for part in (error.get("message") or error, passed_on) if part)


def _words(body: Any) -> str:
    """Join an error's message and codes into one line, in which to look for its meaning."""
    error = _error(body)
    # A validation error quotes the request, audio and all, ahead of what it wanted.
    parts = [_BASE64.sub("", _message(error))[:_LONGEST_MESSAGE]]
    if isinstance(error, dict):
        parts += [str(error[name]) for name in ("code", "type", "param", "details") if error.get(name)]
    return " ".join(" ".join(parts).split())


def _detail(body: Any) -> str:
    # Servers quote the ends of a wrong key around a row of stars.
    words = (
        "***" if re.search(r"\*{3}|\bsk-", word) else word for word in redact(_message(_error(body))).split()
    )
    return " ".join(words)[:_LONGEST_DETAIL].rstrip(".") + "."


def _retry_after(rejection: Rejection) -> float | None:
    """Read the seconds that a server asks kobench to wait, from its headers or else its error."""
    headers = rejection.headers
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(ValueError):
            amount = float(headers.get(name, ""))
            if math.isfinite(amount):
                return max(0.0, amount * unit)
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    pauses = _PAUSE_IN_BODY.findall(_words(rejection.body))
    return max((float(amount) / (1000 if unit == "ms" else 1) for amount, unit in pauses), default=None)
