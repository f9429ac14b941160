"""The tables of scores: one run's as `kobench eval` prints them, and those of `kobench leaderboard`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from kobench.analysis.leaderboard import Confusion, Latency, Leaderboard, LeaderboardEntry
from kobench.core.items import SOURCE_LANGUAGE
from kobench.core.runs import Result, Retrieval
from kobench.evaluation.metrics.registry import display_name
from kobench.languages.detect import language_name
from kobench.reports.labels import about_score, by_name, condition_of
from kobench.reports.tables import BOUNDS, STAR, Cell, Number, Row, Table, about, decimals

_PROTOCOLS = {
    "authors": "as the authors do",
    "paraphrased": "in kobench's words",
    "unknown": "by kobench's prompts",
    "changed": "with other settings",
}
_EXCERPT_LENGTH = 70
_PUBLISHED = (
    "kobench did not measure these. Set them against the official scores, and where a judge scores, only if "
    "yours is the authors' model."
)
_GROUPS = "Groups differ in their items, prompts or scorer, so scores compare only within one."
_DIFFERENCES_SHOWN = 100


# One run's scores


def result_tables(results: Sequence[Result]) -> list[Table]:
    """Make the tables that `kobench eval` prints: scores, official scores, parts, subsets and usage."""
    scores = [
        {
            **about_result(result),
            **score_columns(result),
            "Best prompt": score_cell(result.metric, result.best),
            "Spread": score_cell(result.metric, result.spread),
        }
        for result in results
    ]
    parts = [
        {**about_result(result), **{name.replace("_", " "): score for name, score in result.parts.items()}}
        for result in results
        if result.parts
    ]
    notes = [BOUNDS] if any(result.bounds for result in results) else []
    return [
        Table.of("scores", "Scores", scores, notes, keys=4),
        _official_table(("", result) for result in results),
        Table.of("parts", "Parts", parts, keys=4),
        _subsets_table(results),
        _usage_table(("", result) for result in results),
    ]


def _subsets_table(results: Sequence[Result]) -> Table:
    """Tabulate each subset's score, with a column for each condition."""
    rows: dict[tuple[str, ...], dict[str, object]] = {}
    for result in results:
        if len(result.subsets) < 2:
            continue
        condition = condition_of(result)
        for name, subset in sorted(result.subsets.items()):
            keys = {**about_result(result), "Condition": None, "Subset": name}
            row = rows.setdefault((result.benchmark, result.metric, result.language, name), keys)
            row.setdefault("n", subset.n)
            row[condition] = score_cell(result.metric, subset.score, subset.ci95)
            row[f"{condition}, n"] = None if subset.n == row["n"] else subset.n
            row[f"{condition}, bounds"] = subset.bounds
    return Table.of("subsets", "Subsets", list(rows.values()), keys=5)


def _official_table(results: Iterable[tuple[str, Result]]) -> Table:
    """Set kobench's score beside the authors' scorer's, from each result with its model."""
    rows, notes = [], []
    for model, result in results:
        if not result.protocol or (result.official_score is None and not result.official_reason):
            continue
        rows.append(
            {
                "Model": model,
                **about_result(result),
                "kobench's score": score_cell(result.metric, result.score),
                "Official score": decimals(result.official_score, 2),
                "Scale": result.official_scale or None,
                "Replies that differ": result.official_differs if result.official_score is not None else None,
                "Asked": _PROTOCOLS[result.protocol],
            }
        )
        if result.official_reason:
            notes.append(f"{result.benchmark}, {result.metric}: {result.official_reason.rstrip('.')}.")
    explained = "The official score is of the same replies, by the authors' scorer and on the paper's scale."
    return Table.of("official", "Under the authors' scorer", rows, [explained, *dict.fromkeys(notes)], keys=5)


def _usage_table(results: Iterable[tuple[str, Result]]) -> Table:
    """Tabulate tokens, cost and time, from each result with its model. A condition's metrics share a row."""
    rows = {
        (model, result.benchmark, result.language, condition_of(result)): {
            "Model": model,
            **about_result(result),
            "Metric": None,
            "Input tokens": result.input_tokens,
            "Output tokens": result.output_tokens,
            "Cost": decimals(result.cost, 4),
            "Mean seconds": decimals(result.latency, 2),
        }
        for model, result in results
        if result.input_tokens or result.output_tokens
    }
    return Table.of("usage", "Usage", list(rows.values()), keys=5)


def about_result(result: Result) -> Row:
    """Give the columns that say which score a row is about."""
    return {**about_score(result), "Metric": display_name(result.metric, result.signature)}


def score_columns(result: Result) -> Row:
    """Give the columns that show a result: its score and bounds, and the counts of replies behind them."""
    return {
        "Score [95% interval]": score_cell(result.metric, result.score, result.ci95),
        "Bounds": result.bounds,
        "n": result.n,
        **about(result, "errors", "unparsed", "unscored"),
        "Blank": result.blank or None,
        "Judged": result.judged or None,
        "Cut off": result.truncated or None,
    }


def score_cell(metric: str, score: float | None, ci95: tuple[float, float] | None = None) -> Number | None:
    """Format a score. Error rates get two decimals, as published ones have."""
    return decimals(score, 2 if metric in ("cer", "wer") else 1, ci95)


def shortened(text: str) -> str:
    """Cut a long reply down to its two ends, since an answer often comes last."""
    text, half = " ".join(text.split()), _EXCERPT_LENGTH // 2
    return text if len(text) <= _EXCERPT_LENGTH else f"{text[:half]} … {text[-half:]}"


# Several models' scores


def leaderboard_table(board: Leaderboard, *, signatures: bool = True) -> Table:
    """Tabulate every score with its rank."""
    cells = [
        {
            **about_result(entry.result),
            **about(entry, "model", "group", "rank"),
            **score_columns(entry.result),
            "Behind the leader": entry.behind,
            "Signature": entry.result.signature if signatures else None,
        }
        for entry in board.entries
    ]
    notes = [STAR] if any(entry.behind for entry in board.entries) else []
    if any(entry.group for entry in board.entries):
        notes.append(_GROUPS)
    if any(entry.result.bounds for entry in board.entries):
        notes.append(f"{BOUNDS} Ranks count them wrong, and a lead that missing ones could undo has no star.")
    if rates := sorted({entry.result.metric for entry in board.entries if not entry.higher_is_better}):
        notes.append(f"Lower is better for {' and '.join(rates)}.")
    return Table.of("leaderboard", "Leaderboard", cells, notes, keys=5)


def standings_tables(board: Leaderboard) -> list[Table]:
    """Make a table for each language, with a row for each model and a column for each clean score."""
    rows: dict[str, dict[str, dict[str, Cell]]] = defaultdict(dict)
    errors: Counter[tuple[str, str]] = Counter()
    for entry in board.entries:
        result = entry.result
        if not result.degradation:
            metric = display_name(result.metric, result.signature)
            if not entry.higher_is_better:
                metric += "\N{NO-BREAK SPACE}↓"
            row = rows[result.language].setdefault(entry.model, {"Model": entry.model})
            column = f"{result.benchmark} · {result.condition} · {metric}{_in_group(entry)}"
            row[column] = score_cell(result.metric, result.score, result.ci95)
            errors[result.language, entry.model] += result.errors
    for (language, model), count in errors.items():
        rows[language][model] = {"Model": model, "Errors": count or None, **rows[language][model]}
    grouped = {entry.result.language for entry in board.entries if entry.group}
    return [
        Table.of(
            f"standings-{language}",
            language_name(language),
            list(models.values()),
            [_GROUPS] if language in grouped else [],
        )
        for language, models in sorted(rows.items(), key=lambda pair: pair[0] == SOURCE_LANGUAGE)
    ]


def subset_tables(board: Leaderboard) -> list[Table]:
    """Make a table for each clean score, with a row for each subset and a column for each model."""
    groups: dict[tuple[str, ...], dict[str, dict[str, object]]] = defaultdict(dict)
    # Speech in the target language comes first.
    for entry in sorted(
        board.entries,
        key=lambda e: (e.result.condition, e.result.language == SOURCE_LANGUAGE, by_name(e.model)),
    ):
        result = entry.result
        if len(result.subsets) > 1 and not result.degradation:
            metric = result.metric + _in_group(entry)
            rows = groups[result.benchmark, language_name(result.language), result.condition, metric]
            for name, subset in sorted(result.subsets.items()):
                row = rows.setdefault(name, {"Subset": name})
                row[entry.model] = score_cell(result.metric, subset.score, subset.ci95)
                if result.errors or result.unscored:
                    row[f"{entry.model}, bounds"] = subset.bounds
    return [
        Table.of(f"subsets-{index}", " · ".join(subject), list(rows.values()))
        for index, (subject, rows) in enumerate(groups.items(), start=1)
    ]


def official_table(board: Leaderboard) -> Table:
    """Set each measured score of a published benchmark beside what the authors' scorer gives."""
    return _official_table((entry.model, entry.result) for entry in board.entries)


def published_table(board: Leaderboard) -> Table:
    """Tabulate the scores that others published, for benchmarks that were run in full and in their way."""
    cells = [
        {
            **about(row, "benchmark", "language", "condition", "scale", "model"),
            "Published score": decimals(row.score, 2),
        }
        for row in sorted(board.published, key=lambda row: (row.benchmark, row.condition))
    ]
    sources = (f"{row.benchmark}: {row.source.rstrip('.')}. {row.note}".strip() for row in board.published)
    notes = [_PUBLISHED, *dict.fromkeys(sources)]
    return Table.of("published", "Published scores", cells, notes, keys=5)


def differing_table(board: Leaderboard, most: int | None = _DIFFERENCES_SHOWN) -> Table:
    """List the replies that kobench's scorer and the authors' disagree on, up to `most` for each score."""
    by_score = defaultdict(list)
    for reply in board.disagreements:
        by_score[reply.model, reply.benchmark, reply.language, reply.condition, reply.metric].append(reply)
    cells = [
        {
            **about(reply, "model", "benchmark", "language", "condition", "metric"),
            "Item": reply.id,
            "kobench's score": reply.score,
            "Official score": reply.official_score,
            "Reference": shortened(reply.reference) if most else reply.reference,
            "Reply": shortened(reply.reply) if most else reply.reply,
        }
        for replies in by_score.values()
        for reply in replies[:most]
    ]
    notes = ["Both scores are on 0-100 here."]
    if len(cells) < len(board.disagreements):
        notes.append(
            f"Showing {len(cells):,} of {len(board.disagreements):,}. "
            "`kobench leaderboard --out FILE.csv` writes them all."
        )
    return Table.of("scorers-differ", "Where the two scorers differ", cells, notes, keys=6)


def usage_table(board: Leaderboard) -> Table:
    """Tabulate each model's tokens, cost and time."""
    return _usage_table((entry.model, entry.result) for entry in board.entries)


def overall_table(board: Leaderboard) -> Table:
    """Tabulate each suite's mean over its benchmarks."""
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
    """Tabulate the seconds that each model took to reply."""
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
    """Tabulate which language was named for each one that was spoken."""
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
    """Tabulate how often a clip's translation was among its nearest clips."""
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


def _in_group(entry: LeaderboardEntry) -> str:
    return f" · group {entry.group}" if entry.group else ""
