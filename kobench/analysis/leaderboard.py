"""Models side by side on each benchmark, and what else their runs measured: latency, confusion, retrieval."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np

from kobench.analysis.pairing import OF_THE_MODEL, signature_differences
from kobench.analysis.sheets import (
    Questions,
    ReplySummary,
    Sheet,
    flatten,
    matrix,
    scored_in_all,
)
from kobench.analysis.study import Study
from kobench.core import storage
from kobench.core.conditions import Mode
from kobench.core.items import Item
from kobench.core.runs import RETRIEVAL, BenchmarkInfo, Result, Retrieval, Run
from kobench.evaluation.metrics.base import Measurement
from kobench.evaluation.overall import overall_scores
from kobench.evaluation.results import Tally
from kobench.stats import Difference, apply_holm, difference, ranks

_RANKED: dict[str, Mode] = {"speech": "speech", "text": "text"}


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


@dataclass(frozen=True)
class Entry:
    model: str
    result: Result
    higher_is_better: bool
    rank: int | None = None
    # How far behind the leader, on the questions that both were asked.
    behind: Difference | None = None


@dataclass(frozen=True)
class Leaderboard:
    """Scores are ranked only within one benchmark, language, condition and metric."""

    entries: tuple[Entry, ...]
    # The suites' overall scores, for each model.
    overall: tuple[dict[str, Any], ...]
    warnings: tuple[str, ...]
    latencies: tuple[Latency, ...]
    confusions: tuple[Confusion, ...]
    retrievals: tuple[Retrieval, ...]

    def to_json(self) -> dict[str, Any]:
        rows = [
            {
                "model": entry.model,
                "rank": entry.rank,
                **entry.result.model_dump(mode="json"),
                "behind": entry.behind and asdict(entry.behind),
            }
            for entry in self.entries
        ]
        return {
            "leaderboard": rows,
            "overall": list(self.overall),
            "warnings": list(self.warnings),
            "latency": list(map(asdict, self.latencies)),
            "confusion": [
                {
                    "model": each.model,
                    "benchmark": each.benchmark,
                    "expected": said,
                    "detected": named,
                    "n": n,
                }
                for each in self.confusions
                for (said, named), n in sorted(each.counts.items())
            ],
            "retrieval": [
                each.model_dump(mode="json", exclude={"format", "version"}) for each in self.retrievals
            ],
        }


def find_leaderboard(runs: Sequence[Run] | Study, *, seed: int = 0) -> Leaderboard:
    study = Study.of(runs)
    sheets = {sheet.key: sheet for sheet in study.sheets}
    stored: dict[tuple[str, ...], dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    infos: dict[str, dict[str, BenchmarkInfo]] = defaultdict(dict)
    for member in study.members:
        for result in member.manifest.results:
            info = member.benchmarks[result.benchmark]
            infos[member.model][info.name] = info
            if not result.rotation and result.condition in _RANKED:
                contest = (info.name, result.language, result.condition, result.degradation, result.metric)
                stored[contest][member.model].append(result.replace(benchmark=info.name))
    entries, warnings = [], list(study.warnings)
    for (benchmark, language, _, _, metric), parts in sorted(stored.items()):
        rivals = {model: sheets[model, benchmark, language, metric] for model in sorted(parts)}
        results = {model: _joined(parts[model], sheet, seed) for model, sheet in rivals.items()}
        entries += _ranked(results, rivals, seed)
        warnings += _warnings(f"{benchmark} ({language}, {metric})", results)
    apply_holm(entry.behind for entry in entries)
    clean = [entry for entry in entries if not entry.result.degradation]
    overall = [
        {"model": model, **score}
        for model, own in sorted(infos.items())
        for score in overall_scores(list(own.values()), [e.result for e in clean if e.model == model])
    ]
    return Leaderboard(
        tuple(entries),
        tuple(overall),
        tuple(dict.fromkeys(warnings)),
        tuple(_latencies(study)),
        tuple(_confusions(study)),
        tuple(_retrievals(study)),
    )


def _questions(sheet: Sheet, result: Result) -> Questions:
    return sheet.under(_RANKED[result.condition], result.degradation)


def _joined(parts: list[Result], sheet: Sheet, seed: int) -> Result:
    """What one run would have reported of these replies. It also gives an older run's failures bounds."""
    whole = parts[0].replace(subsets=dict(sorted(parts[0].subsets.items())))
    if len(parts) == 1 and (whole.bounds or not whole.errors):
        return whole
    tally, outcomes = Tally(sheet.metric), flatten(_questions(sheet, whole))
    for each in outcomes:
        if each.status == "error":
            tally.add_missing(each.extremes or ((), ()), each.item.subset, each.condition.prompt)
        else:
            item = Item(id=each.item.id, source_id=each.item.source_id, language=sheet.language)
            measured = Measurement(each.statistics if each.status == "scored" else None, each.unparsed)
            tally.add(item, measured, each.item.subset, each.condition.prompt)
    figures = tally.figures(seed)
    latencies = [each.reply.latency for each in outcomes if each.reply.latency is not None]
    figures |= {
        "subsets": dict(sorted(figures["subsets"].items())),
        "truncated": sum(each.reply.truncated for each in outcomes),
        "latency": fmean(latencies) if latencies else None,
    }
    # Runs that overlap would be paid for twice.
    apart = sum(part.n for part in parts) == figures["n"]
    for name in ("input_tokens", "output_tokens", "cost"):
        spent = [getattr(part, name) for part in parts]
        figures[name] = None if None in spent else sum(spent) if apart else max(spent)
    return Result.model_validate({**dict(whole), **figures})


def _ranked(results: dict[str, Result], sheets: dict[str, Sheet], seed: int) -> list[Entry]:
    """Failed requests count as wrong, so that failing never gains a place."""
    first = next(iter(sheets.values()))
    sign = 1 if first.metric.higher_is_better else -1
    merits = {
        model: min(sign * end for end in result.bounds or (result.score or 0,))
        for model, result in results.items()
        if first.has_direction and (result.bounds if result.errors else result.score is not None)
    }
    places = dict(zip(merits, ranks(list(merits.values())), strict=True))
    order = sorted(results, key=lambda model: places.get(model, len(results) + 1))

    def behind(model: str) -> Difference | None:
        if model == order[0] or model not in places:
            return None
        leader, own = (_questions(sheets[name], results[name]) for name in (order[0], model))
        ids = scored_in_all(leader, own, or_failed=True)
        return difference(first.merit, matrix(leader, ids), matrix(own, ids), seed=seed) if ids else None

    return [Entry(model, results[model], sign > 0, places.get(model), behind(model)) for model in order]


def _warnings(label: str, results: dict[str, Result]) -> Iterator[str]:
    if differences := signature_differences((each.signature for each in results.values()), OF_THE_MODEL):
        yield f"{label}: the models' signatures differ in {'; '.join(differences)}."
    if len(sizes := sorted({each.n for each in results.values()})) > 1:
        yield f"{label}: the models were scored on {sizes[0]} to {sizes[-1]} items, not on the same ones."
    for model, result in results.items():
        if result.errors:
            rank = "Its rank counts them as wrong." if result.bounds else "It is not ranked."
            yield f"{label}: {result.errors} requests to {model} under {result.condition} failed. {rank}"


def _confusions(study: Study) -> list[Confusion]:
    counts: dict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    for sheet in study.sheets:
        if sheet.metric.name == "language_id":
            outcomes = flatten(sheet.under("speech"))
            counts[sheet.model, sheet.benchmark.name].update(o.identified for o in outcomes if o.identified)
    return [Confusion(*key, own) for key, own in counts.items() if own]


def _latencies(study: Study) -> list[Latency]:
    groups: dict[tuple[str, str, str], dict[object, ReplySummary]] = defaultdict(dict)
    for sheet in study.sheets:
        for outcome in sheet.outcomes:
            condition = outcome.condition
            if outcome.reply.latency is not None and condition.mode in ("speech", "text"):
                # A reply that several metrics scored is timed once.
                trial = (sheet.benchmark.name, outcome.item.id, condition)
                groups[sheet.model, sheet.language, condition.mode][trial] = outcome.reply
    latencies = []
    for key, replies in sorted(groups.items()):
        median, p95 = np.percentile([reply.latency or 0 for reply in replies.values()], [50, 95])
        firsts = [
            reply.first_audio_latency for reply in replies.values() if reply.first_audio_latency is not None
        ]
        first = float(np.median(firsts)) if firsts else None
        latencies.append(Latency(*key, len(replies), float(median), float(p95), first))
    return latencies


def _retrievals(study: Study) -> list[Retrieval]:
    paths = (member.run.folder / RETRIEVAL for member in study.members)
    return [storage.read_manifest(path, Retrieval) for path in paths if path.is_file()]
