"""The item, which is one question, with its typed metadata and the conditions under which it is presented."""

from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from kobench.core.hashing import fingerprint

CLASSES = {
    "gender": ("female", "male"),
    "age": ("under_20", "20_to_39", "40_to_59", "over_59"),
    "noise": ("quiet", "moderate", "noisy"),
}
# The label that a native question's key rests on, by the question's subset.
LABEL_ASKED = {"gender": "gender", "age": "age", "dialect": "dialect", "honorific_level": "honorific"}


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


SOURCE_LANGUAGE = "en"

# The flag of an item that still holds its source's text, because no translation could be had.
UNTRANSLATED = "untranslated"
# The flag or drop code of an item that lost a call. Running the same command again retries it.
CALL_FAILED = "call_failed"
# The flag of a question whose key was measured, or rests on a model's transcript.
ESTIMATED_KEY = "estimated_key"

Origin = Literal["corpus", "measured", "model-labelled", "reviewed"]


class Record(BaseModel):
    """The base of every stored record: frozen, and refusing fields that it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def replace(self, **changes: Any) -> Self:
        """Copy the record with other values. They are not validated, so pass tuples for tuples."""
        return self.model_copy(update=changes)


class Event(Record):
    """One step in an item's history. It has no time, so that equal work gives equal files."""

    stage: str
    detail: dict[str, Any] = {}


class Flag(Record):
    """A doubt that a person should settle."""

    stage: str
    code: str
    message: str


class AudioCheck(Record):
    """What the recognizer heard in a clip, and its character error rate on 0-100."""

    asr: str
    transcript: str
    # None where no recognizer was used, and only the waveform was checked.
    error_rate: float | None
    problems: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.problems


class Constraint(Record):
    """A machine-checkable instruction, as in IFEval: its type and arguments."""

    type: str
    arguments: dict[str, Any] = {}


class Turn(Record):
    """An earlier exchange of a dialogue. The item's own question is the last turn."""

    question: str = ""
    spoken: str | None = None
    audio: str | None = None
    speaker: str | None = None
    reply: str = ""
    answers: tuple[str, ...] = ()
    check: AudioCheck | None = None


class Review(Record):
    """What people decided about an item. It is `stale` if the item has changed since."""

    status: Literal["accepted", "edited", "rejected"]
    reviewers: tuple[str, ...] = ()
    at: str | None = None
    reason: str = ""
    stale: bool = False


class Item(Record):
    """One question in one language. `id` is unique within a benchmark's language."""

    id: str
    source_id: str
    language: str
    task: str = "qa"
    subset: str = ""
    # What the audio says, as written. For a question about a recording, that is the transcript.
    question: str = ""
    # The clip's very words, where known: what was synthesized, or the script of a source's recording.
    spoken: str | None = None
    # Sent as text under every condition. For a question about a recording, the question itself.
    instruction: str = ""
    # Relative to the build's folder in a build; absolute once loaded for evaluation.
    audio: str | None = None
    voice: str | None = None
    check: AudioCheck | None = None
    options: tuple[str, ...] = ()
    # Whether the audio reads the options out. If not, they are sent as text beside it.
    options_spoken: bool = False
    # Any one of these is right. With options, it is the one right letter.
    answers: tuple[str, ...] = ()
    # A reply that has every member of one of these groups is right too.
    all_of: tuple[tuple[str, ...], ...] = ()
    # Set where the reply is not in `language`, as in speech translation.
    answer_language: str | None = None
    constraints: tuple[Constraint, ...] = ()
    turns: tuple[Turn, ...] = ()
    # The translation asks something else than its source, so the paired gap leaves it out.
    meaning_changed: bool = False
    # A plain default would be deep-copied for every item.
    metadata: dict[str, Any] = Field(default_factory=dict)
    origins: dict[str, Origin] = Field(default_factory=dict)
    flags: tuple[Flag, ...] = ()
    review: Review | None = None
    history: tuple[Event, ...] = ()

    @property
    def facts(self) -> Facts:
        return Facts.of(self.metadata)

    @property
    def key(self) -> int | None:
        """The index of the right option."""
        return LETTERS.index(self.answers[0]) if self.options and self.answers else None

    @property
    def answer_texts(self) -> tuple[str, ...]:
        """The answers in words, also where the answer is an option's letter."""
        return self.answers if self.key is None else (self.options[self.key],)

    @property
    def transcript(self) -> str:
        """All that the clip says, as written."""
        if self.spoken and self.audio and self.voice is None:
            return self.spoken
        return (
            f"{self.question}\n{lettered(self.options)}"
            if self.options and self.options_spoken
            else self.question
        )

    @property
    def reply_language(self) -> str:
        return self.answer_language or self.language

    @property
    def is_untranslated(self) -> bool:
        return any(flag.code == UNTRANSLATED for flag in self.flags)

    @property
    def has_estimated_key(self) -> bool:
        """Whether the key was measured or written by a model, and waits for a person to confirm it."""
        return any(flag.code == ESTIMATED_KEY for flag in self.flags)

    def evolve(self, stage: str, detail: dict[str, Any] | None = None, /, **changes: Any) -> Self:
        """Return the item after a stage, with its changes and one more entry in its history."""
        return self.replace(history=(*self.history, Event(stage=stage, detail=detail or {})), **changes)

    def flagged(self, stage: str, code: str, message: str) -> Self:
        """Return the item with one more doubt for a person to settle."""
        return self.replace(flags=(*self.flags, Flag(stage=stage, code=code, message=message)))

    def content_hash(self) -> str:
        """Hash all that a reviewer judges. Stored reviews depend on this never changing."""
        return fingerprint(
            [self.question, self.spoken, self.instruction, self.audio, self.options, self.answers],
            self.all_of,
            [(constraint.type, constraint.arguments) for constraint in self.constraints],
            [(turn.question, turn.audio, turn.reply, turn.answers) for turn in self.turns],
        )


class Drop(Record):
    """An item that is not in the build, and why. `item` is its last state, if it got that far."""

    id: str
    source_id: str
    language: str
    stage: str
    code: str
    reason: str
    item: Item | None = None

    @classmethod
    def of(cls, item: Item, stage: str, code: str, reason: str) -> Self:
        """Record that a stage took this item out of the build."""
        return cls(
            id=item.id,
            source_id=item.source_id,
            language=item.language,
            stage=stage,
            code=code,
            reason=reason,
            item=item,
        )


def letter(index: int) -> str:
    """Return the letter of the option at this index: A for 0."""
    return LETTERS[index]


def lettered(options: tuple[str, ...]) -> str:
    """Write options as models are shown them, with one `A. text` on each line."""
    return "\n".join(f"{letter(index)}. {option}" for index, option in enumerate(options))


Mode = Literal["speech", "text", "transcript", "silence", "mismatched", "original"]


class Condition(Record):
    """One way of presenting an item: as speech or as text, with which noise, rotation, prompt and sample.

    Under `transcript` the model reads what the run's reference recognizer heard in the clip.
    `mismatched` plays another item's audio; `original` plays the clip before a fact in it was altered.
    """

    mode: Mode = "speech"
    # Such as `white:10`. Empty means clean audio.
    degradation: str = ""
    # The options move this many places down the list, wrapping around.
    rotation: int = 0
    # Which of the benchmark's prompts is used.
    prompt: int = 0
    # Which of an item's samples this is. An item's samples, like its prompts, are one observation.
    sample: int = 0

    @property
    def is_plain(self) -> bool:
        """Whether the audio is clean and the options are in their published order."""
        return not self.degradation and not self.rotation

    def __str__(self) -> str:
        rotation = f"rotate:{self.rotation}" if self.rotation else ""
        return "+".join(part for part in (self.mode, self.degradation, rotation) if part)
