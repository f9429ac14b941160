"""Which items are asked under which conditions, and what each one looks like under them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Literal, Self, get_args

from kobench.audio.degrade import noise_folders, parse_degradations
from kobench.audio.files import audio_seconds
from kobench.core.builds import needs_review
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint, seeded
from kobench.core.items import Condition, Item, Mode, Record, letter
from kobench.core.runs import BenchmarkInfo, PaperProtocol, RunItem, RunManifest, voice_of
from kobench.data.benchmarks import Benchmark
from kobench.data.layouts.definitions import Definition, shipped, shipped_names
from kobench.evaluation.settings import AskingSettings
from kobench.languages.packs import PACK_FILE, Pack, failed_examples, using_packs

RECOGNIZER_TASKS = ("asr", "translation", "language_id")
# Under these, the altered fact is never heard, so the original answer is the right one.
_UNALTERED: tuple[Mode, ...] = ("silence", "original")
# Under these, the reply rests on the item's own clip.
_OWN_CLIP: tuple[Mode, ...] = ("speech", "transcript")
_NO_PROTOCOL = PaperProtocol()
# With fewer questions than this, even a perfect score's interval is more than ten points wide.
_FEW_QUESTIONS = 30

# A benchmark's name, one of its items, and a condition under which that is asked.
PlannedTrial = tuple[str, Item, Condition]
# Given an item that is about to be asked, it may raise `InputError`, or yield remarks on it.
ItemCheck = Callable[[BenchmarkInfo, Item], Iterable[str]]


class Presentation(Record):
    """How items reach the model, in the form that a run stores. `AskingSettings` describes the fields."""

    conditions: tuple[Mode, ...] = ("speech",)
    # "" is clean audio.
    degradations: tuple[str, ...] = ("",)
    # Where the recordings are, for each kind of degradation that is a folder's noise.
    noise_folders: dict[str, str] = {}
    rotate: bool = False
    prompts: int | None = None
    system_prompt: str = ""
    # None leaves these two to each benchmark's protocol.
    history: Literal["reference", "own"] | None = None
    score_turns: Literal["last", "each"] | None = None
    max_audio_seconds: float | None = None
    long_audio: Literal["error", "cut"] = "error"
    seed: int = 0
    samples: int = 1
    shots: int = 0

    @classmethod
    def from_settings(cls, settings: AskingSettings) -> Self:
        """Work out the presentation. What the user left out stays unset, so a file of replies can set it."""
        modes = get_args(Mode)
        if set(settings.conditions) - set(modes):
            raise InputError(
                f"{','.join(settings.conditions)!r} is not a list of conditions. Choose from "
                f"{', '.join(modes)}."
            )
        values: dict[str, Any] = {name: getattr(settings, name, None) for name in cls.model_fields}
        values["conditions"] = tuple(dict.fromkeys(settings.conditions)) or None
        # A degraded score says nothing without the clean one beside it.
        values["degradations"] = tuple(dict.fromkeys(("", *parse_degradations(settings.degrade))))
        values["noise_folders"] = noise_folders(settings.degrade)
        presentation = cls(**{name: value for name, value in values.items() if value is not None})
        if any(presentation.degradations) and not set(_OWN_CLIP) & set(presentation.conditions):
            raise InputError("--degrade changes only `speech` and `transcript`. Add one to --conditions.")
        return presentation

    @classmethod
    def of(cls, manifest: RunManifest) -> Self:
        """Read the presentation that a run stored."""
        return cls.model_validate(manifest.settings.get("presentation", {}))

    @property
    def needs_audio(self) -> bool:
        return self.conditions != ("text",)

    @property
    def cut_at(self) -> float | None:
        """The seconds at which longer clips are cut, or None where none is."""
        return self.max_audio_seconds if self.long_audio == "cut" else None

    def uses_own_history(self, info: BenchmarkInfo) -> bool:
        """Say whether the model answers a dialogue's earlier turns itself."""
        return (self.history or protocol_of(info).history) == "own"

    def scores_each_turn(self, info: BenchmarkInfo) -> bool:
        """Say whether a dialogue's earlier turns are scored too."""
        return (self.score_turns or protocol_of(info).score_turns) == "each"

    def seed_for(self, condition: Condition, temperature: float) -> int | None:
        """Choose the seed that a request is sent with.

        It is None where a seed could change nothing, or none was chosen, so that earlier replies stay cached.
        """
        if condition.sample:
            return seeded("sample", self.seed, condition.sample).getrandbits(31)
        if self.samples > 1 or (self.seed and temperature):
            return self.seed
        return None


def protocol_of(info: BenchmarkInfo) -> PaperProtocol:
    """Give a benchmark's protocol, or kobench's own way of asking for one that is not published."""
    return info.protocol or _NO_PROTOCOL


def shipped_part(name: str) -> Definition | None:
    """Find the definition of a shipped benchmark or subset by its name, such as `voicebench/bbh`."""
    group = name.partition("/")[0]
    if group not in shipped_names():
        return None
    return next((part for part in (*shipped(group).parts(), shipped(group)) if part.name == name), None)


def stored_or_shipped_protocol(info: BenchmarkInfo) -> PaperProtocol | None:
    """Give a benchmark's protocol. A run before version 3 stored none, so the shipped one stands in."""
    if info.protocol:
        return info.protocol
    part = shipped_part(info.name)
    return part.protocol if part else None


def using_language_packs(infos: Iterable[BenchmarkInfo]) -> AbstractContextManager[None]:
    """Make the language packs that these benchmarks carry hold inside the block, for prompts and replies."""
    return using_packs([Pack.model_validate(info.language_pack) for info in infos if info.language_pack])


def presented(item: Item, condition: Condition) -> Item:
    """Give the item with the options and the answer that hold under a condition."""
    if condition.mode in _UNALTERED and item.facts.original_answers:
        item = item.replace(answers=item.facts.original_answers, all_of=())
    if condition.rotation and item.key is not None:
        count = len(item.options)
        item = item.replace(
            options=tuple(item.options[(place - condition.rotation) % count] for place in range(count)),
            answers=(letter((item.key + condition.rotation) % count),),
        )
    return item


def as_transcription(item: Item) -> Item:
    """Turn a question into the task of writing it down, for a model that only transcribes."""
    metadata = {name: value for name, value in item.metadata.items() if not name.startswith("original_")}
    return item.replace(
        task="asr",
        answers=(item.transcript,),
        answer_language=None,
        metadata=metadata,
        options=(),
        all_of=(),
        constraints=(),
        turns=(),
        instruction="",
    )


def examples_for(item: Item, drawn: Iterable[Item]) -> list[Item]:
    """Pick the drawn examples that may precede an item: those that do not give its answer away."""
    asked = (item.question, item.instruction, item.options)
    return [
        example
        for example in drawn
        if example.source_id != item.source_id
        and not (item.question and (example.question, example.instruction, example.options) == asked)
    ]


@dataclass
class TrialPlan:
    """All that a run will ask. It is checked before a folder is touched or a call is paid for."""

    benchmarks: Sequence[Benchmark]
    presentation: Presentation
    # The model only writes speech down, so each question becomes a transcription task.
    transcribes: bool = False
    # The user's cap on a reply, which takes the place of a protocol's.
    max_tokens: int | None = None

    # `check` fills in the rest.
    infos: dict[str, BenchmarkInfo] = field(default_factory=dict)
    # What a reader of the scores must know. The run stores these.
    notes: list[str] = field(default_factory=list)
    # Advice to the user that does not bear on the scores. It is printed and not stored.
    advice: list[str] = field(default_factory=list)
    item_count: int = 0
    trial_count: int = 0

    def check(self, check_item: ItemCheck = lambda *_: (), *, plays_audio: bool = True) -> None:
        """Read every item, refuse any that cannot be asked, and count the trials."""
        for benchmark in self.benchmarks:
            name = benchmark.info.name
            if name in self.infos:
                raise InputError(f"Two benchmarks are named {name}. Rename one, or run them apart.")
            self._check_benchmark(benchmark, check_item)
            needs_clips = plays_audio and self.presentation.needs_audio and len(benchmark)
            if needs_clips and not self.infos[name].voices:
                raise InputError(
                    f"{name} has no audio. Pass --conditions text, or voice it first with `kobench curate`."
                )
        if not self.trial_count:
            raise InputError(" ".join(["There is nothing to ask under these conditions.", *self.notes]))

    def items(self) -> Iterator[RunItem]:
        """List the items as they are asked, with any earlier turns that are scored as items of their own."""
        for benchmark in self.benchmarks:
            for original in benchmark.items():
                for item in self._items_asked(benchmark.info, original):
                    yield RunItem(benchmark=benchmark.info.name, item=item)

    def trials(self, items: Iterable[RunItem] | None = None) -> Iterator[PlannedTrial]:
        """List every trial of the plan's items, or of those given."""
        for asked in self.items() if items is None else items:
            for condition in self._conditions(self.infos[asked.benchmark], asked.item):
                yield asked.benchmark, asked.item, condition

    def draw_examples(self, elsewhere: Sequence[Benchmark] = ()) -> list[RunItem]:
        """Draw each language's and task's solved examples, with one to spare for an item that is among them.

        They are drawn by `source_id`, so that both languages of a pair get the same ones.
        """
        shots = self.presentation.shots
        if not shots:
            return []
        drawn: dict[tuple[str, str, str], dict[str, RunItem]] = defaultdict(dict)
        for candidate in self._examples_from(elsewhere) if elsewhere else self.items():
            item = candidate.item
            if item.answers and not item.turns and not item.facts.turn_of and not item.is_untranslated:
                by_rank = drawn[candidate.benchmark, item.language, item.task]
                by_rank.setdefault(fingerprint("example", self.presentation.seed, item.source_id), candidate)
                if len(by_rank) > shots + 1:
                    del by_rank[max(by_rank)]
        for asked in self.items():
            item = asked.item
            offered = [example.item for example in drawn[asked.benchmark, item.language, item.task].values()]
            if len(examples_for(item, offered)) < shots:
                raise InputError(
                    f"{asked.benchmark} has too few other {item.language} `{item.task}` items "
                    f"with an answer for --shots {shots}. Lower it, or name solved ones with --examples."
                )
        return [by_rank[rank] for by_rank in drawn.values() for rank in sorted(by_rank)]

    def _examples_from(self, elsewhere: Sequence[Benchmark]) -> Iterator[RunItem]:
        for name, benchmark in product(self.infos, elsewhere):
            for item in benchmark.items():
                yield RunItem(benchmark=name, item=item.replace(source_id=f"example:{item.source_id}"))

    def _check_benchmark(self, benchmark: Benchmark, check_item: ItemCheck) -> None:
        info = self._as_asked(benchmark.info)
        _check_language_pack(info)
        voices: dict[str, set[str]] = defaultdict(set)
        languages: Counter[str] = Counter()
        remarks: Counter[str] = Counter()
        for original in benchmark.items():
            languages[original.language] += 1
            voice = voice_of(original)
            if voice:
                voices[original.language].add(voice)
            remarks.update(self._remarks_on(original))
            for item in self._items_asked(info, original):
                if item.task == "asr" and original.task != "asr":
                    # The benchmark's metric, prompts and scorer are for answers, and these are transcripts.
                    info = info.replace(metric=None, overall=(), protocol=None)
                remarks.update(check_item(info, item))
                self.item_count += 1
                self.trial_count += sum(1 for _ in self._conditions(info, item))
        by_language = {language: tuple(sorted(specs)) for language, specs in voices.items()}
        self.infos[info.name] = info.replace(voices=by_language)
        self.notes += benchmark.notes
        self.notes += _notes_on_flagged(info, questions=max(languages.values(), default=0))
        self.notes += [f"{info.name}: {n} of {len(benchmark)} items {what}." for what, n in remarks.items()]
        if info.protocol and info.protocol.wording == "paraphrased":
            self.notes.append(f"{info.name}: the prompts are kobench's wording of what the authors ask.")

    def _as_asked(self, info: BenchmarkInfo) -> BenchmarkInfo:
        """Give a benchmark's description with the prompts that are used, and say if its protocol is left."""
        presentation, protocol = self.presentation, info.protocol
        prompts = info.prompts[: presentation.prompts]
        if protocol and (
            prompts != info.prompts
            or presentation.system_prompt
            or presentation.shots
            or presentation.cut_at
            or presentation.history not in (None, protocol.history)
            or presentation.score_turns not in (None, protocol.score_turns)
            or (protocol.max_tokens and self.max_tokens not in (None, protocol.max_tokens))
        ):
            protocol = protocol.replace(wording="changed")
        return info.replace(prompts=prompts, protocol=protocol)

    def _items_asked(self, info: BenchmarkInfo, item: Item) -> Iterator[Item]:
        if item.is_untranslated:
            return
        if self._is_only_transcribed(item) and item.question:
            item = as_transcription(item)
        if self.presentation.scores_each_turn(info):
            yield from _earlier_turns(item)
        yield item

    def _is_only_transcribed(self, item: Item) -> bool:
        return self.transcribes and item.task not in RECOGNIZER_TASKS

    def _conditions(self, info: BenchmarkInfo, item: Item) -> Iterator[Condition]:
        presentation = self.presentation
        for mode in presentation.conditions:
            if _why_inapplicable(item, mode):
                continue
            # Options that the audio reads out cannot be reordered.
            can_rotate = mode == "text" or (mode in _OWN_CLIP and not item.options_spoken)
            rotations = len(item.options) if presentation.rotate and can_rotate else 1
            for degradation, rotation, prompt, sample in product(
                presentation.degradations if mode in _OWN_CLIP else ("",),
                range(max(1, rotations)),
                range(max(1, len(info.prompts))),
                range(presentation.samples),
            ):
                yield Condition(
                    mode=mode, degradation=degradation, rotation=rotation, prompt=prompt, sample=sample
                )

    def _remarks_on(self, item: Item) -> Iterator[str]:
        """Say how an item is changed or left out. Each remark ends the sentence "3 of 10 items ..."."""
        presentation = self.presentation
        if item.is_untranslated:
            yield "are left out because they await a translation in review"
            return
        if self._is_only_transcribed(item):
            yield _how_transcript_is_scored(item)
            item = as_transcription(item) if item.question else item
        for mode in presentation.conditions:
            reason = _why_inapplicable(item, mode)
            if reason:
                yield f"are not asked under `{mode}` because {reason}"
        if presentation.rotate and item.options_spoken and "speech" in presentation.conditions:
            yield "are not rotated under `speech` because their audio reads the options"
        if needs_review(item):
            yield "are flagged and not yet reviewed; they are scored like the rest"
        if presentation.cut_at and item.audio and audio_seconds(Path(item.audio)) > presentation.cut_at:
            yield f"are cut to their first {presentation.cut_at:g} s"


def _check_language_pack(info: BenchmarkInfo) -> None:
    """Refuse a pack that misreads its own examples, as it may after an edit."""
    if not info.language_pack:
        return
    failures = failed_examples(Pack.model_validate(info.language_pack))
    if failures:
        raise InputError(
            f"The {PACK_FILE} of {info.name} fails its own test. {' '.join(failures[:3])} "
            "Correct its words or its examples."
        )


def _how_transcript_is_scored(item: Item) -> str:
    if item.question:
        return "are scored on how well the question is transcribed, as this model answers none"
    if item.task == "qa":
        return "are scored on the transcript as a reply; for error rates, choose cer or wer with --metric"
    raise InputError(
        f"Item {item.id} needs an answer, and this model only transcribes. "
        "Use cascade:ASR+LLM or a model that takes audio."
    )


def _why_inapplicable(item: Item, mode: Mode) -> str | None:
    if mode in ("text", "transcript") and item.task in ("asr", "language_id", "speaker"):
        return "their task is to listen"
    if mode == "text" and not item.question:
        return "they have no written question"
    if mode == "original" and not item.facts.original_audio:
        return "they have no unaltered audio"
    return None


def _notes_on_flagged(info: BenchmarkInfo, questions: int) -> Iterator[str]:
    """Count the flagged questions that were left out, and say what to do where too few remain."""
    flagged = info.flagged_pairs
    if not flagged:
        return
    yield (
        f"{info.name}: {flagged} flagged questions that nobody has reviewed are left out, in every language."
    )
    if not info.sample and questions < max(flagged, _FEW_QUESTIONS):
        yield (
            f"{info.name}: only {questions} of {questions + flagged} questions remain, too few to "
            "stand for the set. `kobench status BUILD` shows the flags, and `kobench review push BUILD` "
            "sends them for review. To score them as they are, pass --include-flagged."
        )


def _earlier_turns(item: Item) -> Iterator[Item]:
    """Make an item of each earlier turn that has something to be scored against."""
    for index, turn in enumerate(item.turns):
        if not turn.answers and item.task != "open":
            continue
        yield Item(
            id=f"{item.id}#turn{index + 1}",
            source_id=item.source_id,
            language=item.language,
            task="qa" if turn.answers else "open",
            subset=item.subset,
            question=turn.question,
            spoken=turn.spoken,
            audio=turn.audio,
            check=turn.check,
            answers=turn.answers,
            turns=item.turns[:index],
            meaning_changed=item.meaning_changed,
            metadata={**item.metadata, "turn_of": item.id},
        )
