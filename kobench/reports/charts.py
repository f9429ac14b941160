"""Which figures show which results."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from kobench.analysis.changes import Comparison
from kobench.analysis.decomposition import Gap
from kobench.analysis.faithfulness import Listening
from kobench.analysis.gaps import Curve, Ranking
from kobench.analysis.leaderboard import Leaderboard
from kobench.analysis.pairing import score_slices
from kobench.analysis.trials import ScoreTable
from kobench.core.items import SOURCE_LANGUAGE, letter
from kobench.languages.detect import language_name
from kobench.reports.labels import (
    benchmark_label,
    by_name,
    condition_in_words,
    condition_of,
    table_label,
    target_name,
    unit_of,
)
from kobench.reports.plots import Figure, ForestPlot, ForestRow, HeatMap, Lines
from kobench.reports.tables import Number, number
from kobench.stats import Estimate

_LOST = "Points lost outside English"


def gap_figures(gaps: Sequence[Gap]) -> Iterator[Figure]:
    """Draw each gap as its two scores, with a figure for each kind of axis."""
    groups = defaultdict(list)
    for gap in sorted(gaps, key=_in_order):
        table = gap.sides.target
        kind = "Score: higher is better" if table.metric.higher_is_better else "Error rate: lower is better"
        points = {"source": number(gap.main.source), "target": number(gap.main.target)}
        size = "1 pair" if gap.pairs == 1 else f"{gap.pairs:,} pairs"
        if not gap.sides.paired:
            size = "unpaired"
        detail = f"{_subject(gap)} · {size}" if gap.speech else f"{_subject(gap)} · text · {size}"
        groups[gap.metric if table.is_measure else kind].append(
            ForestRow(gap.model, points, detail, number(gap.main.gap))
        )
    legend = {"source": "English", "target": target_name(gaps)}
    for index, (caption, rows) in enumerate(groups.items()):
        yield ForestPlot(
            f"The gap in {caption.partition(':')[0].lower()}" if index else "The gap", caption, rows, legend
        )


def parts_figures(gaps: Sequence[Gap]) -> Iterator[Figure]:
    """Draw the language, audio and hearing parts of each gap as bars."""
    rows = []
    for gap in sorted(gaps, key=_in_order):
        if gap.speech and (gap.text or gap.hearing_part):
            parts = (
                ("Language", "green", gap.text and gap.text.gap),
                (f"Audio, by {gap.recognizer or 'a recognizer'}", "gold", gap.audio_part),
                ("Hearing", "pink", gap.hearing_part),
                ("Speech", "pink", None if gap.audio_part else gap.speech_part),
                ("The whole gap", "ink", gap.speech.gap),
            )
            group = f"{gap.model} · {_subject(gap)}"
            rows += [
                ForestRow(name, {colour: number(part)}, group=group) for name, colour, part in parts if part
            ]
    return _rows("Parts of the gap", _LOST, rows, bars=True)


def correction_figures(gaps: Sequence[Gap]) -> Iterator[Figure]:
    """Draw each calibrated gap beside the gap as it was scored."""
    rows = []
    for gap in gaps:
        correction, group = gap.main.corrected, f"{gap.model} · {_subject(gap)}"
        if correction:
            rows.append(ForestRow("As scored", {"soft": number(gap.main.gap)}, group=group))
            rows.append(
                ForestRow(
                    f"Corrected, on labels by {correction.by}", {"ink": number(correction.gap)}, group=group
                )
            )
    return _rows("The corrected gap", _LOST, rows)


def slice_figures(gaps: Sequence[Gap], others: Sequence[ScoreTable], seed: int) -> Iterator[Figure]:
    """Draw each gap by subset, voice and so on. `others` have no paired gap, so their scores are drawn."""

    def row(dimension: str, value: str, estimate: Estimate) -> ForestRow:
        return ForestRow(
            value, {"ink": number(estimate)}, f"n = {estimate.n:,}", group=dimension.replace("_", " ")
        )

    for gap in gaps:
        rows = [row(part.dimension, part.value, part.gap) for part in gap.slices]
        yield from _rows(f"Slices · {gap.model} · {_subject(gap)}", _LOST, rows)
    for table in others:
        rows = [row(part.dimension, part.value, part.score) for part in score_slices(table, seed)]
        yield from _rows(f"Slices · {table_label(table)}", "Score", rows)


def rank_figures(rankings: Sequence[Ranking]) -> Iterator[Figure]:
    """Draw each model's rank in English beside its rank in the other language."""
    for ranking in rankings:
        real = [reversal for reversal in ranking.reversals if reversal.significant]
        movers = {
            model for reversal in real for model in (reversal.ahead_in_source, reversal.ahead_in_target)
        }
        rows = [
            ForestRow(
                place.model,
                {"source": Number(place.source_score), "target": Number(place.target_score)},
                result=f"rank {place.source_rank} → {place.target_rank}"
                + ("*" if place.model in movers else ""),
            )
            for place in ranking.places
        ]
        language, tau = language_name(ranking.language), ranking.kendall_tau
        caption = f"{ranking.metric}, {ranking.n:,} questions"
        if tau is not None:
            caption += f"; Kendall's τ = {tau:.2f}"
        title = f"Ranks · {ranking.benchmark} · {language} · {condition_in_words(ranking.condition)}"
        yield ForestPlot(title, caption, rows, {"source": "English", "target": language})


def listening_figures(row: Listening) -> Iterator[Figure]:
    """Draw a model's tests of listening, with a group of bars for each test."""
    tests: dict[str, dict[str, Estimate | float | None]] = {}
    if row.controls:
        tests["With and without the audio"] = {
            "its own audio": row.controls[0].speech,
            **{condition_in_words(control.control): control.without for control in row.controls},
            "guessing": row.controls[0].chance,
        }
    if row.evidence:
        tests["By where the evidence is"] = {f"quarter {q.quartile}": q.score for q in row.evidence.quartiles}
    facts = row.altered_facts
    if facts:
        tests[f"When the audio alters one of {facts.known} known facts"] = {
            "follows the audio": facts.follows_audio,
            "keeps to its memory": facts.keeps_memory,
        }
    for bias in row.position_bias:
        chosen = {letter(option.position - 1): option.chosen for option in bias.positions}
        tests[f"The option that it picks, under {bias.condition}"] = {**chosen}
    rows = [
        ForestRow(name, {"source": number(value)}, group=test)
        for test, values in tests.items()
        for name, value in values.items()
        if value is not None
    ]
    title = f"Listening · {row.model} · {row.benchmark} · {language_name(row.language)} · {row.metric}"
    return _rows(title, "Score, or percent", rows, bars=True)


def degradation_figures(curves: Sequence[Curve]) -> Iterator[Figure]:
    """Draw scores against the level of degradation. Languages run at the same levels share a figure."""
    groups: dict[tuple[str, str, str, str, tuple[str, ...]], dict[str, dict[str, Number]]] = defaultdict(dict)
    for curve in sorted(curves, key=lambda curve: (by_name(curve.model), curve.language != SOURCE_LANGUAGE)):
        points = {point.level or curve.kind: number(point.score) for point in curve.points}
        lines = groups[curve.model, curve.family, curve.metric, curve.kind, tuple(points)]
        name = language_name(curve.language)
        lines[f"{name} ({curve.benchmark})" if name in lines else name] = points
    for (model, family, metric, kind, levels), lines in groups.items():
        steps = kind.replace("_", " ") + ("" if kind in levels else f" ({unit_of(kind)})")
        yield Lines(f"{kind} · {model} · {family}", metric, steps, levels, lines)


def change_figures(comparison: Comparison) -> Iterator[Figure]:
    """Draw the changes across checkpoints: the first curve, if there is one, the changes, then the rest."""
    names, rows = comparison.checkpoints, []
    curves: dict[tuple[str, str, str], dict[str, dict[str, Number]]] = defaultdict(dict)
    for change in sorted(
        (change for change in comparison.changes if change.gated),
        key=lambda change: (change.benchmark, change.metric, change.language != SOURCE_LANGUAGE),
    ):
        language, condition = language_name(change.language), condition_in_words(condition_of(change))
        metric = change.metric + ("" if change.higher_is_better else " (lower is better)")
        if len(names) > 2:
            points = {step.checkpoint: number(step.score) for step in change.curve if step.score}
            curves[change.benchmark, condition, metric][language] = points
        if change.change:
            point = {"source" if change.language == SOURCE_LANGUAGE else "target": number(change.change)}
            rows.append(ForestRow(f"{language} · {condition}", point, group=f"{change.benchmark} · {metric}"))
    figures = [
        Lines(f"Checkpoints · {benchmark} · {condition}", metric, "Checkpoint", names, lines)
        for (benchmark, condition, metric), lines in curves.items()
    ]
    return chain(figures[:1], _rows("Changes", f"Points, from {names[0]} to {names[-1]}", rows), figures[1:])


def language_figures(board: Leaderboard) -> Iterator[Figure]:
    """Draw language identification and retrieval across languages as heat maps."""
    rows: dict[str, list[tuple[float, str] | None]]
    for confusion in board.confusions:
        spoken = sorted({language for language, _ in confusion.counts})
        named = [*spoken, *sorted({language for _, language in confusion.counts} - set(spoken))]
        counts = {language: [confusion.counts[language, other] for other in named] for language in spoken}
        rows = {
            language: [(100 * n / sum(named_as), str(n)) for n in named_as]
            for language, named_as in counts.items()
        }
        title = f"Language identification · {confusion.model} · {confusion.benchmark}"
        yield HeatMap(title, "Rows: the language spoken. Columns: the one named.", named, rows)
    for retrieval in board.retrievals:
        cells = {(p.query_language, p.target_language): (p.top1, f"{p.top1:.1f}") for p in retrieval.pairs}
        languages = sorted({language for pair in cells for language in pair})
        rows = {query: [cells.get((query, target)) for target in languages] for query in languages}
        title = f"Retrieval, top-1 · {retrieval.model} · {retrieval.benchmark}"
        yield HeatMap(title, "Rows: the query's language. Columns: the target's.", languages, rows)


def _rows(title: str, caption: str, rows: Sequence[ForestRow], *, bars: bool = False) -> Iterator[Figure]:
    if rows:
        yield ForestPlot(title, caption, rows, bars=bars)


def _in_order(gap: Gap) -> tuple[bool, str, str, str]:
    return not gap.sides.target.is_accuracy, gap.benchmark, gap.language, by_name(gap.model)


def _subject(gap: Gap) -> str:
    return f"{benchmark_label(gap)} · {language_name(gap.language)} · {gap.sides.target.metric_label}"
