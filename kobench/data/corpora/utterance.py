"""One stretch of speech as a corpus describes it, before its audio is opened."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any
from unicodedata import normalize

from kobench.core.errors import InputError
from kobench.data.tables.cells import as_text

_UNKNOWN = re.compile(
    r"|-|\?|n/a|na|nan|none|null|unknown|unk|others?|notprovided|미상|불명|없음|해당없음|모름|알수없음|기타"
)
# Labelling tools let neighbouring segments touch.
_OVERLAP_SECONDS = 0.1
# A stated length beyond this is in another unit, such as milliseconds or bytes.
_LONGEST_SECONDS = 1000


@dataclass(frozen=True, slots=True)
class Utterance:
    """A clip or a segment of a corpus, with what its labels say about it."""

    id: str
    audio: Path | bytes | None
    text: str = ""
    # Seconds into the audio. With no end, it runs to the end of the file.
    start: float = 0.0
    end: float | None = None
    speaker: str = ""
    # Set where a speaker's name, such as `A`, holds only within one file.
    scope: str = ""
    # The occasion of recording: a talk, a chapter or a call.
    session: str = ""
    # How many people speak, where the corpus says.
    speakers: int | None = None
    gender: str = ""
    age: str = ""
    dialect: str = ""
    honorific: str = ""
    # Every other column that holds a text or a number, by its name in lower case.
    labels: Mapping[str, str] = field(default_factory=dict)
    # The channel that a manifest names, from 0. None: all of them, mixed.
    channel: int | None = None
    # How long the corpus says that the whole audio file is, which a damaged copy may contradict.
    labelled_seconds: float | None = None
    # The code and reason of a drop that the reader already knows of.
    problem: tuple[str, str] | None = None


def known(label: str) -> str:
    """Give a label, or "" where it only says that nobody knows."""
    if _UNKNOWN.fullmatch("".join(label.casefold().split())):
        return ""
    # pandas writes the 2 of a column with gaps as 2.0.
    return label.removesuffix(".0") if label.removesuffix(".0").isdecimal() else label


def described(label: Callable[[str], str]) -> dict[str, Any]:
    """Read an utterance's fields that say who speaks and how."""
    return {name: known(label(name)) for name in ("speaker", "gender", "age", "dialect", "honorific")}


def labels_of(values: Mapping[str, object]) -> dict[str, str]:
    """Keep those values that are a known text or number, as an utterance's `labels`."""
    texts = {
        name: known(as_text(value)) for name, value in values.items() if isinstance(value, str | int | float)
    }
    return {name.lower(): text for name, text in texts.items() if text}


def unreadable(name: str, audio: Path | None, error: InputError) -> Utterance:
    """Stand in for an utterance whose transcript cannot be read, so that it is dropped with that reason."""
    return Utterance(name, audio, problem=("unreadable_transcript", str(error)))


def seconds(text: object, place: str) -> float:
    """Read a time that is written as `12.5`, `12,5` or `0:00:12.5`."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", str(text)):
        point, whole = (str(text).replace(",", mark) for mark in (".", ""))
        raise InputError(
            f"{place}: the time {text!r} could be {point} or {whole} seconds. Write the one meant."
        )
    try:
        parts = [float(part) for part in normalize("NFKC", str(text)).replace(",", ".").split(":")]
    except ValueError:
        parts = [math.nan]
    total = sum(part * 60.0**power for power, part in enumerate(reversed(parts[-3:])))
    if not math.isfinite(total) or len(parts) > 3:
        raise InputError(f"{place}: {str(text)[:40]!r} is not a time. Give seconds, such as 12.5.")
    return total


def stated_seconds(value: object) -> float | None:
    """Read the length that a label gives its audio. Returns None unless it is plausibly in seconds."""
    try:
        length = float(str(value))
    except ValueError:
        return None
    return length if 0 < length < _LONGEST_SECONDS else None


def marking_overlaps(segments: Iterable[Utterance]) -> Iterator[Utterance]:
    """Put each file's segments in time order, and give a problem to those in which two people speak."""
    tracks: dict[object, list[Utterance]] = {}
    for segment in segments:
        tracks.setdefault((segment.session, segment.channel), []).append(segment)
    return chain.from_iterable(map(_of_one_track, tracks.values()))


def _of_one_track(segments: list[Utterance]) -> Iterator[Utterance]:
    ordered = sorted(segments, key=lambda segment: segment.start)
    spoken_over: set[int] = set()
    for index, segment in enumerate(ordered):
        for later in range(index + 1, len(ordered)):
            if segment.end is not None and ordered[later].start >= segment.end - _OVERLAP_SECONDS:
                break
            if ordered[later].speaker != segment.speaker:
                spoken_over |= {index, later}
    for index, segment in enumerate(ordered):
        overlap = ("overlapping_speech", "Another speaker talks at the same time.")
        yield replace(segment, problem=overlap) if index in spoken_over else segment
