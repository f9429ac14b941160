"""`kobench retrieve`: whether an encoder puts a clip nearest to its translation."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import permutations
from math import comb
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from kobench.core import runs, storage
from kobench.core.cache import FILE_NAME, Cache
from kobench.core.errors import InputError
from kobench.core.hashing import file_digest, fingerprint
from kobench.core.items import Item
from kobench.core.runs import RETRIEVAL, Retrieval, RetrievalPair, Run, RunManifest
from kobench.core.scheduler import Scheduler
from kobench.data.benchmarks import Benchmark
from kobench.evaluation.encoders import Encoder, Encodings, check_destination
from kobench.stats import SHARE, Floats, interval

_COMMAND = "retrieve"
_TOPS = (1, 5)
# Cosines this close differ only by rounding.
_TIE = 1e-9
_QUERIES_AT_ONCE = 256


@dataclass(frozen=True, slots=True)
class Recording:
    source_id: str
    path: Path
    digest: str
    # Equal for clips that say the same words.
    words: str


@dataclass(frozen=True)
class Pool:
    """One ordered pair of languages. Equal clips appear once."""

    query_language: str
    target_language: str
    queries: list[Recording]
    targets: list[Recording]
    # For each query, the numbers of the targets that say its translation.
    right: list[list[int]]


async def run_retrieval(
    name: str,
    encoder: Encoder,
    benchmarks: Sequence[Benchmark],
    out: Path,
    on_progress: Callable[[int, int | None], None] = lambda *_: None,
) -> Retrieval:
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
            paths = {each.digest: each.path for pool in pools for each in (*pool.queries, *pool.targets)}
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
    queries, targets = ([encodings.of(each.path) for each in own] for own in (pool.queries, pool.targets))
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
    """The pools, and notes on what was left out or merged."""
    name = benchmarks[0].info.family
    if any(each.info.family != name for each in benchmarks) or not all(
        each.info.paired for each in benchmarks
    ):
        raise InputError(
            f"The languages of {name} are not translations of each other. Name a build, or one file with "
            "`language` and `source_id` columns."
        )
    recordings, remarks = _recordings(benchmarks)
    pools = [
        pool
        for languages in permutations(sorted(recordings), 2)
        if len((pool := _pool(*languages, recordings)).targets) > 1
    ]
    notes = [f"{name}: {count} clips {what}." for what, count in remarks.items() if count]
    if not pools:
        problem = f"{name} has no parallel audio: two items or more need a clip in each of two languages."
        raise InputError(" ".join([problem, *notes, "Make some with `kobench curate --source`."]))
    return pools, notes


def _recordings(benchmarks: Sequence[Benchmark]) -> tuple[dict[str, list[Recording]], Counter[str]]:
    found: dict[str, list[Recording]] = defaultdict(list)
    remarks: Counter[str] = Counter()
    failed = set()
    for item in (item for benchmark in benchmarks for item in benchmark.items() if item.audio):
        if item.meaning_changed or item.is_untranslated:
            remarks["are left out because they do not say what their source says"] += 1
            continue
        found[item.language].append(recording := _recording(item))
        if item.check and not item.check.passed:
            failed.add(recording)
    languages = Counter(digest for own in found.values() for digest in {each.digest for each in own})
    for language, own in found.items():
        # A clip would find itself, which says nothing of the encoder.
        found[language] = [each for each in own if languages[each.digest] == 1]
        remarks["are left out because another language has the very same audio"] += len(own) - len(
            found[language]
        )
    sources = Counter(source for own in found.values() for source in {each.source_id for each in own})
    for own in found.values():
        paired = [each for each in own if sources[each.source_id] > 1]
        remarks["are left out because no other language has their item"] += len(own) - len(paired)
        remarks["repeat another clip, and count once"] += len(paired) - len({each.digest for each in paired})
        remarks["failed the audio check, and are used like the rest"] += len(failed.intersection(paired))
    return found, remarks


def _recording(item: Item) -> Recording:
    path = Path(item.audio or "")
    said = item.question or (item.answers[0] if item.task == "asr" and item.answers else "")
    words = fingerprint(said.casefold().split(), item.options if item.options_spoken else ())
    return Recording(item.source_id, path, file_digest(path), words if said else file_digest(path))


def _pool(query_language: str, target_language: str, recordings: dict[str, list[Recording]]) -> Pool:
    asked, offered = recordings[query_language], recordings[target_language]
    shared = {each.source_id for each in asked} & {each.source_id for each in offered}
    asked, offered = ([each for each in own if each.source_id in shared] for own in (asked, offered))
    queries, targets = ({each.digest: each for each in own} for own in (asked, offered))
    numbers = {digest: number for number, digest in enumerate(targets)}
    saying: dict[str, set[int]] = defaultdict(set)
    for each in offered:
        saying[each.words].add(numbers[each.digest])
    of_source: dict[str, set[int]] = defaultdict(set)
    for each in offered:
        of_source[each.source_id] |= saying[each.words]
    of_words: dict[str, set[int]] = defaultdict(set)
    for each in asked:
        of_words[each.words] |= of_source[each.source_id]
    right: dict[str, set[int]] = defaultdict(set)
    for each in asked:
        right[each.digest] |= of_words[each.words]
    return Pool(
        query_language,
        target_language,
        list(queries.values()),
        list(targets.values()),
        [sorted(right[digest]) for digest in queries],
    )


def chance_of_hit(places: int, candidates: int, right: int) -> float:
    """That a right one is in the first `places`, when the candidates come in random order."""
    places = min(max(places, 0), candidates)
    return 1 - comb(candidates - right, places) / comb(candidates, places)


def hits(
    queries: ArrayLike, targets: ArrayLike, right: Sequence[Sequence[int]], tops: Sequence[int]
) -> Floats:
    """Each query's credit at each of `tops`, on 0-1. A tie earns its mean over every order."""
    asked, candidates = _unit(queries), _unit(targets)
    credit = np.zeros((len(asked), len(tops)))
    for start in range(0, len(asked), _QUERIES_AT_ONCE):
        for index, cosines in enumerate(asked[start : start + _QUERIES_AT_ONCE] @ candidates.T, start):
            own = list(right[index])
            best = cosines[own].max()
            ahead, tied = int((cosines > best + _TIE).sum()), np.abs(cosines - best) <= _TIE
            credit[index] = [
                chance_of_hit(top - ahead, int(tied.sum()), int(tied[own].sum())) for top in tops
            ]
    return credit


def _unit(vectors: ArrayLike) -> Floats:
    rows = np.asarray(vectors, dtype=np.float64)
    unit: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.finfo(np.float64).tiny)
    return unit
