"""Models side by side on each benchmark, with the published scores and what else the runs measured."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from kobench.analysis.pairing import (
    OF_THE_MODEL,
    Pairing,
    how_measured,
    scored_in_all,
    signature_differences,
    why_ranked_apart,
)
from kobench.analysis.study import Study
from kobench.analysis.trials import Questions, ReplySummary, ScoreTable, flatten, with_scores
from kobench.core import storage
from kobench.core.items import Mode
from kobench.core.runs import RETRIEVAL, BenchmarkInfo, Result, Retrieval, Run
from kobench.core.usage import TOKEN_COUNTS
from kobench.data.layouts.definitions import published_scores
from kobench.evaluation.results import Grade, Tally, overall_scores
from kobench.stats import Difference, apply_holm, ranks

if TYPE_CHECKING:
    import pandas

# A run with this share of a set's published rows is whole, since a few broken rows may have been dropped.
_WHOLE = 0.99
_RANKED: dict[str, Mode] = {"speech": "speech", "text": "text"}


# Beside the papers


@dataclass(frozen=True)
class PublishedRow:
    """A score that somebody else published, on their scale. kobench did not measure it."""

    benchmark: str
    language: str
    condition: str
    model: str
    score: float
    scale: str
    source: str
    note: str


@dataclass(frozen=True)
class Disagreement:
    """A reply that kobench's scorer and the authors' score differently. Both scores are on 0-100."""

    model: str
    benchmark: str
    language: str
    condition: str
    metric: str
    id: str
    score: float | None
    official_score: float | None
    reference: str
    reply: str


def _is_comparable(info: BenchmarkInfo, result: Result) -> bool:
    """Whether a result's `official_score` is of the whole set, asked and scored as its authors do."""
    is_whole = not (info.sample or info.flagged_pairs or result.errors or result.unscored)
    is_as_published = result.protocol == "authors" and not result.degradation and not result.rotation
    # A judge may have another rubric, such as the authors' own template.
    has_same_metric = not info.metric or result.metric.partition(":")[0] == info.metric.partition(":")[0]
    return is_whole and is_as_published and has_same_metric and result.official_score is not None


def find_published(results: Iterable[tuple[BenchmarkInfo, Result]]) -> tuple[PublishedRow, ...]:
    """List the published scores of each benchmark and condition that has a comparable result."""
    rows = (
        PublishedRow(
            info.name, result.language, one.condition, one.model, one.score, one.scale, one.source, one.note
        )
        for info, result in results
        if _is_comparable(info, result)
        for one in published_scores(info.name)
        if (one.condition, one.scale) == (result.condition, result.official_scale)
        and (one.rows is None or _WHOLE * one.rows <= result.n <= one.rows)
    )
    return tuple(dict.fromkeys(rows))


def find_disagreements(study: Study) -> Iterator[Disagreement]:
    """Yield each reply on which the two scorers differ. Runs that have any are read again, for its text."""
    for member in study.members:
        if not any(result.official_differs for result in member.manifest.results):
            continue
        for item, prediction, scores in with_scores(member.run, member.run.scores()):
            for score in scores:
                if score.scorers_differ:
                    yield Disagreement(
                        member.model,
                        member.benchmarks[score.benchmark].name,
                        score.language,
                        str(score.condition),
                        score.metric,
                        item.id,
                        score.score,
                        score.official_score,
                        reference=" / ".join(item.answer_texts),
                        reply=prediction.text or "",
                    )


# The leaderboard


@dataclass(frozen=True)
class Confusion:
    """Which languages one model named for which, in language identification."""

    model: str
    benchmark: str
    # Trials on clean speech, by the language spoken and the one named.
    counts: Counter[tuple[str, str]]


@dataclass(frozen=True)
class Latency:
    """How many seconds one model took to reply."""

    model: str
    language: str
    condition: str
    n: int
    median: float
    p95: float
    first_audio_median: float | None


@dataclass(frozen=True)
class LeaderboardEntry:
    """One model's score, and its place among the models that took the same test."""

    model: str
    result: Result
    higher_is_better: bool
    rank: int | None = None
    # How far it is behind the leader.
    behind: Difference | None = None
    # Where models took different tests under one benchmark's name: which of them this is, from 1.
    group: int | None = None

    def to_json(self) -> dict[str, Any]:
        """Give this score's row of `kobench leaderboard --json`."""
        return {
            "model": self.model,
            "rank": self.rank,
            "group": self.group,
            **self.result.model_dump(mode="json"),
            "behind": self.behind and asdict(self.behind),
        }


@dataclass(frozen=True)
class Leaderboard:
    """All that `kobench leaderboard` finds.

    Scores are ranked only against those of the same questions, asked and scored in the same way.
    """

    entries: tuple[LeaderboardEntry, ...]
    # The suites' overall scores, for each model.
    overall: tuple[dict[str, Any], ...]
    warnings: tuple[str, ...]
    latencies: tuple[Latency, ...]
    confusions: tuple[Confusion, ...]
    retrievals: tuple[Retrieval, ...]
    published: tuple[PublishedRow, ...]
    disagreements: tuple[Disagreement, ...]

    def to_json(self) -> dict[str, Any]:
        """Give the object that `kobench leaderboard --json` prints."""
        return {
            "leaderboard": [entry.to_json() for entry in self.entries],
            "overall": list(self.overall),
            "warnings": list(self.warnings),
            "latency": list(map(asdict, self.latencies)),
            "confusion": [
                {"model": one.model, "benchmark": one.benchmark, "expected": said, "detected": named, "n": n}
                for one in self.confusions
                for (said, named), n in sorted(one.counts.items())
            ],
            "retrieval": [
                one.model_dump(mode="json", exclude={"format", "version"}) for one in self.retrievals
            ],
            "published": list(map(asdict, self.published)),
            "scorers_differ": list(map(asdict, self.disagreements)),
        }

    def to_pandas(self) -> "pandas.DataFrame":
        """Give a row for each score, with the keys of `kobench leaderboard --json` as its columns."""
        import pandas

        return pandas.DataFrame([entry.to_json() for entry in self.entries])


def find_leaderboard(runs: Sequence[Run] | Study, *, seed: int = 0) -> Leaderboard:
    """Rank the runs' models on each benchmark, language, condition and metric."""
    study = Study.of(runs)
    tables = {table.key: table for table in study.tables}
    contests: dict[tuple[str, ...], dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    infos: dict[str, dict[str, BenchmarkInfo]] = defaultdict(dict)
    for member in study.members:
        for result in member.manifest.results:
            info = member.benchmarks[result.benchmark]
            infos[member.model][info.name] = info
            if not result.rotation and result.condition in _RANKED:
                key = (info.name, result.language, result.condition, result.degradation, result.metric)
                contests[key][member.model].append(result.replace(benchmark=info.name))
    entries, warnings = [], list(study.warnings)
    for (benchmark, language, _, _, metric), parts in sorted(contests.items()):
        rivals = []
        for model in sorted(parts):
            table = tables[model, benchmark, language, metric]
            questions = table.under(_RANKED[parts[model][0].condition], parts[model][0].degradation)
            rivals.append(_Rival(table, questions, _joined(parts[model], table, questions, seed)))
        groups = _like_with_like(rivals)
        entries += _entries(groups, seed)
        warnings += _warnings(f"{benchmark} ({language}, {metric})", groups)
    apply_holm(entry.behind for entry in entries)
    overall = []
    for model in sorted(infos):
        results = [entry.result for entry in entries if entry.model == model]
        overall += [{"model": model, **score} for score in overall_scores(infos[model].values(), results)]
    return Leaderboard(
        tuple(entries),
        tuple(overall),
        tuple(dict.fromkeys(warnings)),
        tuple(_latencies(study)),
        tuple(_confusions(study)),
        tuple(_retrievals(study)),
        find_published((infos[entry.model][entry.result.benchmark], entry.result) for entry in entries),
        tuple(find_disagreements(study)),
    )


# Ranking


@dataclass(frozen=True)
class _Rival:
    """One model's trials and result under the benchmark, language, condition and metric being ranked."""

    table: ScoreTable
    questions: Questions
    result: Result

    @property
    def ranked_score(self) -> float | None:
        """The score with missing replies counted wrong, so that failing gains no place. More is better."""
        result, sign = self.result, 1 if self.table.metric.higher_is_better else -1
        if not self.table.has_direction or not (result.n or result.errors):
            return None
        if result.bounds:
            return min(sign * end for end in result.bounds)
        return None if result.errors or result.score is None else sign * result.score


def _joined(parts: list[Result], table: ScoreTable, questions: Questions, seed: int) -> Result:
    """Give the result that one run of today's would have stored for these replies."""
    first, trials = parts[0], flatten(questions)
    if len(parts) == 1 and (first.bounds or not any(trial.doubt for trial in trials)):
        return first.replace(subsets=dict(sorted(first.subsets.items())))
    tally = Tally(table.metric)
    for trial in trials:
        item, (wrong, right) = trial.item, trial.wrong_and_right or ((), ())
        grade = Grade(trial.status, trial.statistics, trial.unparsed, trial.doubt == "blank", wrong, right)
        tally.add_grade(
            grade,
            item.id,
            item.source_id,
            subset=item.subset,
            prompt=trial.condition.prompt,
            speaker=item.speaker,
        )
    figures = tally.figures(seed)
    latencies = [trial.reply.latency for trial in trials if trial.reply.latency is not None]
    figures["subsets"] = dict(sorted(figures["subsets"].items()))
    figures["truncated"] = sum(trial.reply.truncated for trial in trials)
    figures["latency"] = fmean(latencies) if latencies else None
    # What runs share would be counted twice.
    combine = sum if sum(part.n for part in parts) == figures["n"] else max
    for name in (*TOKEN_COUNTS, "cost", "judged", "official_differs"):
        counts = [getattr(part, name) for part in parts]
        figures[name] = None if None in counts else combine(counts)
    if len(parts) == 1:
        figures["unscored_reasons"] = first.unscored_reasons
    elif len({part.official_score for part in parts}) > 1:
        figures |= {"official_score": None, "official_reason": "the replies are split over several runs"}
    return Result.model_validate({**dict(first), **figures})


def _like_with_like(rivals: Sequence[_Rival]) -> list[list[_Rival]]:
    """Group the models that were asked the same items and measured alike. The largest group comes first."""
    groups = defaultdict(list)
    for rival in rivals:
        # A study's trials are sorted, so the same items come in the same order.
        items = tuple(item_id for item_id, _ in groupby(trial.item.id for trial in flatten(rival.questions)))
        signatures = rival.table.signatures[rival.result.condition]
        groups[items, how_measured(signatures, OF_THE_MODEL)].append(rival)
    return sorted(groups.values(), key=len, reverse=True)


def _entries(groups: Sequence[Sequence[_Rival]], seed: int) -> list[LeaderboardEntry]:
    """Rank each group by itself, and number the groups if there are several."""
    if len(groups) == 1:
        return _ranked(groups[0], seed)
    entries = []
    for number, group in enumerate(groups, start=1):
        for entry in _ranked(group, seed):
            # A first place with no rival would read as a lead over the other groups.
            entries.append(replace(entry, group=number, rank=entry.rank if len(group) > 1 else None))
    return entries


def _ranked(rivals: Sequence[_Rival], seed: int) -> list[LeaderboardEntry]:
    scores = {rival.table.model: rival.ranked_score for rival in rivals if rival.ranked_score is not None}
    places = dict(zip(scores, ranks(list(scores.values())), strict=True))
    leader, *others = sorted(rivals, key=lambda rival: places.get(rival.table.model, len(rivals) + 1))
    entries = []
    for rival in (leader, *others):
        rank = places.get(rival.table.model)
        behind = _behind(leader, rival, seed) if rank and rival is not leader else None
        metric = rival.table.metric
        entries.append(
            LeaderboardEntry(rival.table.model, rival.result, metric.higher_is_better, rank, behind)
        )
    return entries


def _behind(leader: _Rival, rival: _Rival, seed: int) -> Difference | None:
    """Work out the leader's lead. It is significant only if the rival's missing replies could not undo it."""
    ids = scored_in_all(leader.questions, rival.questions, or_missing=True)
    if not ids:
        return None
    pairing = Pairing.of(rival.table, leader.questions, rival.questions, ids)
    lead = pairing.lead(seed)
    if rival.result.errors or rival.result.unscored:
        lead.p_value = max(lead.p_value, pairing.p_of_sure_lead(seed))
    return lead


def _warnings(label: str, groups: Sequence[Sequence[_Rival]]) -> Iterator[str]:
    rivals = [rival for group in groups for rival in group]
    if len(groups) > 1:
        signatures = (one for rival in rivals for one in rival.table.signatures[rival.result.condition])
        yield why_ranked_apart(label, signature_differences(signatures, OF_THE_MODEL))
    for rival in rivals:
        model, result = rival.table.model, rival.result
        if result.errors:
            rank = "Its rank counts them as wrong." if result.bounds else "It is not ranked."
            yield f"{label}: {result.errors} requests to {model} under {result.condition} failed. {rank}"


# What else the runs measured


def _confusions(study: Study) -> list[Confusion]:
    counts: dict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    for table in study.tables:
        if table.metric.name == "language_id":
            identified = (trial.identified for trial in flatten(table.under("speech")))
            counts[table.model, table.benchmark.name].update(filter(None, identified))
    return [Confusion(*key, pairs) for key, pairs in counts.items() if pairs]


def _latencies(study: Study) -> list[Latency]:
    groups: dict[tuple[str, str, str], dict[object, ReplySummary]] = defaultdict(dict)
    for table in study.tables:
        for trial in table.trials:
            if trial.reply.latency is not None and trial.condition.mode in _RANKED:
                # A reply that several metrics scored is timed once.
                reply_id = (table.benchmark.name, trial.item.id, trial.condition)
                groups[table.model, table.language, trial.condition.mode][reply_id] = trial.reply
    latencies = []
    for key, replies in sorted(groups.items()):
        median, p95 = np.percentile([reply.latency or 0 for reply in replies.values()], [50, 95])
        firsts = [one.first_audio_latency for one in replies.values() if one.first_audio_latency is not None]
        first = float(np.median(firsts)) if firsts else None
        latencies.append(Latency(*key, len(replies), float(median), float(p95), first))
    return latencies


def _retrievals(study: Study) -> list[Retrieval]:
    paths = (member.run.folder / RETRIEVAL for member in study.members)
    return [storage.read_manifest(path, Retrieval) for path in paths if path.is_file()]
