"""What some runs hold beside scores: languages that were confused, latency, and retrieval."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from kobench.core import storage
from kobench.evaluation.comparisons.sheets import ReplyFacts, flatten
from kobench.evaluation.comparisons.study import Study

RETRIEVAL = "retrieval.json"


@dataclass(frozen=True)
class Confusion:
    model: str
    benchmark: str
    # Trials on clean speech, by the language spoken and the one named.
    counts: Counter[tuple[str, str]]


@dataclass(frozen=True)
class Latency:
    """In seconds."""

    model: str
    language: str
    condition: str
    n: int
    median: float
    p95: float
    first_audio_median: float | None


class RetrievalPair(BaseModel):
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
    format: str = "kobench-retrieval"
    version: int = 1
    model: str
    benchmark: str
    pairs: tuple[RetrievalPair, ...]


def find_confusions(study: Study) -> list[Confusion]:
    counts: dict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    for sheet in study.sheets:
        if sheet.metric.name == "language_id":
            outcomes = flatten(sheet.under("speech"))
            counts[sheet.model, sheet.benchmark.name].update(o.identified for o in outcomes if o.identified)
    return [Confusion(*key, own) for key, own in counts.items() if own]


def find_latencies(study: Study) -> list[Latency]:
    groups: dict[tuple[str, str, str], dict[object, ReplyFacts]] = defaultdict(dict)
    for sheet in study.sheets:
        for outcome in sheet.outcomes:
            condition = outcome.condition
            if outcome.reply.latency is not None and condition.mode in ("speech", "text"):
                # A reply that several metrics scored is timed once.
                trial = (sheet.benchmark.name, outcome.item.id, condition)
                groups[sheet.model, sheet.language, condition.mode][trial] = outcome.reply
    latencies = []
    for key, replies in groups.items():
        median, p95 = np.percentile([reply.latency or 0 for reply in replies.values()], [50, 95])
        firsts = [
            reply.first_audio_latency for reply in replies.values() if reply.first_audio_latency is not None
        ]
        first = float(np.median(firsts)) if firsts else None
        latencies.append(Latency(*key, len(replies), float(median), float(p95), first))
    return latencies


def find_retrievals(study: Study) -> list[Retrieval]:
    paths = (member.run.folder / RETRIEVAL for member in study.members)
    return [storage.read_manifest(path, Retrieval) for path in paths if path.is_file()]
