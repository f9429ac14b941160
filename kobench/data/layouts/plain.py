"""kobench's own columns: the benchmark and source files of docs/input-files.md."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from kobench.core.errors import InputError
from kobench.core.items import Item, letter
from kobench.data.answer_keys import (
    AnswerKeys,
    counts_from_one,
    option_columns,
    read_options,
    resolve_key,
    statement_columns,
    unread_options,
    with_inline_options,
)
from kobench.data.audio_paths import unpacked
from kobench.data.layouts import (
    TASKS,
    Entry,
    Provided,
    aliases,
    metadata_of,
    read_all_of,
    read_constraints,
    read_turns,
    segment_of,
    speaker_and_recording,
)
from kobench.data.tables import Row
from kobench.data.tables.rows import (
    ANSWER,
    AUDIO,
    LANGUAGE,
    OPTIONS,
    QUESTION,
    SUBJECT_ID,
    TRANSCRIPT,
    id_columns,
)
from kobench.data.tables.text import notice

_OTHER_COLUMNS = (
    "source_id",
    "task",
    "subset",
    "instruction",
    "aliases",
    "all_of",
    "answer_language",
    "turns",
    "options_spoken",
    "meaning_changed",
    "instruction_id_list",
    "kwargs",
    "metadata",
)
_TASK_NAMES = {
    "mcq": "choice",
    "multiple_choice": "choice",
    "stt": "asr",
    "yes_no": "yesno",
    "st": "translation",
}
_NEEDS_NO_ANSWER = ("open", "refusal", "ifeval")
_PASSAGE = ("지문", "제시문", "passage", "context", "paragraph")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}


class PlainLayout:
    """Turns the rows of one table into entries.

    It reads all the rows first, because only together do they show how the table writes its keys and ids.
    """

    def __init__(self, read_rows: Callable[[], Iterable[Row]], task: str | None = None) -> None:
        self._task = task
        self._id_columns = id_columns(read_rows, SUBJECT_ID)
        self._keys = AnswerKeys()
        self.has_ids = self._has_answers = False
        for row in map(self._with_inline_options, read_rows()):
            self.has_ids |= row.filled(*self._id_columns, "source_id") is not None
            self._has_answers |= row.column(*ANSWER) is not None
            options = read_options(row)
            if options:
                for answer in row.texts(*ANSWER):
                    self._keys.observe(answer, options, counts_from_one(row))

    def _with_inline_options(self, row: Row) -> Row:
        return with_inline_options(row, *ANSWER) if self._task in (None, "choice") else row

    def entry(self, row: Row, language: str, ids: tuple[str, str]) -> Entry:
        """Read one row. `ids` are its id and its source id."""
        row = self._with_inline_options(row)
        passage = row.filled(*_PASSAGE)
        if passage:
            notice(f"A model is not shown {passage!r}. To send it, give --column instruction={passage}.")
        item = self._item(row, language, *ids)
        audio = segment_of(row.audio(*AUDIO), row)
        if item.turns and not item.question and audio is None:
            *earlier, last = item.turns
            item = item.replace(question=last.question, turns=tuple(earlier))
            audio = Path(last.audio) if last.audio else None
        if not (item.question or item.instruction or audio):
            row.require(*QUESTION, *TRANSCRIPT, *AUDIO)
            raise row.error("there is neither a question nor audio. Fill one in, or delete the row.")
        return Entry(item, audio, id_is_position=not self.has_ids)

    def ids(self, row: Row, position: int) -> tuple[str, str]:
        """Read a row's id and source id. Without an id column, both are its position in its language."""
        item_id = row.text(*self._id_columns) or row.text("source_id")
        if not item_id and self.has_ids:
            raise row.error("the id is blank, though other rows have one. Fill it in, or delete the row.")
        item_id = item_id or str(position)
        return item_id, row.text("source_id") or item_id

    def _item(self, row: Row, language: str, item_id: str, source_id: str) -> Item:
        """Make a row's item, without its audio, and check that it has what its task needs."""
        options = read_options(row)
        task, category = self._task_of(row, options)
        turns = read_turns(row)
        question = "\n".join(
            [row.text(*QUESTION, *TRANSCRIPT), *map(row.text, statement_columns(row))]
        ).strip()
        answers = self._answers(row, task, options)
        if task == "asr":
            question = row.text(*TRANSCRIPT) or question
            answers = answers or (question,)
        elif not answers and turns and not question:
            answers = turns[-1].answers
        all_of = read_all_of(row)
        if not (answers or all_of) and (options or task not in _NEEDS_NO_ANSWER):
            raise self._no_answer(row)
        if task == "qa" and answers:
            _check_for_unread_options(row, answers)
        constraints = read_constraints(row) if task == "ifeval" else ()
        if task == "ifeval" and not constraints:
            raise row.error("an ifeval row needs 'instruction_id_list' and 'kwargs'. Add them.")
        return Item(
            id=item_id,
            source_id=source_id,
            language=language,
            task=task,
            subset=row.text("subset") or category,
            question=question,
            instruction=row.text("instruction"),
            options=options,
            options_spoken=_truth(row, "options_spoken"),
            answers=answers,
            all_of=all_of,
            answer_language=row.text("answer_language") or None,
            constraints=constraints,
            turns=turns,
            meaning_changed=_truth(row, "meaning_changed"),
            metadata=self._metadata(row, options),
        )

    def _no_answer(self, row: Row) -> InputError:
        fix = "or set the row's 'task' to 'open' if it has no fixed answer."
        if self._has_answers:
            return row.error(f"the answer is blank. Fill it in, {fix}")
        among = ", ".join(row.values)[:300]
        return row.error(f"there is no 'answer' column among: {among}. Give --column answer=NAME, {fix}")

    def provided(self, row: Row, item: Item, language: str) -> Provided | None:
        """Read the translation that a row gives in columns such as `question_ko`, if it gives one."""
        suffix = f"_{language}"
        options = read_options(row, suffix)
        names = [name + suffix for name in ANSWER]
        if item.options:
            answers = row.texts(*names)
            # A key that is copied from the source, such as a position, means the same option.
            if answers == row.texts(*ANSWER) and answers[0] not in options:
                answers = item.answers
        else:
            answers = tuple(dict.fromkeys((*aliases(row, *names), *aliases(row, f"aliases{suffix}"))))
        question, turns = row.text(f"question{suffix}"), read_turns(row, f"turns{suffix}")
        if not question and len(turns) > len(item.turns):
            question, answers, turns = turns[-1].question, answers or turns[-1].answers, turns[:-1]
        instruction = row.text(f"instruction{suffix}")
        audio = unpacked(row.audio(f"audio{suffix}"))
        constraints = read_constraints(row, suffix) if row.filled(f"kwargs{suffix}") else ()
        if (audio or constraints) and not question:
            column = row.filled(f"audio{suffix}", f"kwargs{suffix}")
            raise row.error(
                f"{column!r} needs 'question{suffix}', the words that it goes with. Fill that in."
            )
        if not (question or instruction or options or turns or (answers and not item.options)):
            return None
        return Provided(question, instruction, options, answers, turns, constraints, audio)

    def _task_of(self, row: Row, options: tuple[str, ...]) -> tuple[str, str]:
        """Read the task, and the cell's text where it names a category of choice questions instead."""
        named = row.text("task")
        task = named.lower().replace("-", "_").replace(" ", "_")
        task = self._task or _TASK_NAMES.get(task, task)
        if task == "choice" and not options:
            raise row.error("a choice question needs 'options'. Add them, or change the task.")
        if task in TASKS:
            return task, ""
        if options:
            return "choice", named
        if named:
            raise row.error(f"{named[:80]!r} is not a task. Use one of: {', '.join(TASKS)}.")
        if row.filled("instruction_id_list"):
            return "ifeval", ""
        is_corpus = not self._has_answers and row.column(*TRANSCRIPT) and not row.filled(*QUESTION)
        return ("asr" if is_corpus else "qa"), ""

    def _answers(self, row: Row, task: str, options: tuple[str, ...]) -> tuple[str, ...]:
        if options:
            return self._key(row, row.texts(*ANSWER), options)
        if task == "asr" and isinstance(row.get(*ANSWER), str):
            return (row.text(*ANSWER),)
        answers = aliases(row, *ANSWER) if task == "qa" else row.texts(*ANSWER)
        return tuple(dict.fromkeys((*answers, *aliases(row, "aliases"))))

    def _key(self, row: Row, answers: tuple[str, ...], options: tuple[str, ...]) -> tuple[str, ...]:
        """Give the letter of the one option that a row's answers name."""
        keys = {self._keys.resolve(answer, options) for answer in answers}
        letters = sorted(letter(key) for key in keys if key is not None)
        if answers and not letters:
            raise row.error(self._keys.problem(answers[0], options))
        if len(letters) > 1:
            raise row.error(
                f"the answers name the options {' and '.join(letters)}. Keep the one that is right."
            )
        return tuple(letters)

    def _metadata(self, row: Row, options: tuple[str, ...]) -> dict[str, Any]:
        """Keep the columns that no field took as metadata, checking those that kobench reads later."""
        groups = (self._id_columns, QUESTION, ANSWER, AUDIO, LANGUAGE, OPTIONS)
        used = {row.filled(*names) for names in groups} | {row.column(name) for name in _OTHER_COLUMNS}
        if not row.filled(*QUESTION):
            used.add(row.filled(*TRANSCRIPT))
        if options:
            used.update(option_columns(row), statement_columns(row))
        fields = {name: value for name, value in row.values.items() if name not in used}
        nested = row.structured("metadata")
        if isinstance(nested, dict):
            fields = {name.lower(): value for name, value in nested.items()} | fields
        if not fields:
            return {}
        extra = replace(row, values=fields)
        metadata = speaker_and_recording(row, *AUDIO) | metadata_of(extra, *fields)
        if extra.filled("original_audio"):
            metadata["original_audio"] = unpacked(extra.audio("original_audio"))
        answers = extra.texts("original_answers", "original_answer")
        if answers and options:
            key = resolve_key(answers[0], options)
            answers = self._key(row, answers, options) if key is None else (letter(key),)
        if answers:
            metadata["original_answers"] = list(answers)
        quartile = extra.text("evidence_quartile")
        if quartile:
            if quartile not in ("1", "2", "3", "4"):
                raise row.error(f"'evidence_quartile' is {quartile[:80]!r}. It should be 1, 2, 3 or 4.")
            metadata["evidence_quartile"] = int(quartile)
        if extra.filled("rules"):
            metadata["rules"] = list(extra.texts("rules"))
        return metadata


def _check_for_unread_options(row: Row, answers: tuple[str, ...]) -> None:
    """Catch a choice question that was read as a short-answer one, because its options were not found.

    An answer such as ② is an error. Columns that only look like options get a notice.
    """
    if not row.filled("task") and any(len(answer) == 1 and "①" <= answer <= "⑩" for answer in answers):
        raise row.error(
            f"the answer {answers[0]} is an option's number, but no options were found. "
            "Put them in a column 'options', or in 선지1, 선지2 and so on."
        )
    columns = unread_options(row, answers[0])
    if columns:
        mapped = " ".join(f"--column option{number}={name}" for number, name in enumerate(columns, start=1))
        notice(f"The answers are read as text. If they name one of {', '.join(columns)}, give {mapped}.")


def _truth(row: Row, name: str) -> bool:
    text = row.text(name).lower()
    if text not in _TRUTH:
        raise row.error(f"{name!r} is {text[:80]!r}. It should be true or false.")
    return _TRUTH[text]
