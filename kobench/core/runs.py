"""A run folder: what one model was asked, what it said, and the scores."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel

from kobench.core import storage
from kobench.core.builds import Build
from kobench.core.cache import FILE_NAME as CACHE
from kobench.core.configs import CONFIG
from kobench.core.errors import InputError
from kobench.core.hashing import file_digest
from kobench.core.items import Condition, Item, Mode, Record

MANIFEST = "run.json"
ITEMS = "items.jsonl"
PREDICTIONS = "predictions.jsonl"
SCORES = "scores.jsonl"
EXAMPLES = "examples.jsonl"
RETRIEVAL = "retrieval.json"
VERSION = 3
_RERUN = "Run the same `kobench eval` command again: finished calls are kept."


class PaperProtocol(Record):
    """How the authors of a published benchmark ask and score it. Its YAML gives this as `protocol`."""

    # `authors`: the prompts are theirs, or they use none. `paraphrased`: ours follow the sense of theirs.
    # `unknown`: how they ask has not been read, so the prompts are kobench's own.
    # A run says `changed` where the user's settings depart from the protocol.
    wording: Literal["authors", "paraphrased", "unknown", "changed"] = "unknown"
    # Prompts that take the place of the benchmark's under some conditions, such as `silence`.
    prompts_under: dict[Mode, tuple[str, ...]] = {}
    # How one option is written, with `{letter}` or `{number}` and `{text}`, and what separates two of them.
    option_format: str = "{letter}. {text}"
    option_separator: str = "\n"
    # How the prompt asks for a choice to be given. Solved examples answer in this way.
    answer_format: str = "{letter}"
    # Of several prompts, whether the authors publish the mean score or the best.
    over_prompts: Literal["mean", "best"] = "mean"
    # The authors' cap on a reply.
    max_tokens: int | None = None
    # Whose replies fill a dialogue's earlier turns, and which turns are scored.
    history: Literal["reference", "own"] = "reference"
    score_turns: Literal["last", "each"] = "last"
    # The authors' scorer, by its name in `--profile official:NAME`, or else why kobench has none.
    scorer: str | None = None
    why_no_scorer: str = "the authors' scorer has not been reproduced"
    # The columns that the authors' scorer reads, each with the field that `export replies` puts in it.
    reply_columns: dict[str, str] = {"id": "id", "prediction": "prediction"}


class BenchmarkInfo(Record):
    """What a run keeps of a benchmark, so that it can be rescored and compared without it."""

    name: str
    # Benchmarks of one family are compared with each other: `voicebench/bbh` and `kvoicebench/bbh`.
    family: str
    # Whether equal `source_id`s across the family's languages are the same question.
    paired: bool = True
    revision: str = ""
    # Each follows the item's text, unless it places `{question}`, `{instruction}` or `{options}` itself.
    prompts: tuple[str, ...] = ()
    # None for a benchmark that is not a published one.
    protocol: PaperProtocol | None = None
    # A metric's name, for all items. Without one, each item's task decides.
    metric: str | None = None
    # The suite scores that this benchmark counts towards, such as `voicebench`.
    overall: tuple[str, ...] = ()
    # By language, what made the clips: synthesizers' specs, or `RECORDED`. A run fills this in.
    voices: dict[str, tuple[str, ...]] = {}
    # The items left out in each language because they, or their pairs, are flagged and not yet reviewed.
    left_out_flagged: dict[str, int] = {}
    # The distinct questions among those items.
    flagged_pairs: int = 0
    # `LIMIT@SEED` where a limit left items out. Empty for the whole set.
    sample: str = ""
    # The prompts and reading rules that a build or release carries for its language, if it has any.
    language_pack: dict[str, Any] = {}


RECORDED = "recorded"


def voice_of(item: Item) -> str | None:
    """Name the synthesizer that made an item's clip, or `RECORDED` if none did. None where it has no clip."""
    if not item.audio:
        return None
    if item.facts.voice_engine:
        return item.facts.voice_engine
    synthesizers = [event.detail.get("tts") for event in item.history if event.stage == "synthesize"]
    if synthesizers and synthesizers[-1]:
        return str(synthesizers[-1])
    return RECORDED


class SubsetResult(Record):
    """The score of one subset of a result's items."""

    score: float | None
    ci95: tuple[float, float] | None
    n: int
    bounds: tuple[float, float] | None = None


class Result(Record):
    """One score. `n` items were scored; `errors` got no reply and `unscored` no verdict."""

    benchmark: str
    language: str
    condition: str
    metric: str
    score: float | None
    ci95: tuple[float, float] | None
    n: int
    errors: int
    unparsed: int = 0
    unscored: int = 0
    signature: str = ""
    degradation: str = ""
    rotation: int = 0
    # With several prompts, `score` is their mean and these are the scores of each.
    prompt_scores: tuple[float | None, ...] = ()
    best: float | None = None
    spread: float | None = None
    subsets: dict[str, SubsetResult] = {}
    # The figures that the score is made of, such as IFEval's four accuracies.
    parts: dict[str, float] = {}
    # Replies that ended at the token limit. They are scored as they are.
    truncated: int = 0
    # Why items are unscored, with how many for each reason.
    unscored_reasons: dict[str, int] = {}
    # Replies with no words. They are scored as wrong.
    blank: int = 0
    # Replies that the metric's rules passed on to the judge, and that it settled.
    judged: int = 0
    # The score with every failed, unparsed, blank and ungraded reply counted wrong, and counted right.
    bounds: tuple[float, float] | None = None
    # Of a published benchmark: whether it was asked in the `authors`' way, in `paraphrased` words, in an
    # `unknown` relation to their way, or in a way that the user's settings `changed`.
    protocol: Literal["", "authors", "paraphrased", "unknown", "changed"] = ""
    # The same replies under the authors' scorer, on the paper's own scale, such as `1-5`.
    official_score: float | None = None
    official_scale: str = ""
    official_signature: str = ""
    # Why `official_score` is null, or how kobench's reproduction departs from the authors' scorer.
    official_reason: str = ""
    # The replies on which the two scorers disagree.
    official_differs: int = 0
    # Of the evaluated model, where its server counts them. Every metric of a condition repeats them.
    input_tokens: int | None = None
    output_tokens: int | None = None
    # The share of those that is audio.
    input_audio_tokens: int | None = None
    output_audio_tokens: int | None = None
    # The mean seconds for a reply, and the tokens' cost at the run's prices.
    latency: float | None = None
    cost: float | None = None

    @property
    def key(self) -> tuple[str, str, str, str, int, str]:
        """What this is the score of. No two results of a run share it."""
        return self.benchmark, self.language, self.condition, self.degradation, self.rotation, self.metric


class RunManifest(Record):
    """A run's `run.json`: the model, how it was asked, and the results."""

    format: str = "kobench-run"
    version: int = VERSION
    model: str
    # Everything about the model that can change a reply. Never a key.
    identity: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    # The spec of the recognizer that the `transcript` condition rests on.
    reference_asr: str | None = None
    # A digest of what the server said was behind the model's name, where it says.
    served_version: str | None = None
    # The names that the server gave for the model.
    served_models: tuple[str, ...] = ()
    # By each model that was called, the judge too: its served names and its tokens.
    usage: dict[str, dict[str, Any]] = {}
    # Where the run was made. Clips that have moved along with it are found from this.
    made_in: str | None = None
    benchmarks: tuple[BenchmarkInfo, ...] = ()
    results: tuple[Result, ...] = ()
    notes: tuple[str, ...] = ()
    complete: bool = False


class RunItem(Record):
    """An item as it was when the model was asked, with absolute audio paths."""

    benchmark: str
    item: Item
    # By path, the SHA-256 of each clip when it was played, so that a later recording is not taken for it.
    clip_digests: dict[str, str] = {}

    def with_clip_digests(self) -> Self:
        """Record the item's clips as they are now."""
        paths = (self.item.audio, self.item.facts.original_audio, *(turn.audio for turn in self.item.turns))
        digests = {path: file_digest(Path(path)) for path in paths if path and Path(path).is_file()}
        return self.replace(clip_digests=digests)


class Trial(Record):
    """One item under one condition. `(benchmark, language, id)` finds the item."""

    benchmark: str
    id: str
    source_id: str
    language: str
    condition: Condition

    @property
    def key(self) -> tuple[str, str, str, Condition]:
        """What tells this trial from the others of its run."""
        return self.benchmark, self.language, self.id, self.condition

    @staticmethod
    def fields_of(benchmark: str, item: Item, condition: Condition) -> dict[str, Any]:
        """Give the fields that a trial's prediction and its scores have in common."""
        about = {"id": item.id, "source_id": item.source_id, "language": item.language}
        return {"benchmark": benchmark, **about, "condition": condition}


@dataclass(frozen=True)
class Answer:
    """What a model said to one item."""

    text: str
    option_logprobs: dict[str, float] | None = None
    audio: Path | None = None
    # The model heard the question and never saw it written, so it cannot know how a word was spelt.
    heard_only: bool = False


class Prediction(Trial):
    """A model's reply in one trial, or why there is none."""

    status: Literal["ok", "error"]
    # Present only when the status is `ok`: an error is never answer text.
    text: str | None = None
    error: str | None = None
    # The reply ended at the token limit.
    truncated: bool = False
    # What a cascade's recognizer heard, or under `transcript` the reference recognizer.
    transcript: str | None = None
    # By position, the texts of earlier messages that arose in the run: transcripts and the model's replies.
    earlier: dict[int, str] = {}
    # The log-probability of each option's letter, where asked for and offered.
    option_logprobs: dict[str, float] | None = None
    # A spoken reply, relative to the run's folder.
    audio: str | None = None
    latency: float | None = None
    first_audio_latency: float | None = None
    served_model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    input_audio_tokens: int | None = None
    output_audio_tokens: int | None = None

    def answer(self, folder: Path) -> Answer:
        """Give the reply in the form that metrics take. `folder` is the run's."""
        audio = folder / self.audio if self.audio else None
        return Answer(self.text or "", self.option_logprobs, audio, heard_only=self.condition.mode != "text")


class Score(Trial):
    """One reply's score under one metric."""

    metric: str
    status: Literal["scored", "error", "unscored"]
    # What the metric adds up over items, and this item's own score on 0-100.
    statistics: tuple[float, ...] = ()
    score: float | None = None
    unparsed: bool = False
    truncated: bool = False
    blank: bool = False
    # For a reply that is in doubt (failed, unparsed, blank or ungraded): the statistics of a wholly wrong
    # reply and of a right one, for bounds. Runs before version 3 have them only for failed requests.
    if_wrong: tuple[float, ...] = ()
    if_right: tuple[float, ...] = ()
    # Such as the option that was chosen, or a judge's reasons.
    detail: dict[str, Any] = {}
    # This reply under the scorer of a published benchmark's authors, with its score on 0-100.
    official_statistics: tuple[float, ...] = ()
    official_score: float | None = None

    @property
    def scorers_differ(self) -> bool:
        """Whether kobench's scorer and the authors' both scored this reply, and gave it different scores."""
        if self.score is None or self.official_score is None:
            return False
        return not math.isclose(self.score, self.official_score, abs_tol=0.01)


class RetrievalPair(BaseModel):
    """How often a clip's translation was among its nearest clips, for one ordered pair of languages."""

    query_language: str
    target_language: str
    n: int
    top1: float
    top5: float
    top1_ci95: tuple[float, float] | None = None
    top5_ci95: tuple[float, float] | None = None
    chance_top1: float
    chance_top5: float


class Retrieval(BaseModel):
    """What `kobench retrieve` stores in its run."""

    format: str = "kobench-retrieval"
    version: int = 1
    model: str
    benchmark: str
    pairs: tuple[RetrievalPair, ...]


@dataclass(frozen=True)
class Run:
    """A run's folder, with readers for its files."""

    folder: Path

    @staticmethod
    def is_at(folder: Path) -> bool:
        """Say whether a folder holds a run, finished or not."""
        return (folder / MANIFEST).is_file()

    @classmethod
    def open(cls, folder: Path) -> "Run":
        """Open a finished run, or say why the folder is not one."""
        if not cls.is_at(folder):
            raise InputError(f"{folder} is not a run: it has no {MANIFEST}. Make one with `kobench eval`.")
        run = cls(folder)
        if not run.manifest().complete:
            raise InputError(f"{folder} is not finished. {_RERUN}")
        return run

    def claim(self, *more: str) -> None:
        """Refuse a folder in which a run's files, or `more`, would replace something else."""
        if Build.is_at(self.folder):
            raise InputError(f"{self.folder} holds a build. Choose another --out.")
        ours = storage.has_format(self.folder / MANIFEST, "kobench-run")
        names = {MANIFEST, ITEMS, PREDICTIONS, SCORES, CACHE, *more}
        # A run of the first release lists no files, and never wrote these.
        storage.claim(self.folder, names - {CONFIG, EXAMPLES} if ours else names, ours=ours)
        storage.claim(self.folder, names)

    def manifest(self) -> RunManifest:
        """Read `run.json`, of this or any earlier version."""
        return storage.read_manifest(self.folder / MANIFEST, RunManifest)

    def save(self, manifest: RunManifest) -> None:
        """Write `run.json` in the current version."""
        storage.write_json(self.folder / MANIFEST, manifest.replace(version=VERSION).model_dump(mode="json"))

    def items(self) -> Iterator[RunItem]:
        """Read the items as they were when they were asked."""
        return self._items(ITEMS)

    def examples(self) -> Iterator[RunItem]:
        """Read the solved examples of a few-shot run."""
        return self._items(EXAMPLES) if (self.folder / EXAMPLES).is_file() else iter(())

    def _items(self, name: str) -> Iterator[RunItem]:
        stored = storage.read_records(self.folder / name, RunItem, _RERUN)
        made_in = self.manifest().made_in
        if made_in in (None, str(self.folder.resolve())):
            return stored
        return (self._moved(asked, str(made_in)) for asked in stored)

    def _moved(self, asked: RunItem, made_in: str) -> RunItem:
        """Point an item at its clips where those have moved along with the run."""

        def located(path: str | None) -> str | None:
            if path is None or Path(path).exists():
                return path
            beside = os.path.normpath(self.folder.resolve() / os.path.relpath(path, made_in))
            return beside if Path(beside).exists() else path

        item, metadata = asked.item, dict(asked.item.metadata)
        if item.facts.original_audio:
            metadata["original_audio"] = located(item.facts.original_audio)
        turns = tuple(turn.replace(audio=located(turn.audio)) for turn in item.turns)
        return asked.replace(
            item=item.replace(audio=located(item.audio), turns=turns, metadata=metadata),
            clip_digests={located(path): digest for path, digest in asked.clip_digests.items()},
        )

    def predictions(self) -> Iterator[Prediction]:
        """Read the predictions, which are in the order of `items`, with each item's together."""
        return storage.read_records(self.folder / PREDICTIONS, Prediction, _RERUN)

    def scores(self) -> Iterator[Score]:
        """Read the scores, which are in the order of `predictions`."""
        return storage.read_records(self.folder / SCORES, Score, _RERUN)

    def answered(self) -> Iterator[tuple[Item, Prediction]]:
        """Read each prediction together with its item."""
        items = self.items()
        current: RunItem | None = None
        for prediction in self.predictions():
            wanted = (prediction.benchmark, prediction.language, prediction.id)
            while current is None or (current.benchmark, current.item.language, current.item.id) != wanted:
                current = next(items, None)
                if current is None:
                    raise InputError(f"{self.folder / ITEMS} lacks the item {prediction.id}. {_RERUN}")
            yield current.item, prediction
