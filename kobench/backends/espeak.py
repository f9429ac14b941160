"""espeak-ng: a robotic voice for over a hundred languages that needs no network."""

import _ctypes
import asyncio
import ctypes
import os
import re
import sys
import tempfile
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import espeakng_loader
import numpy as np

from kobench.audio.clip import Clip
from kobench.backends.base import Voice
from kobench.core.errors import CallFailed, InputError, MissingExtra
from kobench.core.scheduler import Lane

_VARIANTS = (Voice("f3", "female"), Voice("m3", "male"), Voice("f4", "female"), Voice("m1", "male"))
_ACCENTS = {"en": "en-us", "zh": "cmn", "fr": "fr-fr", "no": "nb"}
_WORDS_A_MINUTE = 150
_SLOWEST, _FASTEST = 80, 449
# At espeak's usual volume of 100, some voices clip.
_AMPLITUDE = 70

# From speak_lib.h.
_SYNCHRONOUS, _DONT_EXIT = 2, 0x8000
_RATE, _VOLUME = 1, 2
_BY_CHARACTER, _UTF8, _END_PAUSE = 1, 1, 0x1000
_Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
# The phonemes of "letter", as in "Chinese letter", which espeak says in place of one that it cannot read.
_NAMED_LETTER = re.compile(rb"l[',]?(et@|Et#3)")
# espeak keeps its data folder's path in a buffer of fixed size.
_LONGEST_PATH = 120

# The library's state is global.
_one_at_a_time = threading.Lock()


class Espeak:
    """Speaks with the espeak-ng library, one text at a time."""

    lane = Lane("espeak", local_slots=1)

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "backend": "espeak",
            "version": version("espeakng-loader"),
            "words_a_minute": _WORDS_A_MINUTE,
        }

    def voices(self, language: str) -> tuple[Voice, ...]:
        accent = _ACCENTS.get(language, language)
        if accent not in _languages():
            raise InputError(f"espeak has no voice for '{language}'. Use --tts edge or --tts openai:NAME.")
        return tuple(Voice(f"{accent}+{variant.name}", variant.gender) for variant in _VARIANTS)

    def unreadable_letters(self, letters: set[str], voice: str) -> set[str]:
        """Pick the letters that a voice has no sound for."""
        return unreadable_letters(letters, voice.partition("+")[0])

    async def speak(self, text: str, language: str, voice: str, speed: float = 1.0) -> Clip:
        return await asyncio.to_thread(synthesize, text, voice, speed)

    async def close(self) -> None:
        """Do nothing, since the library is unloaded after each text."""


def synthesize(text: str, voice: str, speed: float = 1.0) -> Clip:
    """Speak `text` in a voice such as `ko+f3`. The same arguments give the same samples."""
    accent, _, variant = voice.partition("+")
    if accent not in _languages() or (variant and variant not in _variants()):
        raise InputError(f"espeak has no voice named '{voice}'. A name looks like ko+f3 or en-us+m3.")
    if not any(character.isalnum() for character in text):
        raise CallFailed("The text has no words to speak.")
    chunks: list[bytes] = []

    def collect(samples: int | None, count: int, _events: int | None) -> int:
        if samples and count > 0:
            chunks.append(ctypes.string_at(samples, 2 * count))
        return 0

    callback = _Callback(collect)
    with _one_at_a_time, _fresh_library() as (library, rate):
        encoded = _speakable(text, accent).encode(errors="ignore") + b"\0"
        library.espeak_SetSynthCallback(callback)
        status = library.espeak_SetVoiceByName(f"{_languages()[accent]}+{variant}".rstrip("+").encode())
        library.espeak_ng_SetRandSeed(ctypes.c_long(1))
        library.espeak_SetParameter(_RATE, min(max(round(_WORDS_A_MINUTE * speed), _SLOWEST), _FASTEST), 0)
        library.espeak_SetParameter(_VOLUME, _AMPLITUDE, 0)
        size, flags = ctypes.c_size_t(len(encoded)), _UTF8 | _END_PAUSE
        status = status or library.espeak_Synth(encoded, size, 0, _BY_CHARACTER, 0, flags, None, None)
    if status:
        raise CallFailed(f"espeak failed with status {status} in the voice {voice}.")
    return Clip(np.frombuffer(b"".join(chunks), np.int16).astype(np.float32) / np.float32(32768), rate)


def unreadable_letters(letters: set[str], accent: str) -> set[str]:
    """Pick the letters that espeak has no sound for in an accent such as `ja`, and would only name."""
    unreadable: set[str] = set()
    if accent not in _languages():
        return unreadable
    with _one_at_a_time, _fresh_library() as (library, _):
        library.espeak_SetVoiceByName(_languages()[accent].encode())
        library.espeak_TextToPhonemes.restype = ctypes.c_char_p
        for letter in sorted(letters):
            phonemes = library.espeak_TextToPhonemes(ctypes.byref(ctypes.c_char_p(letter.encode())), _UTF8, 0)
            if not letter.isascii() and _NAMED_LETTER.search(phonemes or b""):
                unreadable.add(letter)
    return unreadable


def _speakable(text: str, accent: str) -> str:
    # Control characters start espeak's own commands, and [[ starts its phoneme notation.
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]|\[(?=\[)", " ", unicodedata.normalize("NFC", text))
    return _kana(text) if accent == "ja" else text


def _kana(text: str) -> str:
    """Guess a reading in kana, which is all that espeak reads. It serves a spoken reply, but not a build."""
    words = []
    node = _japanese_tagger().parseToNode(text)
    while node:
        features = node.feature.split(",")
        words.append(features[8] if node.surface and len(features) > 8 else node.surface)
        node = node.next
    return " ".join(words)


@cache
def _japanese_tagger() -> Any:
    try:
        import ipadic
        import MeCab
    except ImportError:
        raise MissingExtra("espeak in Japanese", "offline") from None
    return MeCab.Tagger(ipadic.MECAB_ARGS)


@contextmanager
def _fresh_library() -> Iterator[tuple[ctypes.CDLL, int]]:
    """Load the library for one text: nothing else resets the oscillators that carry over to the next."""
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    try:
        with _short_data_path() as data:
            rate = library.espeak_Initialize(_SYNCHRONOUS, 0, os.fsencode(data), _DONT_EXIT)
            if rate <= 0:
                raise InputError("espeak's voice data is damaged. Reinstall the espeakng-loader package.")
            try:
                yield library, rate
            finally:
                library.espeak_Terminate()
    finally:
        getattr(_ctypes, "FreeLibrary" if sys.platform == "win32" else "dlclose")(library._handle)


@contextmanager
def _short_data_path() -> Iterator[Path]:
    data = Path(espeakng_loader.get_data_path())
    if len(os.fsencode(data)) <= _LONGEST_PATH or sys.platform == "win32":
        yield data
        return
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, data.name)
        link.symlink_to(data)
        yield link


@cache
def _languages() -> dict[str, str]:
    """Map each language code that espeak speaks to its voice file."""
    files = sorted(
        path for path in Path(espeakng_loader.get_data_path(), "lang").rglob("*") if path.is_file()
    )
    declared = {
        code.lower(): path.name
        for path in files
        for code in re.findall(r"^language\s+(\S+)", path.read_text("utf-8", "replace"), re.MULTILINE)[:1]
    }
    return declared | {path.name.lower(): path.name for path in files}


@cache
def _variants() -> frozenset[str]:
    return frozenset(path.name for path in Path(espeakng_loader.get_data_path(), "voices", "!v").iterdir())
