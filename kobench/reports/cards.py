"""The data behind the cards of the report's Items section, and the totals of their transcripts' edits.

A card shows what a model was given and what it replied. The data is sorted on disk, so neither memory nor the
page depends on how the replies were split into runs.
"""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from kobench.analysis.study import Member, Study
from kobench.analysis.trials import ScoreTable, with_scores
from kobench.audio.sound import Sound
from kobench.backends.base import Message
from kobench.core import runs
from kobench.core.errors import CallFailed
from kobench.core.hashing import fingerprint
from kobench.core.items import Item, lettered
from kobench.core.runs import Prediction, Score
from kobench.evaluation.metrics.base import MetricSettings, reply_to
from kobench.evaluation.metrics.error_rates import Cer, ErrorRate, Wer, transcripts_of
from kobench.evaluation.prompts import Prompter
from kobench.languages import get_language
from kobench.languages.detect import language_name
from kobench.reports.clips import AsHeard, Clips
from kobench.reports.item_lists import Json, condition_order
from kobench.reports.labels import by_name, condition_in_words
from kobench.reports.tables import Table

_KINDS = {"substitute": "Substitutions", "delete": "Deletions", "insert": "Insertions"}
_NOTHING = "∅"
_CONFUSIONS_IN_A_ROW = 5
_CONFUSIONS_LISTED = 20
_UNITS_NOTE = (
    "Edits are counted after normalization: in words for wer and in characters for cer, and for the audio "
    "check in the language's usual unit. In a confusion, what was said is on the left and what was written "
    f"is on the right; {_NOTHING} is nothing."
)


def align(metric: ErrorRate, references: Sequence[str], transcript: str, language: str) -> dict[str, Any]:
    """Align a transcript for the page. A span is its kind, what was said and what was written.

    A transcript with no edits gets no spans.
    """
    spans = metric.align(references, transcript, language)
    if all(span.kind == "equal" for span in spans):
        return {"spans": []}
    between = "" if metric.name == "cer" else " "
    written = [
        [
            span.kind,
            between.join(span.reference),
            "" if span.kind == "equal" else between.join(span.transcript),
        ]
        for span in spans
    ]
    return {"spans": written, "between": between}


@dataclass
class _Edits:
    transcripts: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    # By what was said and what was written.
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)

    def commonest(self, count: int) -> list[tuple[tuple[str, str], int]]:
        return sorted(self.confusions.items(), key=lambda entry: (-entry[1], entry[0]))[:count]


class EditTotals:
    """Adds up alignments by group, such as a model on a benchmark in a language."""

    def __init__(self, name: str, title: str, columns: Sequence[str]) -> None:
        """Start empty totals for a table. `columns` name the parts of a group."""
        self._name, self._title, self._columns = name, title, columns
        self._groups: dict[tuple[str, ...], _Edits] = defaultdict(_Edits)

    def __bool__(self) -> bool:
        return bool(self._groups)

    def add(self, group: tuple[str, ...], alignment: dict[str, Any]) -> None:
        """Count one result of `align`."""
        edits = self._groups[group]
        edits.transcripts += 1
        for kind, *texts in alignment["spans"]:
            if kind != "equal":
                said, written = (_units(text, alignment["between"]) for text in texts)
                size = max(len(said), len(written))
                edits.kinds[kind] += size
                edits.confusions.update(
                    zip(said or [_NOTHING] * size, written or [_NOTHING] * size, strict=True)
                )

    def totals_table(self) -> Table:
        """Tabulate each group's substitutions, deletions and insertions, and its commonest confusions."""
        rows = [
            {
                **dict(zip(self._columns, group, strict=True)),
                "Transcripts": edits.transcripts,
                **{column: edits.kinds[kind] for kind, column in _KINDS.items()},
                "Commonest confusions": ", ".join(
                    f"{said}→{written} ({count:,})"
                    for (said, written), count in edits.commonest(_CONFUSIONS_IN_A_ROW)
                ),
            }
            for group, edits in sorted(self._groups.items())
        ]
        return Table.of(self._name, self._title, rows, [_UNITS_NOTE], keys=len(self._columns))

    def confusions_table(self) -> Table:
        """Tabulate more of each group's confusions, one to a row."""
        rows = [
            {**dict(zip(self._columns, group, strict=True)), "Said": said, "Written": written, "Count": count}
            for group, edits in sorted(self._groups.items())
            for (said, written), count in edits.commonest(_CONFUSIONS_LISTED)
        ]
        return Table.of(
            f"{self._name}-confusions", f"{self._title}, by confusion", rows, keys=len(self._columns)
        )


def _units(text: str, between: str) -> list[str]:
    return text.split() if between else list(text.replace(" ", "␣"))


_NOTED = ("error", "unscored", "reason", "reasons", "reasoning", "transcript", "detected")
_ENTRY = "benchmark, language, source_id, id, model"
_SCHEMA = f"""
    CREATE TABLE items ({_ENTRY}, item, PRIMARY KEY ({_ENTRY}));
    CREATE TABLE trials ({_ENTRY}, place, failed, trial, PRIMARY KEY ({_ENTRY}, place));
    CREATE TABLE examples (key PRIMARY KEY, message);
    CREATE TABLE digests (path PRIMARY KEY, digest);
    CREATE TABLE degraded (sound PRIMARY KEY, benchmark, language, degradation, source_id, sort_key);
    CREATE TABLE lost (source_id PRIMARY KEY);
"""
# A reply replaces a failure, and one reply that several runs scored keeps all their scores.
_ADD_TRIAL = f"""
    INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT ({_ENTRY}, place) DO UPDATE
    SET trial = CASE WHEN failed THEN excluded.trial ELSE json_patch(excluded.trial, trial) END, failed = 0
    WHERE NOT excluded.failed
"""
# Each benchmark, language and level takes its turn, with the questions that the lists open on first.
_CHOOSE_DEGRADED = """
    SELECT sound FROM degraded ORDER BY row_number() OVER (
        PARTITION BY benchmark, language, degradation ORDER BY source_id NOT IN lost, sort_key, sound
    ), language = 'en', benchmark, language, degradation LIMIT ?
"""


class Cards:
    """Collects every item and reply of a study, copies their clips, and adds up their transcripts' edits."""

    def __init__(self, study: Study, clips: Clips) -> None:
        self._study, self._clips = study, clips
        self._store = sqlite3.connect("")
        self._store.executescript(_SCHEMA)
        by_model = ("Model", "Benchmark", "Language", "Condition", "Metric")
        self.reply_edits = EditTotals("edits", "Edits in the models' transcripts", by_model)
        by_recognizer = ("Recognizer", "Benchmark", "Language")
        self.check_edits = EditTotals("check-edits", "What the audio check heard", by_recognizer)

    def close(self) -> None:
        self._store.close()

    def prefer(self, item_list: Json) -> None:
        """Make the degraded clips of a list's lost questions ahead of others."""
        lost = ((source_id,) for source_id, tags, *_ in item_list["rows"] if "lost" in tags)
        self._store.executemany("INSERT OR IGNORE INTO lost VALUES (?)", lost)

    def records(self) -> Iterator[Json | list[Any]]:
        """Yield each few-shot example, then a record for each item and model.

        That holds the benchmark, the language, the `source_id`, the model, its trials, and the item if it
        differs from the record before.
        """
        for member in self._study.members:
            if member.manifest.results:
                _RunReader(member, self._study, self._store, self._clips).read()
        for table in self._study.tables:
            self._add_from_table(table)
        for key, message in self._store.execute("SELECT key, message FROM examples ORDER BY key"):
            yield {"example": key, **json.loads(message)}
        (self._clips.degraded,) = self._store.execute("SELECT count(*) FROM degraded").fetchone()
        playable = {sound for (sound,) in self._store.execute(_CHOOSE_DEGRADED, (self._clips.most_degraded,))}
        query = (
            f"SELECT {_ENTRY}, item, trial FROM trials JOIN items USING ({_ENTRY}) ORDER BY {_ENTRY}, place"
        )
        last_item = None
        for entry, rows in groupby(self._store.execute(query), lambda row: row[:-1]):
            benchmark, language, source_id, _, model, item = entry
            trials = [self._with_degraded_clip(json.loads(row[-1]), playable) for row in rows]
            record = [benchmark, language, source_id, model, trials]
            new_item = None
            if item != last_item:
                last_item, new_item = item, json.loads(item)
                record.append(new_item)
            self._count_edits(benchmark, language, model, trials, new_item)
            yield record

    def _add_from_table(self, table: ScoreTable) -> None:
        """Add what only the study knows: scores that it worked out, and replies in the wrong language."""
        for trial in table.trials:
            more = _filled(
                scores=table.rescored and {table.metric.name: trial.score}, foreign=trial.reply.wrong_language
            )
            if more:
                entry = (
                    table.benchmark.name,
                    table.language,
                    trial.item.source_id,
                    trial.item.id,
                    table.model,
                )
                place, failed = condition_order(trial.condition), trial.status == "error"
                self._store.execute(_ADD_TRIAL, (*entry, place, failed, json.dumps(more)))

    def _with_degraded_clip(self, trial: Json, playable: set[str]) -> Json:
        described = trial.pop("sound", None)
        if described:
            trial["played"] = ""
        if described in playable:
            source, degradation, seed, cut_at, noise, heard = json.loads(described)
            sound = Sound(Path(source), False, degradation, seed, cut_at, Path(noise) if noise else None)
            trial["played"] = self._clips.link(sound, AsHeard(*heard)) or ""
        return trial

    def _count_edits(
        self, benchmark: str, language: str, model: str, trials: list[Json], item: Json | None
    ) -> None:
        for trial in trials:
            for metric, alignment in trial.get("aligned", {}).items():
                condition = condition_in_words(trial["condition"])
                self.reply_edits.add(
                    (model, benchmark, language_name(language), condition, metric), alignment
                )
        if item and "check" in item:
            self.check_edits.add((item["check"]["asr"], benchmark, language_name(language)), item["check"])


class _RunReader:
    """Puts one run's items and replies in the store."""

    def __init__(self, member: Member, study: Study, store: sqlite3.Connection, clips: Clips) -> None:
        self._member, self._store, self._clips = member, store, clips
        self._prompter, self._folder = Prompter.of(member.run), member.run.folder.resolve()
        self._finished_at = (self._folder / runs.PREDICTIONS).stat().st_mtime
        self._error_rates = _error_rates(table for table in study.tables if table.model == member.model)

    def read(self) -> None:
        member, store = self._member, self._store
        store.execute("DELETE FROM digests")
        digests = (pair for stored in member.run.items() for pair in stored.clip_digests.items())
        store.executemany("INSERT OR IGNORE INTO digests VALUES (?, ?)", digests)
        last_item = None
        for item, prediction, scores in with_scores(member.run, member.run.scores()):
            benchmark = member.benchmarks[prediction.benchmark].name
            entry = (benchmark, item.language, item.source_id, item.id, member.model)
            if item is not last_item:
                last_item = item
                card = json.dumps(self._item(item))
                store.execute("INSERT OR IGNORE INTO items VALUES (?, ?, ?, ?, ?, ?)", (*entry, card))
            trial = _filled(
                **_reply(prediction, scores),
                **self._given(benchmark, item, prediction),
                audio=self._spoken_reply(prediction),
                aligned=self._alignments(benchmark, item, prediction, scores),
            )
            place, failed = condition_order(prediction.condition), prediction.status == "error"
            store.execute(_ADD_TRIAL, (*entry, place, failed, json.dumps(trial)))

    def _as_heard(self, path: str) -> AsHeard:
        stored = self._store.execute("SELECT digest FROM digests WHERE path = ?", (path,)).fetchone()
        return AsHeard(stored[0]) if stored else AsHeard(before=self._finished_at)

    def _link(self, path: str | None) -> str | None:
        return self._clips.link(Sound(Path(path)), self._as_heard(path)) if path else None

    def _spoken_reply(self, prediction: Prediction) -> str | None:
        if not prediction.audio:
            return None
        path = (self._folder / prediction.audio).resolve()
        return self._clips.link(Sound(path), AsHeard()) if path.is_relative_to(self._folder) else None

    def _item(self, item: Item) -> Json:
        snr = item.metadata.get("snr_db")
        return _filled(
            id=item.id,
            subset=item.subset,
            question=item.question,
            instruction=item.instruction,
            spoken=item.spoken != item.question and item.spoken,
            audio=self._link(item.audio),
            voice=item.voice,
            noise=isinstance(snr, int | float) and f"{snr:.0f} dB SNR",
            options=lettered(item.options),
            answers=[
                *item.answers,
                *(" + ".join(group) for group in item.all_of),
                *(f"{answer} (only under silence and original)" for answer in item.facts.original_answers),
            ],
            turns=[
                _filled(question=turn.question, audio=self._link(turn.audio), reply=turn.reply)
                for turn in item.turns
            ],
            check=_audio_check(item),
            flags=_flags(item),
            history=[[event.stage, _described(event.detail)] for event in item.history],
        )

    def _given(self, benchmark: str, item: Item, prediction: Prediction) -> Json:
        """Describe what the model was sent: the text, and any options or audio that were changed."""
        try:
            given = self._prompter.given(item, prediction)
        except CallFailed:
            return {}
        *earlier, asked = given.messages
        # The system prompt and the solved examples come ahead of the item's own turns.
        preamble = len(earlier) - 2 * len(item.turns)
        return {
            "sent": asked.text,
            "examples": [self._example(message) for message in earlier[:preamble]],
            "earlier": [earlier[at].text for at in sorted(prediction.earlier) if at >= preamble],
            "options": given.item.options != item.options and lettered(given.item.options),
            "answers": given.item.answers != item.answers and given.item.answers,
            **self._played(benchmark, item, asked.audio),
        }

    def _example(self, message: Message) -> str:
        """Store a message that many trials share, and return its key."""
        audio = self._link(str(message.audio.source)) if message.audio else None
        example = _filled(role=message.role, text=message.text, audio=audio)
        key = fingerprint(example)[:12]
        self._store.execute("INSERT OR IGNORE INTO examples VALUES (?, ?)", (key, json.dumps(example)))
        return key

    def _played(self, benchmark: str, item: Item, sound: Sound | None) -> Json:
        """Link the audio that was played in place of the item's own. A degraded clip is only queued."""
        if sound is None or sound.silenced or sound == Sound(Path(item.audio or "")):
            return {}
        source = str(sound.source)
        if sound == Sound(sound.source):
            return {"played": self._link(source)}
        noise, heard = str(sound.noise_folder or ""), astuple(self._as_heard(source))
        described = json.dumps([source, sound.degradation, sound.seed, sound.cut_at, noise, heard])
        row = (
            described,
            benchmark,
            item.language,
            sound.degradation,
            item.source_id,
            by_name(item.source_id),
        )
        self._store.execute("INSERT OR IGNORE INTO degraded VALUES (?, ?, ?, ?, ?, ?)", row)
        return {"sound": described}

    def _alignments(self, benchmark: str, item: Item, prediction: Prediction, scores: list[Score]) -> Json:
        scored = [score.metric for score in scores if score.status == "scored"]
        return {
            metric.name: align(
                metric, transcripts_of(item), reply_to(item, prediction.text or ""), item.reply_language
            )
            for metric, is_rescored in self._error_rates[benchmark, item.language]
            if metric.name in scored or (is_rescored and scored)
        }


def _error_rates(tables: Iterable[ScoreTable]) -> dict[tuple[str, str], list[tuple[ErrorRate, bool]]]:
    """List the error rates of each benchmark and language, with whether the study itself scored them."""
    error_rates = defaultdict(list)
    for table in tables:
        if isinstance(table.metric, ErrorRate):
            is_raw = any("|norm:none" in text for texts in table.signatures.values() for text in texts)
            settings = MetricSettings(arguments={"normalize": "off" if is_raw else "on"})
            metric = type(table.metric)(settings)
            error_rates[table.benchmark.name, table.language].append((metric, table.rescored))
    return error_rates


def _flags(item: Item) -> list[str]:
    """List an item's flags, after any problems of its clip that no flag mentions."""
    messages = [flag.message for flag in item.flags]
    problems = item.check.problems if item.check else ()
    return [*(problem for problem in problems if problem not in " ".join(messages)), *messages]


def _audio_check(item: Item) -> Json | None:
    check = item.check
    if check is None or check.error_rate is None:
        return None
    alignment: Json = {"spans": []}
    if check.error_rate:
        scripts = [text for text in (item.spoken, item.transcript) if text] or [""]
        # Letters with no spaces between them are hard to read where words have fixed bounds.
        metric = Wer if get_language(item.language).spacing == "fixed" else Cer
        alignment = align(metric(MetricSettings()), scripts, check.transcript, item.language)
    return {"transcript": check.transcript, "asr": check.asr, "rate": round(check.error_rate), **alignment}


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
        "blank": any(score.blank for score in scores),
        "heard": prediction.transcript != prediction.text and prediction.transcript,
        "scores": {score.metric: round(score.score, 6) for score in scores if score.score is not None},
        "unparsed": {score.metric: 1 for score in scores if score.unparsed},
        "note": prediction.status == "ok" and _described(notes),
    }


def _described(detail: Json) -> str:
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in detail.items()
    )


def _filled(**fields: Any) -> Json:
    """Leave out the empty fields, which are most of them."""
    return {name: value for name, value in fields.items() if value}
