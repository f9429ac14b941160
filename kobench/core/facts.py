"""The metadata that code acts on, as typed fields. An item stores them among its other metadata."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Facts:
    """The metadata of an item that code acts on, as typed fields."""

    # The clip and its answers before a fact in it was altered.
    original_audio: str | None = None
    original_answers: tuple[str, ...] = ()
    # The quarter of the clip that holds the answer, from 1 to 4.
    evidence_quartile: int | None = None
    # The dialogue of which this item is an earlier turn.
    turn_of: str | None = None
    speaker: str | None = None
    speakers: tuple[str, ...] = ()
    speaker_count: int = 1
    voice_gender: str | None = None
    # "neural", "formant", "recording" or "unknown"; the synthesizer's spec; and the voice's licence.
    voice_kind: str = ""
    voice_engine: str = ""
    voice_licence: str = ""
    split: str = ""
    # The corpus recordings that a native question's clip is made of.
    recordings: tuple[str, ...] = ()
    # The rulebook's rules that fired.
    rules: tuple[str, ...] = ()
    # How a spoken reply should sound.
    reply_pace: str = ""
    reply_honorific: str = ""

    @classmethod
    def of(cls, metadata: Mapping[str, Any]) -> "Facts":
        """Read the facts in an item's metadata.

        A user's column may bear one of these names and hold something else, which is then left out.
        """
        names = (name for name in _FACT_READERS.keys() & metadata.keys() if metadata[name] not in (None, ""))
        values = {name: _FACT_READERS[name](metadata[name]) for name in names}
        return cls(**{name: value for name, value in values.items() if value is not None})


def _texts(value: object) -> tuple[str, ...] | None:
    return tuple(str(entry) for entry in value if entry) if isinstance(value, list | tuple) else None


def _count(value: object) -> int | None:
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.isdecimal() else None


def _one_or_more_texts(value: object) -> tuple[str, ...] | None:
    return _texts(value if isinstance(value, list | tuple) else [value])


_READERS_BY_TYPE: dict[object, Any] = {tuple[str, ...]: _texts, int: _count, int | None: _count}
_FACT_READERS = {name: _READERS_BY_TYPE.get(kind, str) for name, kind in Facts.__annotations__.items()}
_FACT_READERS["original_answers"] = _one_or_more_texts
