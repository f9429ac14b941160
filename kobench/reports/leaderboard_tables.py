"""The tables of `kobench leaderboard`, and of what some runs hold beside scores."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from kobench.analysis.leaderboard import Confusion, Latency, Leaderboard
from kobench.core.items import SOURCE_LANGUAGE
from kobench.core.runs import Retrieval
from kobench.languages.detect import language_name
from kobench.reports import result_tables
from kobench.reports.labels import about_score, by_name
from kobench.reports.result_tables import score_cell, score_columns
from kobench.reports.tables import BOUNDS, STAR, Cell, Number, Table, about, decimals


def leaderboard_table(board: Leaderboard, *, signatures: bool = True) -> Table:
    cells = [
        {
            **about_score(entry.result),
            **about(entry, "model", "rank"),
            **score_columns(entry.result),
            "Behind the leader": entry.behind,
            **({"Signature": entry.result.signature} if signatures else {}),
        }
        for entry in board.entries
    ]
    notes = [STAR] if any(entry.behind for entry in board.entries) else []
    if any(entry.result.errors for entry in board.entries):
        notes.append(f"{BOUNDS} Ranks count them wrong.")
    if rates := sorted({entry.result.metric for entry in board.entries if not entry.higher_is_better}):
        notes.append(f"Lower is better for {' and '.join(rates)}.")
    return Table.of("leaderboard", "Leaderboard", cells, notes, keys=5)


def standings_tables(board: Leaderboard) -> list[Table]:
    """For each language, a row for each model and a column for each score on clean audio or text."""
    rows: dict[str, dict[str, dict[str, Cell]]] = defaultdict(dict)
    errors: Counter[tuple[str, str]] = Counter()
    for entry in board.entries:
        result = entry.result
        if not result.degradation:
            metric = result.metric + ("" if entry.higher_is_better else "\N{NO-BREAK SPACE}↓")
            row = rows[result.language].setdefault(entry.model, {"Model": entry.model})
            row[f"{result.benchmark} · {result.condition} · {metric}"] = score_cell(
                result.metric, result.score, result.ci95
            )
            errors[result.language, entry.model] += result.errors
    for (language, model), count in errors.items():
        rows[language][model] = {"Model": model, "Errors": count or None, **rows[language][model]}
    return [
        Table.of(f"standings-{language}", language_name(language), list(models.values()))
        for language, models in sorted(rows.items(), key=lambda pair: pair[0] == SOURCE_LANGUAGE)
    ]


def subset_tables(board: Leaderboard) -> list[Table]:
    """For each score on clean audio or text, a row for each subset and a column for each model."""
    groups: dict[tuple[str, ...], dict[str, dict[str, object]]] = defaultdict(dict)
    # Speech in the target language comes first.
    for entry in sorted(
        board.entries,
        key=lambda e: (e.result.condition, e.result.language == SOURCE_LANGUAGE, by_name(e.model)),
    ):
        result = entry.result
        if len(result.subsets) > 1 and not result.degradation:
            rows = groups[result.benchmark, language_name(result.language), result.condition, result.metric]
            for name, subset in sorted(result.subsets.items()):
                row = rows.setdefault(name, {"Subset": name})
                row[entry.model] = score_cell(result.metric, subset.score, subset.ci95)
                if result.errors:
                    row[f"{entry.model}, bounds"] = subset.bounds
    return [
        Table.of(f"subsets-{index}", " · ".join(about), list(rows.values()))
        for index, (about, rows) in enumerate(groups.items(), start=1)
    ]


def usage_table(board: Leaderboard) -> Table:
    return result_tables.usage_table((entry.model, entry.result) for entry in board.entries)


def overall_table(board: Leaderboard) -> Table:
    cells = [
        {
            "Suite": score["name"],
            "Language": score["language"],
            "Condition": score["condition"],
            "Model": score["model"],
            "Score [95% interval]": Number(score["score"], score["ci95"] and tuple(score["ci95"])),
            "Bounds": score.get("bounds") and tuple(score["bounds"]),
            "Benchmarks": score["benchmarks"],
            "Errors": score["errors"],
        }
        for score in board.overall
    ]
    return Table.of("overall", "Overall", cells, keys=4)


def latency_table(latencies: Sequence[Latency]) -> Table:
    cells = [
        {
            **about(latency, "model", "language", "condition"),
            "Median": decimals(latency.median, 2),
            "95th percentile": decimals(latency.p95, 2),
            "First audio, median": decimals(latency.first_audio_median, 2),
            "n": latency.n,
        }
        for latency in latencies
    ]
    return Table.of("latency", "Seconds to reply", cells, keys=3)


def confusion_table(confusions: Sequence[Confusion]) -> Table:
    named = sorted({named for confusion in confusions for _, named in confusion.counts})
    cells = [
        {
            **about(confusion, "model", "benchmark"),
            "Spoken": spoken,
            **{f"as {language}": confusion.counts[spoken, language] for language in named},
        }
        for confusion in confusions
        for spoken in sorted({spoken for spoken, _ in confusion.counts})
    ]
    return Table.of("confusion", "Language identification", cells, keys=3)


def retrieval_table(retrievals: Sequence[Retrieval]) -> Table:
    cells = [
        {
            **about(retrieval, "model", "benchmark"),
            "Query": pair.query_language,
            "Target": pair.target_language,
            "Top-1": Number(pair.top1, pair.top1_ci95),
            "Top-1 by chance": Number(pair.chance_top1),
            "Top-5": Number(pair.top5, pair.top5_ci95),
            "Top-5 by chance": Number(pair.chance_top5),
            "n": pair.n,
        }
        for retrieval in retrievals
        for pair in retrieval.pairs
    ]
    return Table.of("retrieval", "Speech-to-speech retrieval", cells, keys=4)
