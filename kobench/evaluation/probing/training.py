"""Splitting clips so that nothing held out is trained on, and training a connector in resumable steps."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kobench.audio.clip import Samples
from kobench.core.errors import InputError
from kobench.core.hashing import file_digest, fingerprint, seeded
from kobench.core.items import Item, Record
from kobench.evaluation.encoders import Encodings
from kobench.evaluation.settings import ProbeSettings
from kobench.evaluation.trials import as_transcription
from kobench.languages.transcripts import normalize_transcript

if TYPE_CHECKING:
    from kobench.evaluation.probing.connector import Probe

_SECONDS_BETWEEN_SAVES = 60
_WARM_UP = 0.1
# A transcript may run this much denser than any that was trained on before it is cut off.
_DENSER = 1.25
_DEFAULTS = ProbeSettings()


class Schedule(Record):
    """The settings that shape a training, in the form that a probe's run stores."""

    steps: int = _DEFAULTS.steps
    batch_size: int = _DEFAULTS.batch_size
    learning_rate: float = _DEFAULTS.learning_rate
    held_out: float = _DEFAULTS.held_out
    seed: int = _DEFAULTS.seed

    def rate_at(self, step: int) -> float:
        """Give a step's learning rate, which rises over the first tenth of the steps and then falls to 0."""
        return self.learning_rate * min((step + 1) / max(1, _WARM_UP * self.steps), 1 - step / self.steps)


@dataclass(frozen=True)
class Trainer:
    """Trains and measures a probe on items whose clips have been encoded."""

    probe: "Probe"
    encodings: Encodings

    def frames(self, item: Item) -> Samples:
        """Give the encoder's output for an item's clip."""
        return self.encodings.of(Path(item.audio or ""))

    def check_lengths(self, items: Sequence[Item]) -> None:
        """Refuse a clip that, with its transcript, does not fit into the LLM's context."""
        for item in items:
            if len(self.probe.tokens(item.answers[0])) > self.probe.room_after(self.frames(item)):
                raise InputError(f"The clip of {item.id} is longer than the LLM can read. Cut it into parts.")

    def tokens_a_frame(self, items: Sequence[Item]) -> float:
        """Give the most tokens that a transcript may have for each frame of its clip."""
        return _DENSER * max(
            len(self.probe.tokens(item.answers[0])) / len(self.frames(item)) for item in items
        )

    def train(
        self,
        items: Sequence[Item],
        schedule: Schedule,
        save: Callable[[], None],
        on_progress: Callable[[int, int | None], None],
    ) -> None:
        """Train from the probe's last saved step to the end of the schedule, saving now and then."""
        saved_at, epoch, order = time.monotonic(), -1, list(items)
        for step in range(len(self.probe.losses), schedule.steps):
            batch = []
            # A batch depends on its step alone, so a resumed training equals an unbroken one.
            for place in range(step * schedule.batch_size, (step + 1) * schedule.batch_size):
                if epoch != place // len(items):
                    epoch = place // len(items)
                    order = seeded("epoch", schedule.seed, epoch).sample(items, len(items))
                batch.append(order[place % len(items)])
            self.probe.step([(self.frames(item), item.answers[0]) for item in batch], schedule.rate_at(step))
            if step + 1 == schedule.steps or time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                save()
                saved_at = time.monotonic()
            on_progress(step + 1, schedule.steps)

    def loss(self, items: Sequence[Item], heard: Sequence[Item] | None = None) -> float:
        """Measure the transcripts' cross-entropy a token, given their own clips or those of `heard`."""
        texts = [item.answers[0] for item in items]
        losses = [
            self.probe.loss((self.frames(clip), text))
            for clip, text in zip(heard or items, texts, strict=True)
        ]
        return float(np.average(losses, weights=[len(self.probe.tokens(text)) for text in texts]))


@dataclass(frozen=True)
class Split:
    """The clips to train on and those to score on. Each item's first answer is its transcript."""

    train: list[Item]
    held_out: list[Item]
    notes: list[str]


def speakers_of(item: Item) -> set[str]:
    """Name everyone who speaks in an item's clip, as far as its labels say."""
    named = (item.facts.speaker, *item.facts.speakers)
    return {str(speaker) for speaker in named if speaker not in (None, "")}


def split_items(items: Iterable[Item], share: float, seed: int) -> Split:
    """Hold out a share of the clips, so that no held-out speaker or sentence is trained on."""
    clips, notes = _transcribed(items)
    by_language: dict[str, list[Item]] = defaultdict(list)
    for item in clips:
        by_language[item.language].append(item)
    held_out: list[Item] = []
    held_speakers: set[str] = set()
    for language, in_language in by_language.items():
        by_speaker = len({min(speakers_of(item)) for item in in_language if speakers_of(item)}) > 1
        chosen = _held_out(in_language, by_speaker, share, seed)
        held_out += chosen
        if by_speaker:
            held_speakers.update(*map(speakers_of, chosen))
        if not by_speaker or not all(map(speakers_of, in_language)):
            notes.append(
                f"The {language} clips have one speaker or unnamed ones, so a held-out voice may be one that "
                "was trained on. A `speaker` column with several speakers prevents that."
            )
    held_words = set(map(_words, held_out))
    train = [
        item for item in clips if _words(item) not in held_words and not speakers_of(item) & held_speakers
    ]
    overlap = len(clips) - len(train) - len(held_out)
    if overlap:
        notes.append(
            f"{overlap} clips are not trained on: they share a speaker or words with a held-out one."
        )
    if not train or not held_out:
        raise InputError(
            f"{len(clips)} transcribed clips cannot be split into some to train on and others to hold out. "
            "Name a table with `audio` and `text` columns, and with more speakers and sentences."
        )
    return Split(train, held_out, notes)


def _transcribed(items: Iterable[Item]) -> tuple[list[Item], list[str]]:
    clips: dict[str, Item] = {}
    total = 0
    for item in items:
        total += 1
        if not item.audio or item.is_untranslated or not (item.question or item.task == "asr"):
            continue
        clip = item if item.task == "asr" else as_transcription(item)
        if clip.answers and _words(clip):
            clips.setdefault(file_digest(Path(item.audio)), clip.replace(turns=(), instruction=""))
    unused = total - len(clips)
    note = f"{unused} of {total} items are left out: they lack audio or a transcript, or repeat a clip."
    return list(clips.values()), [note] if unused else []


def _held_out(items: list[Item], by_speaker: bool, share: float, seed: int) -> list[Item]:
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        speakers = speakers_of(item) if by_speaker else set()
        groups[f"speaker:{min(speakers)}" if speakers else f"item:{item.source_id}"].append(item)
    chosen: list[Item] = []
    # The last group always stays for training.
    for key in sorted(groups, key=lambda key: fingerprint("held-out", seed, key))[:-1]:
        if chosen and len(chosen) + len(groups[key]) / 2 > share * len(items):
            break
        chosen += groups[key]
    return chosen


def _words(item: Item) -> str:
    return "".join(normalize_transcript(item.answers[0], item.language).split())
