"""`kobench probe`: train a connector between a frozen encoder and a frozen LLM, and score its transcripts."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from kobench.audio.clip import Samples
from kobench.backends.base import Reply, Request
from kobench.backends.hf import HuggingFaceModel
from kobench.backends.local import HfCheckpoint
from kobench.core import storage
from kobench.core.cache import FILE_NAME, Cache
from kobench.core.errors import InputError
from kobench.core.hashing import file_digest, fingerprint, seeded
from kobench.core.items import Item, Record
from kobench.core.runs import BenchmarkInfo, Result, Run, RunManifest
from kobench.core.scheduler import Lane, Scheduler
from kobench.core.secrets import redact
from kobench.data.benchmarks import Benchmark, ItemStore
from kobench.evaluation.encoders import Encodings, check_destination, open_encoder
from kobench.evaluation.runner import Evaluation, Progress, run_evaluation
from kobench.evaluation.settings import EvalSettings, ProbeSettings
from kobench.evaluation.trials import as_transcription
from kobench.languages.transcripts import normalize_transcript

if TYPE_CHECKING:
    from kobench.evaluation.connector import Probe

SUMMARY, CONNECTOR, UNTRAINED = "probe.json", "connector.pt", "untrained"
# The encoder's frames have a folder of their own: they are large, and can be deleted without loss.
_FRAMES = "frames"
_COMMAND = "probe"
# Raise this with any change that can change a trained connector or a transcript.
_VERSION = 1
_TRAINING_SAMPLE = 200
_SPARE_TOKENS = 8
_SECONDS_BETWEEN_SAVES = 60
_WARM_UP = 0.1
# A transcript may run this much denser than any that was trained on before it is cut off.
_DENSER = 1.25
# The settings that shape a training, and so are part of the connector's identity.
_SCHEDULE = ("steps", "batch_size", "learning_rate", "held_out", "seed")


def _learning_rate(settings: ProbeSettings, step: int) -> float:
    """Give a step's learning rate, which rises over the first tenth of the steps and then falls to 0."""
    rising, falling = (step + 1) / max(1, _WARM_UP * settings.steps), 1 - step / settings.steps
    return settings.learning_rate * min(rising, falling)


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
        self, items: Sequence[Item], settings: ProbeSettings, save: Callable[[], None], on_progress: Progress
    ) -> None:
        """Train from the probe's last saved step to the end, saving now and then."""
        saved_at, epoch, order = time.monotonic(), -1, list(items)
        for step in range(len(self.probe.losses), settings.steps):
            batch = []
            # A batch depends on its step alone, so a resumed training equals an unbroken one.
            for place in range(step * settings.batch_size, (step + 1) * settings.batch_size):
                if epoch != place // len(items):
                    epoch = place // len(items)
                    order = seeded("epoch", settings.seed, epoch).sample(items, len(items))
                batch.append(order[place % len(items)])
            examples = [(self.frames(item), item.answers[0]) for item in batch]
            self.probe.step(examples, _learning_rate(settings, step))
            if step + 1 == settings.steps or time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                save()
                saved_at = time.monotonic()
            on_progress(step + 1, settings.steps)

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


class Measured(Record):
    """The losses and scores of the connector at one step. A loss is the cross-entropy a token, in nats."""

    train_loss: float
    held_out_loss: float
    # With each transcript given another clip. If this is no higher, the LLM is not using the audio.
    mismatched_loss: float | None
    results: tuple[Result, ...]


class ProbeSummary(Record):
    """What `kobench probe` stores: the training, and the connector before and after it."""

    format: str = "kobench-probe"
    version: int = 1
    model: str
    parameters: int
    train_clips: int
    held_out_clips: int
    held_out_speakers: tuple[str, ...]
    step_losses: tuple[float, ...]
    untrained: Measured
    trained: Measured
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Transcriber:
    """The probe as a model, so that the runner asks and scores it like any other."""

    trainer: Trainer
    identity: dict[str, Any]
    tokens_a_frame: float
    kind: Literal["recognizer"] = "recognizer"
    lane: Lane = field(default_factory=lambda: Lane(_COMMAND, local_slots=1))

    async def respond(self, request: Request) -> Reply:
        sound = request.messages[-1].audio
        assert sound is not None and isinstance(sound.source, Path)
        frames = self.trainer.encodings.of(sound.source)
        most = round(self.tokens_a_frame * len(frames)) + _SPARE_TOKENS
        text, truncated = self.trainer.probe.transcribe(frames, most)
        return Reply(text, truncated=truncated)

    async def close(self) -> None:
        pass


Stages = Callable[[str], AbstractContextManager[Progress]]


async def run_probe(
    settings: ProbeSettings, benchmarks: Sequence[Benchmark], out: Path, stage: Stages
) -> ProbeSummary:
    """Train a connector, and score its transcripts before and after. `stage` opens a progress bar."""
    model_settings = settings.model_settings()
    source, encoder = _llm_source(settings.llm), open_encoder(settings.encoder, model_settings)
    split = split_items(_all_items(benchmarks), settings.held_out, settings.seed)
    check_destination(out, _COMMAND, SUMMARY, CONNECTOR, UNTRAINED, _FRAMES)

    from kobench.backends.hf.inference import CheckpointLoader
    from kobench.evaluation.connector import Probe

    dtype = model_settings.choice("dtype", "auto", "float32", "float16", "bfloat16")
    loader = CheckpointLoader(source, model_settings.choice("device", "auto", "cpu", "cuda"), dtype)
    name = f"probe:{settings.encoder}+{settings.llm}"
    identity = {
        "backend": _COMMAND,
        "version": _VERSION,
        "encoder": encoder.identity,
        "llm": [source.name, source.version, dtype],
        "data": _revision(split.train),
        **{setting: getattr(settings, setting) for setting in _SCHEDULE},
    }
    # The runner locks the folder itself while it scores.
    with storage.locked(out / _FRAMES), Cache(out / _FRAMES / FILE_NAME) as cache:
        encodings, clips = Encodings(encoder, Scheduler(cache), pooled=False), [*split.train, *split.held_out]
        try:
            with stage("Encoding") as on_progress:
                await encodings.prepare([Path(item.audio or "") for item in clips], on_progress)
        finally:
            await encoder.close()
        width = encodings.of(Path(clips[0].audio or "")).shape[1]
        probe = Probe(loader, width, settings.learning_rate, settings.seed)
        trainer = Trainer(probe, encodings)
        trainer.check_lengths(clips)
        Run(out).save(RunManifest(model=name, identity=identity))
        (out / SUMMARY).unlink(missing_ok=True)

        async def measured(label: str, steps: int, folder: Path) -> Measured:
            model = _Transcriber(trainer, identity | {"steps": steps}, trainer.tokens_a_frame(split.train))
            evaluation = Evaluation.open(
                EvalSettings(name=label, out=folder, same_model=True),
                model=model,
                benchmarks=[_held_out_benchmark(benchmarks, split)],
            )
            with stage("Transcribing") as on_progress:
                await run_evaluation(evaluation, on_progress)
            key = fingerprint("losses", model.identity, _revision(split.held_out))
            losses = cache.get(key)
            if losses is None:
                losses = _losses(trainer, split, settings.seed)
                cache.put(key, losses)
            return Measured(**losses, results=Run(folder).manifest().results)

        untrained = await measured(f"{name} (untrained)", 0, out / UNTRAINED)
        key = fingerprint(identity)
        probe.resume(out / CONNECTOR, key)
        with stage("Training") as on_progress:
            trainer.train(split.train, settings, lambda: probe.save(out / CONNECTOR, key), on_progress)
        summary = ProbeSummary(
            model=name,
            parameters=probe.parameters,
            train_clips=len(split.train),
            held_out_clips=len(split.held_out),
            held_out_speakers=tuple(sorted({name for item in split.held_out for name in speakers_of(item)})),
            step_losses=tuple(probe.losses),
            untrained=untrained,
            trained=await measured(name, settings.steps, out),
            notes=(*(note for benchmark in benchmarks for note in benchmark.notes), *split.notes),
        )
        storage.write_json(out / SUMMARY, summary.model_dump(mode="json"))
    return summary


def _llm_source(spec: str) -> HfCheckpoint:
    kind, _, name = spec.partition(":")
    if kind == "hf" and name and HuggingFaceModel(name).kind == "text":
        source = HfCheckpoint.find(name)
        if not source.config.get("is_encoder_decoder"):
            return source
    raise InputError(
        f"{redact(spec)!r} cannot be probed through. Name a decoder-only text model as hf:ORG/NAME, such as "
        "hf:HuggingFaceTB/SmolLM2-135M-Instruct."
    )


def _all_items(benchmarks: Sequence[Benchmark]) -> Iterator[Item]:
    """List the items, with their benchmark's name before each id where there are several benchmarks."""
    for benchmark in benchmarks:
        for item in benchmark.items():
            yield item.replace(id=f"{benchmark.info.name}/{item.id}") if len(benchmarks) > 1 else item


def _revision(items: Sequence[Item]) -> str:
    return fingerprint([(file_digest(Path(item.audio or "")), item.answers[0]) for item in items])[:12]


def _held_out_benchmark(benchmarks: Sequence[Benchmark], split: Split) -> Benchmark:
    name = f"{benchmarks[0].info.family} (held out)"
    paired = all(benchmark.info.paired for benchmark in benchmarks)
    info = BenchmarkInfo(name=name, family=name, paired=paired, revision=_revision(split.held_out))
    return Benchmark(info, ItemStore(split.held_out), tuple(split.notes))


def _losses(trainer: Trainer, split: Split, seed: int) -> dict[str, Any]:
    sample = seeded("train-loss", seed).sample(split.train, min(_TRAINING_SAMPLE, len(split.train)))
    # Neighbours in language and length swap clips, so that neither gives the swap away.
    held_out = sorted(split.held_out, key=lambda item: (item.language, len(trainer.frames(item))))
    others: list[Item] = []
    for language in sorted({item.language for item in held_out}):
        items = [item for item in held_out if item.language == language]
        for first, second in zip(items[::2], items[1::2], strict=False):
            others += [second, first]
        if len(items) % 2 and len(items) > 1:
            others.append(items[-2])
    return {
        "train_loss": trainer.loss(sample),
        "held_out_loss": trainer.loss(held_out),
        "mismatched_loss": trainer.loss(held_out, others) if len(others) == len(held_out) else None,
    }
