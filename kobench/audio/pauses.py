"""Splits long audio where it is quietest, so that no word is cut in two."""

from collections.abc import Iterator

import numpy as np

from kobench.audio.clip import Clip
from kobench.audio.measure import FRAME_SECONDS, frame_levels

_PAUSE_FRAMES = 12


def split_at_pauses(clip: Clip, longest: float) -> Iterator[Clip]:
    """Cut a clip at its pauses into pieces of at most `longest` seconds, which join up to the whole."""
    most = int(longest * clip.rate)
    rest = clip.samples
    while len(rest) > most:
        # Leave enough for the last piece to be more than a word.
        cut = quietest_point(Clip(rest, clip.rate), most // 2, min(most, len(rest) - most // 6))
        yield Clip(rest[:cut], clip.rate)
        rest = rest[cut:]
    yield Clip(rest, clip.rate)


def quietest_point(clip: Clip, start: int, end: int) -> int:
    """Find the sample in the middle of the quietest quarter second between two samples."""
    levels = frame_levels(Clip(clip.samples[start:end], clip.rate))
    if len(levels) <= _PAUSE_FRAMES:
        return (start + end) // 2
    frame = int(np.convolve(levels, np.ones(_PAUSE_FRAMES), "valid").argmin()) + _PAUSE_FRAMES // 2
    return start + frame * round(FRAME_SECONDS * clip.rate)
