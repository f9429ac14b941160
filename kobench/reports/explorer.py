"""The data behind the report's item explorer: every question, what each model was given, and its replies."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any, get_args

from kobench.analysis.controls import find_blind_items
from kobench.analysis.decomposition import Gap
from kobench.analysis.sheets import Outcome, Sheet, by_question, with_scores
from kobench.analysis.study import Member, Study
from kobench.audio.sound import Sound
from kobench.core.conditions import Condition, Mode
from kobench.core.errors import CallFailed
from kobench.core.items import Item, lettered
from kobench.core.runs import Prediction, Score
from kobench.evaluation.prompts import Prompter
from kobench.languages.detect import language_name
from kobench.reports.clips import Clips
from kobench.reports.headline import prominence
from kobench.reports.labels import benchmark_label, condition_in_words, sheet_label

Json = dict[str, Any]
_NOTED = ("error", "unscored", "reason", "reasons", "reasoning", "transcript", "detected")
_PROBLEMS = {
    "error": "An error or no score",
    "unparsed": "An unparsed reply",
    "cut": "A reply that was cut off",
    "language": "A reply in the wrong language",
    "audio": "Failed the audio check",
    "blind": "Answerable without listening",
}
_ENTRY = "benchmark, language, source_id, id, model"
_SCHEMA = f"""
    CREATE TABLE items ({_ENTRY}, item, PRIMARY KEY ({_ENTRY}));
    CREATE TABLE trials ({_ENTRY}, place, failed, trial, PRIMARY KEY ({_ENTRY}, place));
"""
# A reply replaces a failure, and one reply that several runs scored keeps all their scores.
_ADD_TRIAL = f"""
    INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT ({_ENTRY}, place) DO UPDATE
    SET trial = CASE WHEN failed THEN excluded.trial ELSE json_patch(excluded.trial, trial) END, failed = 0
    WHERE NOT excluded.failed
"""


def entries(study: Study, clips: Clips) -> Iterator[list[Any]]:
    """For each item and model: benchmark, language, `source_id`, model, trials, and the item if it is new.

    They are sorted on disk, so neither memory nor their order depends on how the runs were split.
    """
    with closing(sqlite3.connect("")) as store:
        store.executescript(_SCHEMA)
        for member in study.members:
            if member.manifest.results:
                _store(store, member, clips)
        for sheet in study.sheets:
            for each in sheet.outcomes if sheet.rescored else ():
                entry = (sheet.benchmark.name, sheet.language, each.item.source_id, each.item.id, sheet.model)
                scores = json.dumps({"scores": {sheet.metric.name: each.score}})
                store.execute(_ADD_TRIAL, (*entry, _place(each.condition), each.score is None, scores))
        query = (
            f"SELECT {_ENTRY}, item, trial FROM trials JOIN items USING ({_ENTRY}) ORDER BY {_ENTRY}, place"
        )
        last = None
        for (*question, _, model, item), rows in groupby(store.execute(query), lambda row: row[:-1]):
            trials = [_with_clip(json.loads(row[-1]), clips) for row in rows]
            yield [*question, model, trials, *([] if item == last else [json.loads(item)])]
            last = item


def views(study: Study, gaps: Sequence[Gap]) -> Iterator[Json]:
    """The lists that the explorer offers: each paired gap, then each sheet that is in none."""
    paired = sorted((gap for gap in gaps if gap.sides.paired), key=prominence, reverse=True)
    yield from map(_paired_view, paired)
    yield from map(_single_view, unpaired_sheets(study, gaps))


def unpaired_sheets(study: Study, gaps: Sequence[Gap]) -> list[Sheet]:
    compared = {sheet for gap in gaps if gap.sides.paired for sheet in (gap.sides.source, gap.sides.target)}
    return [sheet for sheet in study.sheets if sheet not in compared and not sheet.rescored]


def _store(store: sqlite3.Connection, member: Member, clips: Clips) -> None:
    prompter, folder, last = Prompter.of(member.run), member.run.folder.resolve(), None
    for item, prediction, scores in with_scores(member.run, member.run.scores()):
        benchmark = member.benchmarks[prediction.benchmark].name
        entry = (benchmark, item.language, item.source_id, item.id, member.model)
        if item is not last:
            last, text = item, json.dumps(_item(item, clips))
            store.execute("INSERT OR IGNORE INTO items VALUES (?, ?, ?, ?, ?, ?)", (*entry, text))
        spoken = (folder / prediction.audio).resolve() if prediction.audio else None
        trial = _reply(prediction, scores) | _given(prompter, item, prediction)
        trial["audio"] = clips.link(spoken) if spoken and spoken.is_relative_to(folder) else None
        failed = prediction.status == "error"
        store.execute(
            _ADD_TRIAL, (*entry, _place(prediction.condition), failed, json.dumps(_filled(**trial)))
        )


def _place(condition: Condition) -> str:
    """Sorts clean speech first."""
    numbers = (condition.rotation, condition.prompt, condition.sample)
    mode = get_args(Mode).index(condition.mode)
    return f"{not condition.is_plain:d} {mode} {condition.degradation} " + "{:04}{:04}{:04}".format(*numbers)


def _item(item: Item, clips: Clips) -> Json:
    check, snr = item.check, item.metadata.get("snr_db")
    return _filled(
        id=item.id,
        subset=item.subset,
        question=item.question,
        instruction=item.instruction,
        spoken=item.spoken != item.question and item.spoken,
        audio=clips.link(item.audio),
        voice=item.voice,
        noise=isinstance(snr, int | float) and f"{snr:.0f} dB SNR",
        options=lettered(item.options),
        answers=[
            *item.answers,
            *(" + ".join(group) for group in item.all_of),
            *(f"{answer} (only under silence and original)" for answer in item.facts.original_answers),
        ],
        turns=[
            _filled(question=turn.question, audio=clips.link(turn.audio), reply=turn.reply)
            for turn in item.turns
        ],
        check=f"{check.transcript} ({check.asr}, error rate {check.error_rate:.0f}%)"
        if check and check.error_rate is not None
        else None,
        flags=[*(check.problems if check else ()), *(flag.message for flag in item.flags)],
        history=[[event.stage, _described(event.detail)] for event in item.history],
    )


def _reply(prediction: Prediction, scores: list[Score]) -> Json:
    condition = prediction.condition
    notes = {name: score.detail[name] for score in scores for name in _NOTED if score.detail.get(name)}
    numbered = {"prompt": condition.prompt, "sample": condition.sample}
    words = [condition_in_words(str(condition)), *(f"{name} {n + 1}" for name, n in numbered.items() if n)]
    return {
        "condition": str(condition),
        "label": words != [str(condition)] and " · ".join(words),
        "reply": prediction.text,
        "error": prediction.status == "error" and (prediction.error or "failed"),
        "cut": prediction.truncated,
        "heard": prediction.transcript != prediction.text and prediction.transcript,
        "scores": {score.metric: round(score.score, 6) for score in scores if score.score is not None},
        "unparsed": {score.metric: 1 for score in scores if score.unparsed},
        "note": prediction.status == "ok" and _described(notes),
    }


def _given(prompter: Prompter, item: Item, prediction: Prediction) -> Json:
    """The text that was sent, and where they are not the item's own, the options, answer and audio."""
    try:
        given = prompter.given(item, prediction)
    except CallFailed:
        return {}
    *earlier, asked = given.messages
    sound = asked.audio
    altered = sound and not sound.silenced and sound != Sound(Path(item.audio or ""))
    return {
        "sent": asked.text,
        "before": len(earlier),
        # Other earlier messages are the same for every item, or are the item's own turns.
        "earlier": [earlier[position].text for position in sorted(prediction.earlier)],
        "options": given.item.options != item.options and lettered(given.item.options),
        "answers": given.item.answers != item.answers and given.item.answers,
        "sound": sound
        and altered
        and [str(sound.source), sound.degradation, sound.seed, sound.cut_at, str(sound.noise_folder or "")],
    }


def _with_clip(trial: Json, clips: Clips) -> Json:
    if sound := trial.pop("sound", None):
        source, degradation, seed, cut_at, noise = sound
        played = Sound(Path(source), False, degradation, seed, cut_at, Path(noise) if noise else None)
        trial["played"] = clips.link(played) or ""
    return trial


def _paired_view(gap: Gap) -> Json:
    pair, language = gap.sides, language_name(gap.language)
    sheets = (pair.source, pair.target)
    sides, read = pair.under("speech" if gap.speech else "text"), pair.under("text")[1]
    everything = [by_question(sheet.outcomes) for sheet in sheets]
    blind = {item.source_id for sheet in sheets for item in find_blind_items(sheet)}
    paired, binary, rows = set(gap.ids), all(map(_is_binary, sheets)), []
    for source_id in sorted({*everything[0], *everything[1]}):
        outcomes = [outcome for side in everything for outcome in side.get(source_id, ())]
        tags, loss = _problems(outcomes, source_id in blind), 0.0
        if source_id in paired:
            source, target = (_merit(pair.target, side[source_id]) for side in sides)
            loss = source - target
            tags.append("lost" if loss > 0 else "gained" if loss else "right" if target == 100 else "same")
            if loss > 0 and gap.speech_part and _merit(pair.target, read[source_id]) >= source:
                tags.append("heard")
        else:
            tags.append("out")
        rows.append([source_id, tags, round(loss, 1)])
    filters = {
        "lost": f"Right in English, wrong in {language}" if binary else f"Worse in {language}",
        "heard": f"Lost only when {language} is spoken",
        "gained": f"Wrong in English, right in {language}" if binary else f"Better in {language}",
        "right": "Right in both",
        "same": "Wrong in both" if binary else "The same in both",
        "out": "Left out of the gap",
    }
    return _view(f"{gap.model} · {benchmark_label(gap)} · {language} · {gap.metric}", sheets, filters, rows)


def _single_view(sheet: Sheet) -> Json:
    main = sheet.under("speech") or sheet.under("text")
    blind, binary, rows = {item.source_id for item in find_blind_items(sheet)}, _is_binary(sheet), []
    for source_id, outcomes in sorted(by_question(sheet.outcomes).items()):
        tags = _problems(outcomes, source_id in blind)
        scored = [outcome for outcome in main.get(source_id, ()) if outcome.score is not None]
        merit = _merit(sheet, scored) if scored else 0
        if scored and not sheet.is_measure:
            tags.append("right" if merit >= (100 if sheet.is_accuracy else 0) else "lost")
        rows.append([source_id, tags, round(-merit, 1)])
    filters = {"lost": "Wrong" if binary else "Not perfect", "right": "Right" if binary else "Perfect"}
    return _view(sheet_label(sheet), [sheet], filters, rows)


def _view(label: str, sheets: Sequence[Sheet], filters: dict[str, str], rows: list[Any]) -> Json:
    """A row holds a question's `source_id`, the filters that it passes, and the points that it loses."""
    sides = [
        {
            "model": sheet.model,
            "benchmark": sheet.benchmark.name,
            "language": sheet.language,
            "name": language_name(sheet.language),
            "conditions": {
                name: condition_in_words(name)
                for name in map(str, sorted({each.condition for each in sheet.outcomes}, key=_place))
                if "rotate:" not in name
            },
        }
        for sheet in sheets
    ]
    return {
        "label": label,
        "metric": sheets[0].metric.name,
        "direction": 1 if sheets[0].metric.higher_is_better else -1,
        "binary": all(map(_is_binary, sheets)),
        "sides": sides,
        # As pairs, since the page's data is written with its keys sorted.
        "filters": [*filters.items(), *_PROBLEMS.items()],
        "rows": rows,
    }


def _problems(outcomes: list[Outcome], blind: bool) -> list[str]:
    found = {
        "error": any(outcome.status != "scored" for outcome in outcomes),
        "unparsed": any(outcome.unparsed for outcome in outcomes),
        "cut": any(outcome.reply.truncated for outcome in outcomes),
        "language": any(outcome.reply.wrong_language for outcome in outcomes),
        "audio": any(outcome.item.audio_passed is False for outcome in outcomes),
        "blind": blind,
    }
    return [tag for tag, present in found.items() if present]


def _merit(sheet: Sheet, outcomes: list[Outcome]) -> float:
    mean = round(fmean(outcome.score or 0 for outcome in outcomes), 6)
    return mean if sheet.metric.higher_is_better else -mean


def _is_binary(sheet: Sheet) -> bool:
    return sheet.is_accuracy and all(outcome.score in (None, 0, 100) for outcome in sheet.outcomes)


def _described(detail: Json) -> str:
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in detail.items()
    )


def _filled(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value}
