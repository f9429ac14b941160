"""From a spec such as `openai:gpt-audio-1.5` to a backend or a cascade. Opening one makes no call."""

import re
import time
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, Literal, cast

from kobench.audio.files import wav_bytes
from kobench.backends.base import Backend, Message, Model, ModelSettings, Reply, Request, Synthesizer
from kobench.backends.calls import ask, cached_reply, preflight
from kobench.backends.plugins import ENTRY_POINTS, callable_model
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import SOURCE_LANGUAGE
from kobench.core.scheduler import Scheduler
from kobench.core.secrets import redact
from kobench.languages.detect import detect_language
from kobench.languages.replies import strip_reasoning
from kobench.languages.verbalize import verbalize

# Markdown that a voice would read out as "asterisk". The star in 3 * 4 or 3*4 stays.
_MARKUP = re.compile(r"^[ \t]*(?:#+|[-*>])[ \t]+|`+|(?<![\d\s])\*+|\*+(?![\d\s])|\*{2,}", re.MULTILINE)


@dataclass(frozen=True)
class Cascade:
    """Answers speech by transcribing it, asking a text model and, with a voice, speaking the reply.

    Each part is a call of its own, so a retry of one never repeats another.
    """

    recognizer: Model
    writer: Model
    speaker: Synthesizer | None = None
    kind: Literal["chat"] = "chat"

    @property
    def identity(self) -> dict[str, Any]:
        return {"backend": "cascade", "parts": [part.identity for part in self.parts()]}

    async def ask(self, request: Request, scheduler: Scheduler, salt: str) -> Reply:
        """Transcribe the request's clips, ask the text model, and speak its reply if there is a voice."""
        preflight(scheduler, self.writer, self.speaker)
        messages = []
        heard: Reply | None = None
        for message in request.messages:
            if message.audio is not None:
                listening = Request((Message("user", audio=message.audio),), request.language)
                heard = await ask(self.recognizer, listening, scheduler)
                message = Message(message.role, "\n".join(filter(None, (heard.text, message.text))))
            messages.append(message)
        reply = await ask(self.writer, replace(request, messages=tuple(messages)), scheduler, salt)
        spoken = await self._speak(reply.text, request.language, scheduler)
        return replace(
            reply,
            truncated=reply.truncated or bool(heard and heard.truncated),
            transcript=heard.text if heard else None,
            audio=spoken.audio if spoken else reply.audio,
            latency=sum(step.latency or 0 for step in (heard, reply, spoken) if step),
        )

    async def _speak(self, text: str, asked_in: str | None, scheduler: Scheduler) -> Reply | None:
        speaker, text = self.speaker, _MARKUP.sub("", strip_reasoning(text))
        if speaker is None or not any(character.isalnum() for character in text):
            return None
        language = detect_language(text) or asked_in or SOURCE_LANGUAGE
        spoken, voice = verbalize(text, language).text, speaker.voices(language)[0].name

        async def attempt() -> Reply:
            started = time.perf_counter()
            clip = await speaker.speak(spoken, language, voice)
            return Reply(text, audio=wav_bytes(clip), latency=time.perf_counter() - started)

        key = fingerprint("spoken-reply", speaker.identity, spoken, language, voice)
        return await cached_reply(speaker.lane, key, attempt, scheduler)

    def parts(self) -> list[Backend]:
        """List the recognizer, the text model and the voice, if there is one."""
        return [self.recognizer, self.writer, *([self.speaker] if self.speaker else [])]

    async def close(self) -> None:
        for part in self.parts():
            await part.close()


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
