"""The lists that the report's Items section offers, and the filters that each question passes."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any, get_args

from kobench.analysis.changes import Comparison
from kobench.analysis.decomposition import Gap
from kobench.analysis.faithfulness import find_blind_items
from kobench.analysis.study import Study
from kobench.analysis.trials import ScoredTrial, ScoreTable, by_question
from kobench.core.items import Condition, Mode
from kobench.languages.detect import language_name
from kobench.reports.change_tables import change_view
from kobench.reports.gap_tables import prominence
from kobench.reports.headline import by_concern
from kobench.reports.labels import benchmark_label, condition_in_words, table_label

Json = dict[str, Any]
_PROBLEMS = {
    "error": "An error or no score",
    "unparsed": "An unparsed reply",
    "blank": "A blank reply",
    "cut": "A reply that was cut off",
    "language": "A reply in the wrong language",
    "audio": "Failed the audio check",
}


def item_lists(study: Study, gaps: Sequence[Gap]) -> Iterator[Json]:
    """Yield a list for each paired gap, then one for each table of scores that is in none."""
    paired = sorted((gap for gap in gaps if gap.sides.paired), key=prominence, reverse=True)
    yield from map(_paired_list, paired)
    yield from map(_single_list, unpaired_tables(study, gaps))


def flipped_items(comparison: Comparison, opens_first: bool) -> Json:
    """Give the page the very questions that `kobench compare` counts as worse and better."""
    flips = [
        {
            "state": change_view(comparison, change),
            "worse": [flip.source_id for flip in change.worse],
            "better": [flip.source_id for flip in change.better],
        }
        for change in by_concern(comparison)
        if change.gated
    ]
    label = f"{comparison.checkpoints[0]} → {comparison.checkpoints[-1]} · every language"
    return {"flips": flips, "label": label, "first": opens_first}


def unpaired_tables(study: Study, gaps: Sequence[Gap]) -> list[ScoreTable]:
    """List the tables of scores that are not a side of a paired gap."""
    compared = {table for gap in gaps if gap.sides.paired for table in (gap.sides.source, gap.sides.target)}
    return [table for table in study.tables if table not in compared and not table.rescored]


def condition_order(condition: Condition) -> str:
    """Give a key that sorts clean speech first."""
    numbers = (condition.rotation, condition.prompt, condition.sample)
    mode = get_args(Mode).index(condition.mode)
    return f"{not condition.is_plain:d} {mode} {condition.degradation} " + "{:04}{:04}{:04}".format(*numbers)


def _paired_list(gap: Gap) -> Json:
    pair, language = gap.sides, language_name(gap.language)
    tables = (pair.source, pair.target)
    sides, read = pair.under(gap.mode), pair.under("text")[1]
    everything = [by_question(table.trials) for table in tables]
    paired, blind, rows = set(gap.ids), _blind_questions(tables), []
    for source_id in sorted({*everything[0], *everything[1]}):
        trials = [trial for side in everything for trial in side.get(source_id, ())]
        tags, loss = _problems(trials, blind), 0.0
        if source_id in paired:
            source, target = (_oriented_mean(pair.target, side[source_id]) for side in sides)
            loss = source - target
            tags.append(_outcome(loss, target))
            if (
                loss > 0
                and gap.speech_part
                and _oriented_mean(pair.target, read.get(source_id, [])) >= source
            ):
                tags.append("heard")
        else:
            tags.append("out")
        rows.append([source_id, tags, round(loss, 1), trials[-1].item.subset])
    filters = {
        "lost": f"Worse in {language}",
        "heard": f"Lost only when {language} is spoken",
        "gained": f"Better in {language}",
        "right": "Right in both",
        "same": "The same in both",
        "out": "Left out of the gap",
    }
    if all(map(_is_binary, tables)):
        filters["lost"] = f"Right in English, wrong in {language}"
        filters["gained"] = f"Wrong in English, right in {language}"
        filters["same"] = "Wrong in both"
    label = f"{gap.model} · {benchmark_label(gap)} · {language} · {gap.metric}"
    degradation = pair.degradation if gap.mode == "speech" else ""
    return _item_list(label, tables, filters, rows, Condition(mode=gap.mode, degradation=degradation))


def _outcome(loss: float, score: float) -> str:
    if loss:
        return "lost" if loss > 0 else "gained"
    return "right" if score == 100 else "same"


def _single_list(table: ScoreTable) -> Json:
    mode: Mode = "speech" if table.under("speech") else "text"
    main, blind, rows = table.under(mode), _blind_questions([table]), []
    perfect = 100 if table.is_accuracy else 0
    for source_id, trials in sorted(by_question(table.trials).items()):
        tags = _problems(trials, blind)
        scored = [trial for trial in main.get(source_id, ()) if trial.score is not None]
        score = _oriented_mean(table, scored)
        if scored and not table.is_measure:
            tags.append("right" if score >= perfect else "lost")
        rows.append([source_id, tags, round(-score, 1), trials[0].item.subset])
    filters = {"lost": "Not perfect", "right": "Perfect"}
    if _is_binary(table):
        filters = {"lost": "Wrong", "right": "Right"}
    return _item_list(table_label(table), [table], filters, rows, Condition(mode=mode))


def _item_list(
    label: str, tables: Sequence[ScoreTable], filters: dict[str, str], rows: list[Any], main: Condition
) -> Json:
    """Describe one list for the page's script.

    A row holds a question's `source_id`, the filters that it passes, the points lost and its subset.
    """
    blind = {
        f"blind-{table.language}": f"Right without the {language_name(table.language)} audio"
        for table in tables
    }
    return {
        "label": label,
        "metric": tables[0].metric.name,
        "direction": 1 if tables[0].metric.higher_is_better else -1,
        "binary": all(map(_is_binary, tables)),
        # The condition whose replies decide the first filters.
        "main": str(main),
        "sides": [_side(table) for table in tables],
        # As pairs, since the page's data is written with its keys sorted.
        "filters": [*filters.items(), *_PROBLEMS.items(), *blind.items()],
        "rows": rows,
    }


def _side(table: ScoreTable) -> Json:
    conditions = sorted({trial.condition for trial in table.trials}, key=condition_order)
    names = [str(condition) for condition in conditions if not condition.rotation]
    return {
        "model": table.model,
        "benchmark": table.benchmark.name,
        "language": table.language,
        "name": language_name(table.language),
        "conditions": {name: condition_in_words(name) for name in names},
    }


def _blind_questions(tables: Sequence[ScoreTable]) -> dict[str, set[str]]:
    """Collect, by language, the questions that were answered rightly without their audio."""
    return {table.language: {item.source_id for item in find_blind_items(table)} for table in tables}


def _problems(trials: list[ScoredTrial], blind: dict[str, set[str]]) -> list[str]:
    problems = {
        "error": any(trial.status != "scored" for trial in trials),
        "unparsed": any(trial.unparsed for trial in trials),
        "blank": any(trial.doubt == "blank" for trial in trials),
        "cut": any(trial.reply.truncated for trial in trials),
        "language": any(trial.reply.wrong_language for trial in trials),
        "audio": any(trial.item.audio_passed is False for trial in trials),
    }
    for language, questions in blind.items():
        problems[f"blind-{language}"] = trials[0].item.source_id in questions
    return [tag for tag, is_present in problems.items() if is_present]


def _oriented_mean(table: ScoreTable, trials: list[ScoredTrial]) -> float:
    """Average the trials' scores, negated for an error rate so that more is always better."""
    mean = round(fmean([trial.score or 0 for trial in trials] or [0]), 6)
    return mean if table.metric.higher_is_better else -mean


def _is_binary(table: ScoreTable) -> bool:
    return table.is_accuracy and all(trial.score in (None, 0, 100) for trial in table.trials)
