"""The voices that need no server of the user's, and what a release must say about any voice."""

from collections.abc import Iterable

from kobench.backends.base import ModelSettings, Synthesizer
from kobench.core.errors import InputError, KobenchError, redact
from kobench.core.items import SOURCE_LANGUAGE

RECORDING = "recording"
_KINDS = {"espeak": "formant", "python": "unknown"}
# For a language whose usual writing espeak cannot read, where the texts are not known yet.
_SCRIPT_SAMPLES = {"ja": "学校"}
# A stray foreign letter is left to the checks of each item.
_MOST_UNREADABLE = 0.1
_LICENCES = {
    "espeak": "engine under GPL-3.0-or-later",
    "edge": "Microsoft's terms of use",
    "openai": "the provider's terms of use",
}


def open_voice(spec: str, settings: ModelSettings) -> Synthesizer:
    """Open any voice but `openai:NAME` from its spec."""
    engine, _, name = spec.partition(":")
    if spec == "edge":
        from kobench.backends.edge import EdgeTts

        return EdgeTts()
    if spec == "espeak":
        from kobench.backends.espeak import Espeak

        return Espeak()
    if engine == "piper":
        from kobench.backends.piper import Piper

        return Piper(name)
    if engine == "hf" and name:
        from kobench.backends.hf import HuggingFaceVoice

        return HuggingFaceVoice(name, settings)
    if engine == "python" and name:
        from kobench.backends.plugins import FunctionVoice

        return FunctionVoice(name, settings)
    raise InputError(
        f"{redact(spec)!r} is not a speech synthesizer. "
        "Write edge, espeak, piper:VOICE, openai:NAME, hf:ORG/NAME or python:FILE.py:FUNCTION."
    )


def require_readable(synthesizer: Synthesizer, language: str, texts: Iterable[str] = ()) -> None:
    """Refuse a voice that does not speak a language or cannot read its script. It makes no call."""
    synthesizer.voices(language)
    if synthesizer.identity["backend"] != "espeak":
        return
    from kobench.backends.espeak import unreadable_letters

    letters = [letter for letter in "".join(texts) or _SCRIPT_SAMPLES.get(language, "") if letter.isalpha()]
    unreadable = unreadable_letters("".join(letters), language)
    if sum(letter in unreadable for letter in letters) > _MOST_UNREADABLE * len(letters):
        raise InputError(
            f"espeak cannot read this script in '{language}': it has no sound for letters such as "
            f"{unreadable[:3]}. Use --tts edge or --tts openai:NAME."
        )


def best_offline_voice(language: str) -> tuple[str, str]:
    """Choose an engine that speaks both a language and English here. Returns it, and why not Piper."""
    try:
        for spoken in (language, SOURCE_LANGUAGE):
            open_voice("piper", ModelSettings()).voices(spoken)
    except KobenchError as error:
        return "espeak", str(error)
    return "piper", ""


def voice_kind(spec: str) -> str:
    """Say how a voice makes its sound: `neural`, `formant` or `unknown`."""
    return _KINDS.get(spec.partition(":")[0], "neural")


def voice_licence(spec: str, voice: str) -> str:
    """Give the terms under which a voice's clips may be used, for a release's card."""
    engine, _, name = spec.partition(":")
    if engine == "piper":
        from kobench.backends.piper import Piper

        return Piper(name).model(voice).licence
    if engine == "hf":
        from kobench.backends.hf.source import Source

        return Source.find(name).licence
    return _LICENCES.get(engine, "not stated")
