"""The tables of `kobench gap`, and of `kobench calibrate`, which corrects a gap."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from kobench.analysis.correction import labels_of
from kobench.analysis.decomposition import Gap
from kobench.analysis.gaps import Gaps, Ranking
from kobench.analysis.pairing import AUDIO_CHECK
from kobench.languages.detect import language_name
from kobench.reports.labels import benchmark_label, by_name, condition_in_words, target_name, with_unit
from kobench.reports.leaderboard_tables import shortened
from kobench.reports.tables import BOUNDS, STAR, Cell, Number, PValue, Row, Table, about, decimals, p_value
from kobench.stats import Difference

RESCORED = (
    "One side was scored by wer, so both are compared by cer. "
    "A letter and a syllable are not equal amounts of speech."
)
_FAILED = "A request that failed or got no verdict counts as wrong here, so that it can improve nothing."
_RANKED_ON = ("benchmark", "metric", "language", "condition")
_LEFT_OUT = {
    "error": "with an error",
    "unscored": "unscored",
    "meaning_changed": "whose meaning changed in translation",
    "unmatched": "missing on one side",
    "flagged": "flagged and not yet reviewed",
}
_EXAMPLES = 3


def gap_tables(gaps: Gaps, *, slices: bool = True) -> list[Table]:
    """Make every table of `kobench gap`. Without `slices`, the gap is sliced only by audio check."""
    return [
        gap_table(gaps.rows),
        parts_table(gaps.rows),
        scorer_table(gaps.rows),
        replies_table(gaps.rows),
        voices_table(gaps.rows),
        slices_table(gaps.rows, everything=slices),
        ranking_table(gaps.rankings),
        reversals_table(gaps.rankings),
        curves_table(gaps),
        robustness_table(gaps),
    ]


def printed_gap_tables(gaps: Gaps, *, slices: bool = False) -> list[Table]:
    """Make the tables that a terminal shows. Voices that are all alike are left to the headline."""
    voices_differ = len({side for row in gaps.rows for side in row.voices}) > 1
    return [table for table in gap_tables(gaps, slices=slices) if table.name != "voices" or voices_differ]


def prominence(row: Gap) -> tuple[bool, bool, bool, float]:
    """Give a key that is highest for the widest significant gap. Accuracies come before error rates."""
    table = row.sides.target
    return not table.is_measure, row.main.gap.significant, table.is_accuracy, row.main.gap.value


def left_out(row: Gap) -> str:
    """Say in words how many questions a gap leaves out, and why."""
    return ", ".join(f"{count:,} {_LEFT_OUT[reason]}" for reason, count in row.left_out.items() if count)


def gap_table(rows: Sequence[Gap]) -> Table:
    """Tabulate each gap with its scores, interval and bounds."""
    target = target_name(rows)
    cells = [
        {
            **_about(row),
            "Condition": row.condition,
            "English": row.main.source.value,
            target: row.main.target.value,
            "Gap [95% interval]": row.main.gap,
            "Corrected gap": row.main.corrected and row.main.corrected.gap,
            "Bounds": row.main.bounds,
            "Pairs": _pairs(row),
            "p (Holm)": p_value(row.main.gap),
            "Detectable": _detectable(row),
        }
        for row in rows
    ]
    worse = "the target language" if target == "Target" else target
    rates = any(not row.sides.target.metric.higher_is_better for row in rows)
    notes = [f"A positive gap means worse in {worse}{', for error rates too' if rates else ''}.", STAR]
    if any(map(_detectable, rows)):
        notes.append("Detectable: the smallest true gap that this many questions would find 80% of the time.")
    if not all(row.sides.paired for row in rows):
        notes.append(
            "Unpaired: the two sides hold different questions, so their difficulty is in the gap too."
        )
    if any(row.sides.source.rescored or row.sides.target.rescored for row in rows):
        notes.append(RESCORED)
    if any(row.main.bounds for row in rows):
        notes.append(BOUNDS)
    for row in rows:
        which = f" of {row.sides.label}" if len(rows) > 1 else ""
        if correction := row.main.corrected:
            notes.append(
                f"The corrected gap{which} rests on {labels_of(correction.by)}, "
                f"for {correction.labelled:,} questions."
            )
        if reasons := left_out(row):
            notes.append(f"Left out{which}: {reasons}.")
    return Table.of("gap", "The gap", cells, notes, keys=5)


def parts_table(rows: Sequence[Gap]) -> Table:
    """Tabulate the language, audio and hearing parts of each gap that has any."""
    cells = [
        {
            **_about(row),
            "English, text": row.text and row.text.source.value,
            f"{target_name(rows)}, text": row.text and row.text.target.value,
            "Language part": row.text and row.text.gap,
            "Corrected language part": row.text and row.text.corrected and row.text.corrected.gap,
            "Language bounds": row.text and row.text.bounds,
            "Audio part": row.audio_part,
            "Hearing part": row.hearing_part,
            "Speech part": row.speech_part,
            "Gap": row.speech.gap.value,
        }
        for row in rows
        if row.speech and (row.text or row.hearing_part)
    ]
    return Table.of("parts", "Parts of the gap", cells, [parts_explained(rows)], keys=4)


def parts_explained(rows: Sequence[Gap]) -> str:
    """Explain the parts that these gaps have, for a reader who has not met them."""
    language = "The language part is what the model loses when it reads the question."
    recognizers = " and ".join(sorted({row.recognizer or "a recognizer" for row in rows if row.hearing_part}))
    if not recognizers:
        return f"{language} The speech part is what hearing it adds."
    return (
        f"{language} The audio part is what it also loses on a transcript of the clip, and the hearing part "
        f"what it loses only by listening itself; together they are the speech part. "
        f"That split rests on {recognizers}, which made the transcripts."
    )


def scorer_table(rows: Sequence[Gap]) -> Table:
    """Tabulate how often the scorer disagreed with the labels of `kobench calibrate`."""
    cells = [
        {
            **_about(row),
            "Language": errors.language,
            "Condition": mode,
            "Labels by": contrast.corrected.by,
            "Right replies": errors.right,
            "Scored wrong": errors.misses,
            "Wrong replies": errors.wrong,
            "Scored right": errors.false_passes,
        }
        for row in rows
        for mode, contrast in row.contrasts.items()
        if contrast.corrected
        for errors in contrast.corrected.errors
    ]
    return Table.of("scorer", "The scorer against the labels", cells, keys=6)


def voices_table(rows: Sequence[Gap]) -> Table:
    """Tabulate what made the clips on each side of each benchmark."""
    distinct = dict.fromkeys((benchmark_label(row), row.language, row.voices) for row in rows)
    cells = [
        {
            "Benchmark": benchmark,
            "Language": language,
            "English": ", ".join(voices[0]),
            target_name(rows): ", ".join(voices[1]),
        }
        for benchmark, language, voices in distinct
        if any(voices)
    ]
    return Table.of("voices", "Voices", cells, keys=2)


def replies_table(rows: Sequence[Gap]) -> Table:
    """Count the replies that were not plain answers, under the conditions that have any."""
    cells = [
        {
            **about(row),
            "Benchmark": row.benchmark
            if counts.language == row.language
            else row.sides.source.benchmark.name,
            **about(counts, "language", "condition", "trials", "errors", "unscored", "unparsed"),
            "Of those, blank": counts.blank or None,
            "Wrong language": counts.wrong_language,
            "Cut off": counts.truncated,
        }
        for row in rows
        for counts in row.replies
        if any(other.troubled for other in row.replies if other.condition == counts.condition)
    ]
    distinct = list({tuple(row.values()): row for row in cells}.values())
    note = "Errors and unscored replies are left out of the gap. Unparsed and blank replies count as wrong."
    return Table.of("replies", "What else could explain it", distinct, [note], keys=5)


def losses_table(rows: Sequence[Gap]) -> Table:
    """Tabulate the points that each model loses on each benchmark and subset, in the headline's language.

    Models are the columns, ordered by their mean loss where all of them took the same tests.
    """
    language = max(rows, key=prominence).language if rows else ""
    gaps = [row for row in rows if row.language == language and not row.sides.target.is_measure]
    losses: dict[tuple[str, str, str, str], dict[str, Difference]] = defaultdict(dict)
    for row in gaps:
        test = benchmark_label(row), condition_in_words(row.mode), row.sides.target.metric_label
        losses[*test, ""][row.model] = row.main.gap
        for group in row.slices:
            if group.dimension == "subset":
                losses[*test, group.value][row.model] = group.gap
    models = sorted({row.model for row in gaps}, key=by_name)
    whole = [by_model for (*_, subset), by_model in losses.items() if not subset]
    if all(len(by_model) == len(models) for by_model in whole):
        models.sort(key=lambda model: sum(by_model[model].value for by_model in whole))
    cells = [
        {
            "Benchmark": benchmark,
            "Condition": condition,
            "Metric": metric,
            "Subset": subset or "all",
            **{model: by_model.get(model) for model in models},
        }
        for (benchmark, condition, metric, subset), by_model in sorted(losses.items())
    ]
    # One figure alone is the headline's.
    if len(cells) * len(models) < 2:
        return Table.of("losses", "Points lost", [])
    notes = ["How much worse each model does than in English, so less is better.", STAR]
    return Table.of("losses", f"Points lost in {language_name(language)}", cells, notes, keys=4)


def slices_table(rows: Sequence[Gap], *, everything: bool = True) -> Table:
    """Tabulate the gap by subset, voice, speaker and so on; without `everything`, only by audio check."""
    cells = [
        {
            **_about(row),
            "Slice": group.dimension.replace("_", " "),
            "Value": group.value,
            "English": group.source_score,
            target_name(rows): group.target_score,
            "Gap [95% interval]": group.gap,
            "n": group.gap.n,
        }
        for row in rows
        for group in row.slices
        if everything or group.dimension == AUDIO_CHECK
    ]
    return Table.of("slices", "The gap by slice", cells, [STAR], keys=6)


def ranking_table(rankings: Sequence[Ranking]) -> Table:
    """Tabulate each model's rank in English and in the target language."""
    cells = [
        {
            **about(ranking, *_RANKED_ON),
            "Model": place.model,
            "English": place.source_score,
            "English rank": place.source_rank,
            "Target": place.target_score,
            "Target rank": place.target_rank,
            "Kendall's τ": decimals(ranking.kendall_tau, 2),
            "n": ranking.n,
            "Failed": place.failed or None,
        }
        for ranking in rankings
        for place in ranking.places
    ]
    notes = ["On the questions that every model was asked.", *_note_on_failures(cells)]
    return Table.of("ranks", "Rankings", cells, notes, keys=5)


def reversals_table(rankings: Sequence[Ranking]) -> Table:
    """Tabulate the pairs of models that change places between the languages."""
    cells = [
        {
            **about(ranking, *_RANKED_ON),
            "Ahead in English": reversal.ahead_in_source,
            "Ahead in target": reversal.ahead_in_target,
            "p (Holm)": PValue(reversal.p_holm),
            "Significant": "yes" if reversal.significant else "no",
        }
        for ranking in rankings
        for reversal in ranking.reversals
    ]
    note = "A change of places is significant only if the lead is significant in each language."
    return Table.of("rank-changes", "Rank changes", cells, [note], keys=4)


def curves_table(gaps: Gaps) -> Table:
    """Tabulate the score at each level of each degradation."""
    cells = [
        {
            **about(curve),
            "Degradation": curve.kind,
            "Level": with_unit(curve.kind, point.level),
            "Score": point.score,
            "Worse than clean by": point.loss,
            "Widens the gap by": point.widening,
            "n": point.score.n,
            "Failed": point.failed or None,
        }
        for curve in gaps.curves
        for point in curve.points
    ]
    return Table.of("degradations", "Degraded audio", cells, [STAR, *_note_on_failures(cells)], keys=6)


def robustness_table(gaps: Gaps) -> Table:
    """Tabulate the mean score over the kinds of degradation, where several were run."""
    cells = [
        {
            **about(mean),
            "Robustness": mean.score,
            "Mean of": "TELEVAL's 11 conditions" if mean.is_televal else ", ".join(mean.degradations),
            "Failed": mean.failed or None,
        }
        for mean in gaps.robustness
        if len(mean.degradations) > 1
    ]
    note = "The mean score at the harshest level run of each kind."
    return Table.of("robustness", "Robustness", cells, [note, *_note_on_failures(cells)], keys=4)


def _note_on_failures(cells: Sequence[Row]) -> list[str]:
    return [_FAILED] if any(row["Failed"] for row in cells) else []


def _detectable(row: Gap) -> float | None:
    """Give the size of gap that could have been missed, which matters only where none was found."""
    return None if row.main.gap.significant else row.main.gap.detectable


def _pairs(row: Gap) -> int | str:
    return row.pairs if row.sides.paired else f"unpaired ({row.main.source.n}, {row.main.target.n})"


def _about(row: Gap) -> Row:
    return {**about(row), "Benchmark": benchmark_label(row), "Metric": row.sides.target.metric_label}


# Calibration, from the command's JSON


def scorer_tables(report: dict[str, Any]) -> list[Table]:
    """Tabulate a scorer's errors against the labels, with examples, and the gap without them."""
    errors = [
        {
            **_about_json(row),
            "Replies": row["n"],
            "Misses": f"{row['misses']} of {row['right']}",
            "Missed, %": _number(row, "miss_rate", "miss_rate_ci95"),
            "False passes": f"{row['false_passes']} of {row['wrong']}",
            "Passed, %": _number(row, "false_pass_rate", "false_pass_rate_ci95"),
        }
        for row in report["languages"]
    ]
    examples = [
        {
            **_about_json(row),
            "Error": kind.replace("_", " "),
            "Item": example["id"],
            "Reference": shortened(" / ".join(example["reference"])),
            "Reply": shortened(example["reply"]),
        }
        for row in report["languages"]
        for kind in ("miss", "false_pass")
        for example in _examples(row, kind)
    ]
    gaps = [
        {
            **_about_json(row),
            "Condition": condition,
            "Gap": _number(row, f"{name}gap", f"{name}ci95", signed=True),
            "Corrected": _number(row, f"corrected_{name}gap", f"corrected_{name}ci95", signed=True),
            "Labels": row[f"corrected_{name}by"],
            "Labelled": row[f"corrected_{name}labelled"],
        }
        for row in report["gaps"]
        for condition, name in (("speech", ""), ("text", "language_"))
        if row[f"corrected_{name}gap"] is not None
    ]
    notes = ["A miss is a right reply (for refusal, a refusal) that scored 0. A false pass is the reverse."]
    if report["unlabelled"]:
        notes.append(f"{report['unlabelled']} replies of the sample have no label.")
    return [
        Table.of("scorer", f"The scorer against {labels_of(report['by'])}", errors, notes, keys=4),
        Table.of("examples", "Examples", examples, ["--json has all of them, in full."], keys=5),
        Table.of(
            "corrected", "The gap without the scorer's error", gaps, ["Brackets: 95% intervals."], keys=5
        ),
    ]


def agreement_table(report: dict[str, Any]) -> Table:
    """Tabulate how well a judge agrees with people, with a column for each language."""

    def figure(row: dict[str, Any], name: str) -> Cell:
        digits = 2 if name in ("kappa", "spearman") else 1
        return _number(row, name, f"{name}_ci95", signed=name == "bias", digits=digits)

    counts = {"Compared": "n", "Unscored": "unscored", "Errors": "errors"}
    figures = {"Same verdict, %": "agreement", "Kappa": "kappa", "Spearman": "spearman", "Bias": "bias"}
    languages = report["languages"]
    rows: list[Row] = [
        {"": title, **{row["language"]: row[name] for row in languages}} for title, name in counts.items()
    ]
    rows += [
        {"": title, **{row["language"]: figure(row, name) for row in languages}}
        for title, name in figures.items()
    ]
    notes = [
        "Brackets: 95% intervals. Bias: the judge's score minus people's, on 0-100.",
        report["signature"],
    ]
    return Table.of("calibration", "The judge against people's labels", rows, notes)


def _examples(row: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    return [example for example in row["examples"] if example["kind"] == kind][:_EXAMPLES]


def _about_json(row: dict[str, Any]) -> dict[str, Cell]:
    return {name.capitalize(): row[name] for name in ("model", "benchmark", "metric", "language")}


def _number(row: dict[str, Any], name: str, interval: str, **style: Any) -> Cell:
    return None if row[name] is None else Number(row[name], row[interval] and tuple(row[interval]), **style)
