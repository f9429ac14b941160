"""Opening a voice, fitting a text to it, and what a release must say about it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from kobench.backends.base import ModelSettings, Synthesizer, Voice
from kobench.core.errors import InputError, KobenchError
from kobench.core.items import SOURCE_LANGUAGE
from kobench.core.secrets import redact

RECORDING = "recording"
_KINDS = {"espeak": "formant", "python": "unknown"}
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


def require_readable(
    synthesizer: Synthesizer, language: str, texts: Iterable[str] = (), voices: Sequence[Voice] = ()
) -> None:
    """Refuse a synthesizer that does not speak a language, or cannot read its script. It makes no call.

    `texts` are a sample of what will be spoken, if that is known yet. `voices` are those that the user named.
    """
    voices = voices or synthesizer.voices(language)
    # A service cannot be asked this. The audio check finds what it fails to read.
    if not hasattr(synthesizer, "unreadable_letters"):
        return
    sample = unicodedata.normalize("NFC", "".join(texts) or _name_in_itself(language))
    letters = [letter for letter in sample if letter.isalpha()]
    for voice in voices:
        unreadable = synthesizer.unreadable_letters(set(letters), voice.name)
        lost = [letter for letter in letters if letter in unreadable]
        if len(lost) > _MOST_UNREADABLE * len(letters):
            raise InputError(
                f"{synthesizer.lane.name} cannot read this script in '{language}': its voice {voice.name} "
                f"has no sound for letters such as {''.join(lost[:3])}. Use --tts edge or --tts openai:NAME."
            )


def split_text(text: str, longest: int, size: Callable[[str], int] = len) -> list[str]:
    """Split a text into pieces whose `size` is within the limit, after a sentence or else at a space."""
    pieces = []
    while size(text) > longest:
        head = text[:longest]
        while size(head) > longest:
            head = head[: len(head) * 9 // 10]
        ends = list(re.finditer(r"[.!?]\s|[。？！\n]", head)) or list(re.finditer(r"\s", head))
        cut = ends[-1].end() if ends else len(head)
        pieces.append(text[:cut])
        text = text[cut:]
    return [*pieces, text]


def _name_in_itself(language: str) -> str:
    """Name a language in its own script, such as 日本語. It is "" for a language that CLDR lacks."""
    import icu

    locale = icu.Locale(language)
    if locale.getLanguage() not in icu.Locale.getAvailableLocales():
        return ""
    return str(locale.getDisplayLanguage(locale))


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
        from kobench.backends.local import HfCheckpoint

        return HfCheckpoint.find(name).licence
    return _LICENCES.get(engine, "not stated")
