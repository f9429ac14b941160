"""From a spec such as `openai:gpt-audio-1.5` to a backend. Opening one makes no call."""

import re
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, cast

from kobench.backends.base import Model, ModelSettings, Synthesizer
from kobench.backends.cascade import Cascade
from kobench.backends.plugins import ENTRY_POINTS, callable_model
from kobench.core.errors import InputError
from kobench.core.secrets import redact

# Imported on use: some of them load slowly, or need an extra.
_OPENERS = {
    "openai": "openai_api.chat:OpenAIChat",
    "openai-asr": "openai_api.speech:OpenAITranscription",
    "openai-realtime": "openai_api.speech:OpenAIRealtime",
    "whisper": "whisper:Whisper",
    "hf": "hf:HuggingFaceModel",
    "python": "plugins:function_model",
}
# The names for which `openai:` means another route.
_ROUTES = {"openai-asr": r"[^@]*(whisper|transcribe)", "openai-realtime": r"gpt-[\w.-]*realtime"}
# A `+` starts a cascade's next part only where a spec follows: names and addresses can hold one too.
_NEXT_PART = re.compile(r"\+(?=[a-z][\w-]*:|(?:edge|espeak|piper)$)")
_KEYLESS = ("whisper:", "hf:", "python:", "edge", "espeak", "piper")
_KINDS = (
    "openai:NAME, openai-asr:NAME, openai-realtime:NAME, whisper:SIZE, hf:ORG/NAME, python:FILE.py:FUNCTION "
    "or a LangChain provider such as anthropic:NAME"
)


def model_name(spec: str) -> str:
    """Shorten a spec to what people read: without its server's address."""
    return redact(spec).partition("@http")[0]


def open_system(spec: str, settings: ModelSettings) -> Model | Cascade:
    """Open anything that can be evaluated: one model, or a cascade."""
    if not spec.startswith("cascade:"):
        return open_model(spec, settings)
    parts = _NEXT_PART.split(spec.removeprefix("cascade:"))
    if len(parts) not in (2, 3):
        raise InputError(
            f"{redact(spec)!r} is not a cascade. Write cascade:ASR+LLM or cascade:ASR+LLM+TTS, "
            "such as cascade:whisper:small+openai:NAME."
        )
    served = [part for part in parts if not part.startswith(_KEYLESS)]
    asr, llm, tts = (settings.for_part(part, shares_key=len(served) > 1) for part in ("asr", "llm", "tts"))
    writer = open_model(parts[1], llm)
    if writer.kind == "recognizer":
        raise InputError(f"{redact(parts[1])} cannot answer text. Put the recognizer first in the cascade.")
    speaker = open_synthesizer(parts[2], tts) if len(parts) == 3 else None
    return Cascade(open_recognizer(parts[0], asr), writer, speaker)


def open_model(spec: str, settings: ModelSettings) -> Model:
    """Open one model from its spec, on the Ray cluster if the settings have one."""
    model = _model(spec, settings)
    return settings.cluster.model(spec, settings, model) if settings.cluster else model


def _model(spec: str, settings: ModelSettings) -> Model:
    kind, _, name = spec.partition(":")
    if not name:
        raise InputError(f"{spec!r} is not a model spec. Write {_KINDS}, or cascade:ASR+LLM.")
    if kind == "openai":
        kind = next((route for route, names in _ROUTES.items() if re.match(names, name, re.IGNORECASE)), kind)
    if kind in _OPENERS:
        return cast(Model, resolve_name(f"kobench.backends.{_OPENERS[kind]}")(name, settings))
    for plugin in entry_points(group=ENTRY_POINTS, name=kind):
        return cast(Model, plugin.load()(name, settings))
    from kobench.backends.langchain_chat import LangChainChat, UnknownProvider

    try:
        return LangChainChat(kind, name, settings)
    except UnknownProvider:
        raise InputError(f"{kind!r} is not a kind of model that can be used here. Write {_KINDS}.") from None


def open_recognizer(spec: str, settings: ModelSettings) -> Model:
    """Open a model that writes speech down. Here `openai:` means the transcription route."""
    model = open_model(re.sub(r"^openai:", "openai-asr:", spec), settings)
    if model.kind == "text":
        raise InputError(f"{redact(spec)} takes no audio. Name a recognizer, such as whisper:small.")
    return model


def open_synthesizer(spec: str, settings: ModelSettings) -> Synthesizer:
    """Open a voice from its spec, on the Ray cluster if the settings have one."""
    kind, _, name = spec.partition(":")
    if kind == "openai" and name:
        from kobench.backends.openai_api.speech import OpenAISpeech

        return OpenAISpeech(name, settings)
    from kobench.backends.voices import open_voice

    voice = open_voice(spec, settings)
    return settings.cluster.synthesizer(spec, settings, voice) if settings.cluster else voice


def open_agent_model(model: Any, settings: ModelSettings) -> Model:
    """Open the model behind the agents: a spec, a LangChain chat model object, or a function.

    The result has an `address`, which says which model it is in the agents' cache keys.
    """
    if isinstance(model, str):
        opened = open_model(model, settings)
    elif hasattr(model, "ainvoke"):
        from kobench.backends.langchain_chat import LangChainObject

        opened = LangChainObject(model, settings)
    else:
        opened = callable_model(model, settings)
    if not hasattr(opened, "address") or opened.kind == "recognizer":
        raise InputError(
            f"{opened.lane.name!r} cannot drive the agents. Write openai:NAME for any such server, "
            "python:FILE.py:FUNCTION, or a LangChain provider such as anthropic:NAME."
        )
    return opened


def is_paid(backend: Any) -> bool:
    """Say whether a backend's requests carry a key, and so probably cost money."""
    return bool(getattr(backend, "is_paid", False))
