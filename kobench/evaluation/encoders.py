"""What a speech encoder makes of clips, and `kobench retrieve`: whether a clip is nearest its translation."""

import asyncio
import base64
import io
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, permutations
from math import comb
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from kobench.audio.clip import Clip, Samples
from kobench.audio.files import UnreadableAudio, read_audio
from kobench.backends.base import Backend, ModelSettings
from kobench.core import runs, storage
from kobench.core.cache import FILE_NAME, Cache
from kobench.core.concurrency import for_each
from kobench.core.errors import InputError
from kobench.core.hashing import file_digest, fingerprint
from kobench.core.items import Item
from kobench.core.runs import RETRIEVAL, Retrieval, RetrievalPair, Run, RunManifest
from kobench.core.scheduler import Scheduler
from kobench.core.secrets import redact
from kobench.data.benchmarks import Benchmark
from kobench.stats import SHARE, Floats, interval

_COMMAND = "retrieve"
_TOPS = (1, 5)
# Cosines this close differ only by rounding.
_TIE = 1e-9
_QUERIES_AT_ONCE = 256


class Encoder(Backend, Protocol):
    """A model that turns a clip into a sequence of vectors."""

    def frames(self, clip: Clip) -> Samples:
        """Encode a clip into an array of shape (time, width). This blocks."""


def open_encoder(spec: str, settings: ModelSettings) -> Encoder:
    """Open the encoder of a Whisper or Hub recognizer."""
    kind, _, name = spec.partition(":")
    if kind == "whisper" and name:
        from kobench.backends.whisper import Whisper

        return Whisper(name, settings)
    if kind == "hf" and name:
        from kobench.backends.hf import HuggingFaceModel

        model = HuggingFaceModel(name, settings)
        if model.kind == "recognizer":
            return model
    raise InputError(
        f"{redact(spec)!r} is not a speech encoder. Write whisper:SIZE, or hf:ORG/NAME for a model such as "
        "Whisper or wav2vec 2.0."
    )


def check_destination(folder: Path, command: str, *names: str) -> None:
    """Refuse a folder whose content this command would replace with something else."""
    Run(folder).claim(*names)
    if Run.is_at(folder):
        manifest = Run(folder).manifest()
        if command not in (manifest.settings.get("command"), manifest.identity.get("backend")):
            raise InputError(f"{folder} holds a run of another command. Choose another --out.")


@dataclass(frozen=True)
class Encodings:
    """Encodes clips once, and keeps the encodings in the scheduler's cache."""

    encoder: Encoder
    scheduler: Scheduler
    # Keep only each clip's mean over time.
    pooled: bool

    async def prepare(self, paths: Sequence[Path], on_progress: Callable[[int, int | None], None]) -> None:
        """Encode the clips that are not cached yet."""
        done = count(1)

        async def encode(path: Path) -> None:
            await self.scheduler.call(
                self.encoder.lane, self._key(path), lambda: asyncio.to_thread(self._encode, path)
            )

        await for_each(paths, encode, lambda _: on_progress(next(done), len(paths)))

    def of(self, path: Path) -> Samples:
        """Read the encoding of a clip that was prepared."""
        stored = self.scheduler.cache.get(self._key(path))
        if stored is None:
            raise InputError(f"{path} changed while it was in use. Run the same command again.")
        values: Samples = np.load(io.BytesIO(base64.b64decode(stored)))
        return values

    def _key(self, path: Path) -> str:
        return fingerprint("encoding", self.encoder.identity, self.pooled, file_digest(path))

    def _encode(self, path: Path) -> str:
        try:
            clip = read_audio(path)
        except UnreadableAudio as error:
            raise InputError(f"{error} Replace the clip, or remove its row.") from None
        if not len(clip.samples):
            raise InputError(f"{path} is empty. Replace the clip, or remove its row.")
        frames = self.encoder.frames(clip)
        if not np.isfinite(frames).all():
            raise InputError(f"{self.encoder.lane.name} overflowed on {path}. Run it in float32.")
        buffer = io.BytesIO()
        np.save(buffer, frames.mean(axis=0) if self.pooled else frames)
        return base64.b64encode(buffer.getvalue()).decode()


@dataclass(frozen=True, slots=True)
class _ParallelClip:
    """One item's audio, as a query or as a target."""

    source_id: str
    path: Path
    digest: str
    # Equal for clips that say the same words.
    words: str


@dataclass(frozen=True)
class Pool:
    """The queries of one language and the targets of another. Equal clips appear once."""

    query_language: str
    target_language: str
    queries: list[_ParallelClip]
    targets: list[_ParallelClip]
    # For each query, the numbers of the targets that say its translation.
    right: list[list[int]]


async def run_retrieval(
    name: str,
    encoder: Encoder,
    benchmarks: Sequence[Benchmark],
    out: Path,
    on_progress: Callable[[int, int | None], None] = lambda *_: None,
) -> Retrieval:
    """Encode parallel clips, measure how often each finds its translation, and write the run."""
    try:
        pools, notes = find_pools(benchmarks)
        check_destination(out, _COMMAND, RETRIEVAL)
        manifest = RunManifest(
            model=name,
            identity=encoder.identity,
            settings={"command": _COMMAND},
            benchmarks=tuple(benchmark.info for benchmark in benchmarks),
            notes=(*(note for benchmark in benchmarks for note in benchmark.notes), *notes),
        )
        with storage.locked(out), Cache(out / FILE_NAME) as cache:
            encodings = Encodings(encoder, Scheduler(cache), pooled=True)
            paths = {clip.digest: clip.path for pool in pools for clip in (*pool.queries, *pool.targets)}
            await encodings.prepare(list(paths.values()), on_progress)
            pairs = tuple(_scored(pool, encodings) for pool in pools)
            retrieval = Retrieval(model=name, benchmark=benchmarks[0].info.family, pairs=pairs)
            Run(out).save(manifest)
            for empty in (runs.ITEMS, runs.PREDICTIONS, runs.SCORES):
                storage.write_bytes(out / empty, b"")
            storage.write_json(out / RETRIEVAL, retrieval.model_dump(mode="json"))
            Run(out).save(manifest.replace(complete=True))
        return retrieval
    finally:
        await encoder.close()


def _scored(pool: Pool, encodings: Encodings) -> RetrievalPair:
    queries, targets = ([encodings.of(clip.path) for clip in clips] for clips in (pool.queries, pool.targets))
    credit = hits(queries, targets, pool.right, _TOPS)
    # Queries that look for the same clips, such as one sentence in several voices, are one observation.
    clusters = [tuple(right) for right in pool.right]
    figures: dict[str, object] = {}
    for top, earned in zip(_TOPS, credit.T, strict=True):
        chances = [chance_of_hit(top, len(targets), len(right)) for right in pool.right]
        figures[f"top{top}"] = 100 * earned.mean()
        figures[f"top{top}_ci95"] = interval(SHARE, np.column_stack([earned, np.ones_like(earned)]), clusters)
        figures[f"chance_top{top}"] = 100 * np.mean(chances)
    languages = {"query_language": pool.query_language, "target_language": pool.target_language}
    return RetrievalPair.model_validate({**languages, "n": len(queries), **figures})


def find_pools(benchmarks: Sequence[Benchmark]) -> tuple[list[Pool], list[str]]:
    """Make a pool of each ordered pair of languages. Returns them, and notes on the clips left out."""
    name = benchmarks[0].info.family
    if not all(benchmark.info.family == name and benchmark.info.paired for benchmark in benchmarks):
        raise InputError(
            f"The languages of {name} are not translations of each other. Name a build, or one file with "
            "`language` and `source_id` columns."
        )
    recordings, remarks = _recordings(benchmarks)
    pools = [_pool(query, target, recordings) for query, target in permutations(sorted(recordings), 2)]
    pools = [pool for pool in pools if len(pool.targets) > 1]
    notes = [f"{name}: {count} clips {what}." for what, count in remarks.items() if count]
    if not pools:
        problem = f"{name} has no parallel audio: two items or more need a clip in each of two languages."
        raise InputError(" ".join([problem, *notes, "Make some with `kobench curate --source`."]))
    return pools, notes


def _recordings(benchmarks: Sequence[Benchmark]) -> tuple[dict[str, list[_ParallelClip]], Counter[str]]:
    by_language: dict[str, list[_ParallelClip]] = defaultdict(list)
    remarks: Counter[str] = Counter()
    failed = set()
    for item in (item for benchmark in benchmarks for item in benchmark.items() if item.audio):
        if item.meaning_changed or item.is_untranslated:
            remarks["are left out because they do not say what their source says"] += 1
            continue
        recording = _recording(item)
        by_language[item.language].append(recording)
        if item.check and not item.check.passed:
            failed.add(recording)
    languages = Counter(
        digest for clips in by_language.values() for digest in {clip.digest for clip in clips}
    )
    for language, clips in by_language.items():
        # A clip would find itself, which says nothing of the encoder.
        by_language[language] = [clip for clip in clips if languages[clip.digest] == 1]
        in_two_languages = len(clips) - len(by_language[language])
        remarks["are left out because another language has the very same audio"] += in_two_languages
    sources = Counter(
        source for clips in by_language.values() for source in {clip.source_id for clip in clips}
    )
    for clips in by_language.values():
        paired = [clip for clip in clips if sources[clip.source_id] > 1]
        remarks["are left out because no other language has their item"] += len(clips) - len(paired)
        remarks["repeat another clip, and count once"] += len(paired) - len({clip.digest for clip in paired})
        remarks["failed the audio check, and are used like the rest"] += len(failed.intersection(paired))
    return by_language, remarks


def _recording(item: Item) -> _ParallelClip:
    path = Path(item.audio or "")
    said = item.question or (item.answers[0] if item.task == "asr" and item.answers else "")
    words = fingerprint(said.casefold().split(), item.options if item.options_spoken else ())
    return _ParallelClip(item.source_id, path, file_digest(path), words if said else file_digest(path))


def _pool(query_language: str, target_language: str, recordings: dict[str, list[_ParallelClip]]) -> Pool:
    """Pair two languages' clips. A target is right if it says what any translation of the query says."""
    asked, offered = recordings[query_language], recordings[target_language]
    shared = {clip.source_id for clip in asked} & {clip.source_id for clip in offered}
    asked = [clip for clip in asked if clip.source_id in shared]
    offered = [clip for clip in offered if clip.source_id in shared]
    queries, targets = {clip.digest: clip for clip in asked}, {clip.digest: clip for clip in offered}
    numbers = {digest: number for number, digest in enumerate(targets)}
    targets_by_words: dict[str, set[int]] = defaultdict(set)
    for clip in offered:
        targets_by_words[clip.words].add(numbers[clip.digest])
    targets_by_source: dict[str, set[int]] = defaultdict(set)
    for clip in offered:
        targets_by_source[clip.source_id] |= targets_by_words[clip.words]
    translations: dict[str, set[int]] = defaultdict(set)
    for clip in asked:
        translations[clip.words] |= targets_by_source[clip.source_id]
    right: dict[str, set[int]] = defaultdict(set)
    for clip in asked:
        right[clip.digest] |= translations[clip.words]
    return Pool(
        query_language,
        target_language,
        list(queries.values()),
        list(targets.values()),
        [sorted(right[digest]) for digest in queries],
    )


def chance_of_hit(places: int, candidates: int, right: int) -> float:
    """Work out the chance that a right candidate is among the first `places` of a random order."""
    places = min(max(places, 0), candidates)
    return 1 - comb(candidates - right, places) / comb(candidates, places)


def hits(
    queries: ArrayLike, targets: ArrayLike, right: Sequence[Sequence[int]], tops: Sequence[int]
) -> Floats:
    """Give each query its credit at each of `tops`, on 0-1. A tie earns its mean over every order."""
    asked, candidates = _unit(queries), _unit(targets)
    credit = np.zeros((len(asked), len(tops)))
    for start in range(0, len(asked), _QUERIES_AT_ONCE):
        for index, cosines in enumerate(asked[start : start + _QUERIES_AT_ONCE] @ candidates.T, start):
            wanted = list(right[index])
            best = cosines[wanted].max()
            ahead, tied = int((cosines > best + _TIE).sum()), np.abs(cosines - best) <= _TIE
            credit[index] = [
                chance_of_hit(top - ahead, int(tied.sum()), int(tied[wanted].sum())) for top in tops
            ]
    return credit


def _unit(vectors: ArrayLike) -> Floats:
    rows = np.asarray(vectors, dtype=np.float64)
    unit: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.finfo(np.float64).tiny)
    return unit
