"""What can be seen to be wrong with a spoken clip without recognizing its words."""

import unicodedata

import numpy as np

from kobench.audio.clip import Clip
from kobench.audio.measure import FRAME_SECONDS, frame_levels, speech_frames, speech_seconds

_LEAST_SPEECH = 0.06
_LONGEST_PAUSE = 3.0
_CLIPPED_SHARE = 0.002
# A voice that ends by itself fades at least this many dB under its usual level, or into the background.
_FADE, _ABOVE_BACKGROUND = 12.0, 9.0
# Syllables a second, well outside what people and synthesizers do, and the slack for very short texts.
_SLOWEST, _FASTEST = 1.8, 11.0
_SLACK_SECONDS = 1.0
_LETTERS_A_SYLLABLE = 3.0


def clip_faults(clip: Clip, text: str, language: str) -> tuple[str, ...]:
    """List what is wrong with a spoken clip, as far as that shows without recognizing its words.

    The codes are empty, silent, clipped, cut_off, too_short, too_long and long_silence.
    `text` is what the clip should say. Without one, the length is not judged.
    """
    if clip.seconds < FRAME_SECONDS:
        return ("empty",)
    levels = frame_levels(clip)
    speaking = speech_frames(levels)
    if speaking.sum() * FRAME_SECONDS < _LEAST_SPEECH:
        return ("silent",)
    fewest, most = _syllables(text, language)
    seconds = speech_seconds(clip)
    pauses = np.diff(np.flatnonzero(speaking), prepend=-1, append=len(speaking)) * FRAME_SECONDS
    faded = max(np.median(levels[speaking]) - _FADE, np.percentile(levels, 5) + _ABOVE_BACKGROUND)
    faults = {
        "clipped": _is_clipped(clip),
        "cut_off": _last_level(clip) > faded,
        "too_short": seconds < (fewest - 1) / _FASTEST,
        "too_long": most > 0 and seconds > most / _SLOWEST + _SLACK_SECONDS,
        "long_silence": pauses.max() > _LONGEST_PAUSE,
    }
    return tuple(code for code, present in faults.items() if present)


def _is_clipped(clip: Clip) -> bool:
    """Say whether the waveform has flat tops at its peak, which stay when the volume is turned down."""
    size = np.abs(clip.samples)
    top = size >= min(float(size.max()), 1.0) * 0.995
    return bool((top[1:] & top[:-1]).mean() > _CLIPPED_SHARE)


def _last_level(clip: Clip) -> float:
    return float(frame_levels(Clip(clip.samples[-round(FRAME_SECONDS * clip.rate) :], clip.rate))[-1])


def _syllables(text: str, language: str) -> tuple[float, float]:
    """Estimate the fewest and the most syllables that the text is likely to take."""
    fewest = most = 0.0
    for character in unicodedata.normalize("NFC", text):
        category = unicodedata.category(character)
        if category.startswith("N"):
            low, high = 0.7, 3.0
        elif category.startswith("S") or character in "%&#@*/\\":
            low, high = 0.0, 3.0
        elif not category.startswith(("L", "M")):
            continue
        elif unicodedata.east_asian_width(character) == "W":
            kanji = language == "ja" and unicodedata.name(character, "").startswith("CJK")
            low, high = 1.0, 2.0 if kanji else 1.0
        else:
            # A capital may be spelled out, and scripts without case often leave vowels unwritten.
            low, high = 1 / _LETTERS_A_SYLLABLE, 0.4 if character.islower() else 1.0
        fewest, most = fewest + low, most + high
    return fewest, most
