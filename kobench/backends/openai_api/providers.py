"""What differs between providers, as data.

A server is seldom known by its address, so every row's refusals are looked for in every server's replies.
"""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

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
