"""Replies that were made elsewhere, in kobench's columns or in the logs of other toolkits."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from kobench.core.errors import InputError
from kobench.core.items import Item, letter
from kobench.core.runs import Answer
from kobench.data import AS_FOUND, ReadOptions
from kobench.data.answer_keys import (
    AnswerKeys,
    counts_from_one,
    labelled_index,
    option_columns,
    read_options,
    split_question,
    with_inline_options,
)
from kobench.data.item_files import language_of
from kobench.data.layouts import (
    Groups,
    aliases,
    any_and_all,
    code_switching_labels,
    read_all_of,
    read_constraints,
)
from kobench.data.tables import Row, read_table, with_columns
from kobench.data.tables.rows import (
    ID,
    LANGUAGE,
    OPTIONS,
    PREDICTION,
    QUESTION,
    REFERENCE,
    SUBJECT_ID,
    BadCell,
    id_columns,
    loose_name,
    meanings,
)
from kobench.data.tables.text import notice
from kobench.languages.detect import language_code

_QUESTION = (*QUESTION, "question_ko")
# GSM8K's references work the problem out, and give the answer after this mark.
_WORKED_ANSWER = re.compile(r"\n#### *(\S[^\n]*)\s*\Z")
# Beside `reference` and `answer`, any column that is not one of these could be the reply.
_NO_REPLY = re.compile(
    r"(sourceid|subset|split|task|category|subject|dataset|benchmark|model|condition|speaker|gender|age|dialect"
    r"|instruction(idlist)?|kwargs|aliases|allof|answerlanguage|optionlogprobs|duration|latency|score|seed"
    r"|(question|options|choices|answer)(en|ko)|unnamed\d+)"
)

_CODE_SWITCHING = ("mer", "pier")
_TRANSCRIPTS = ("cer", "wer", *_CODE_SWITCHING)
_TRANSLATIONS = ("bleu", "chrf")
_NEED_OPTIONS = ("choice", "choice_logprob")
_USE_OPTIONS = (*_NEED_OPTIONS, "macro_f1", "yesno", "language_id", "contains", "exact", "f1", "judge")
_NEED_REFERENCE = (*_TRANSCRIPTS, *_TRANSLATIONS, *(name for name in _USE_OPTIONS if name != "judge"))
_USUAL_MOST_OPTIONS = 5
_FORMATS_WITHOUT_NULLS = (".csv", ".tsv", ".xlsx")

# What the harness's filter gives where its pattern found nothing in the reply.
_NOT_EXTRACTED = "[invalid]"


@dataclass(slots=True)
class PredictionRow:
    """One row of a file of replies. `text` is None where the call failed, unlike an empty reply."""

    row: Row
    # "" in a file of replies to a benchmark that has no column of ids.
    id: str
    # "" where neither the row nor the user names one.
    language: str
    text: str | None

    @property
    def source_id(self) -> str:
        return self.row.text("source_id") or self.id

    @property
    def condition(self) -> str:
        return self.row.text("condition").lower()

    def answer(self) -> Answer:
        """Give the reply in the form that metrics take."""
        logprobs = self.row.structured("option_logprobs")
        if logprobs is not None:
            if not isinstance(logprobs, dict) or not all(
                isinstance(value, int | float | None) for value in logprobs.values()
            ):
                raise self.row.error("""'option_logprobs' should be like {"A": -0.1, "B": -2.4}.""")
            logprobs = {
                label.strip().upper(): value for label, value in logprobs.items() if value is not None
            }
        return Answer(self.text or "", logprobs)


def read_replies(path: Path, reading: ReadOptions = AS_FOUND) -> Iterator[PredictionRow]:
    """Read replies to a benchmark's items. Ids may repeat or be missing: the caller matches rows to items."""
    file = read_predictions(path, "", None, reading)
    for row in file.rows():
        text = _reply(row, file.columns(row)[0], file.has_nulls)
        yield PredictionRow(row, _id(row, ID, ""), language_of(row), text)


def read_predictions(
    source: Path | Iterable[Mapping[str, Any]],
    metric: str,
    language: str | None,
    reading: ReadOptions = AS_FOUND,
) -> "Predictions":
    """Open a file of replies with their references, or such rows from Python, to be scored by `metric`.

    `language` picks that language's rows of a file that names them, and is that of a file that does not.
    """
    metric = metric.partition(":")[0]
    language = language_code(language) if language else ""
    if isinstance(source, Path):
        has_nulls = source.suffix.lower() not in _FORMATS_WITHOUT_NULLS
        return Predictions(
            lambda: _from_harness_log(read_table(source, reading)), metric, language, has_nulls
        )
    given = (Row.of(f"row {number}", row.items(), Path()) for number, row in enumerate(source, start=1))
    rows = list(_from_harness_log(with_columns(given, reading.columns)))
    return Predictions(lambda: rows, metric, language)


@dataclass
class Predictions:
    """A table of replies beside their references, from which each row's item can be made."""

    rows: Callable[[], Iterable[Row]]
    metric: str
    language: str
    # False for a format such as CSV, in which a blank cell is an empty text and not a failed call.
    has_nulls: bool = True
    # Complete once every row has been read.
    notes: set[str] = field(default_factory=set)
    _keys: AnswerKeys = field(default_factory=AnswerKeys)
    _most_options: int = _USUAL_MOST_OPTIONS
    _columns_by_header: dict[tuple[str, ...], tuple[str | None, str | None]] = field(default_factory=dict)

    def __iter__(self) -> Iterator[PredictionRow]:
        if self.metric in _USE_OPTIONS:
            self._learn_keys()
        places: dict[tuple[str, str], int] = {}
        others: Counter[str] = Counter()
        ids = id_columns(self.rows, SUBJECT_ID)
        for number, row in enumerate(self.rows(), start=1):
            name, language = _id(row, ids, str(number)), self._language(row)
            if self.language not in ("", language):
                others[language] += 1
                continue
            if places.setdefault((language, name), number) != number:
                raise row.error(
                    f"the id {name!r} is also that of prediction {places[language, name]}, so it would count "
                    "twice. Delete one, or give each its own id and both one source_id."
                )
            reply, reference = self.columns(row)
            if self.metric in _TRANSCRIPTS and self.has_nulls and row.values[reference or ""] is None:
                raise row.error(f'{reference!r} is null. For a clip with no speech, write "".')
            text = _reply(row, reply, self.has_nulls, self.metric != "ifeval")
            if self.metric == "choice_logprob":
                text = text or ""
            yield PredictionRow(row, name, language, text)
        if others:
            named = ", ".join(sorted(others))
            if not places:
                raise InputError(
                    f"No row is in {self.language}: the 'language' column says {named}. "
                    "Change --language, or ignore that column with --column language=."
                )
            self.notes.add(f"{others.total():,} rows in {named} are left out: --language is {self.language}.")

    def item(self, prediction: PredictionRow) -> Item:
        """Make the item that a row's reply answers, with what the metric needs of it."""
        row, column = prediction.row, self.columns(prediction.row)[1]
        fields: dict[str, Any] = {}
        if self.metric == "ifeval":
            row.require("instruction_id_list")
            fields["constraints"] = read_constraints(row)
        elif self.metric in _TRANSCRIPTS:
            value = row.values[column or ""]
            if isinstance(value, str) and not value.startswith(('["', "['")):
                fields["answers"] = (value,)
            else:
                fields["answers"] = row.texts(column or "") or ("",)
            if self.metric in _CODE_SWITCHING:
                fields["metadata"] = code_switching_labels(row)
        elif self.metric != "refusal":
            row = self._with_inline_options(row, column)
            fields = self._answers(row, column)
        # What 네 means depends on the question, and a judge reads it too.
        if self.metric not in (*_TRANSCRIPTS, *_TRANSLATIONS):
            fields["question"] = self._question(row)
        return Item(id=prediction.id, source_id=prediction.source_id, language=prediction.language, **fields)

    def _question(self, row: Row) -> str:
        if self.metric == "ifeval":
            return row.text("prompt", *_QUESTION)
        # AudioBench's logs have the question, with its options, in `text` or in `instruction`.
        if row.column("model_prediction") and not row.column(*_QUESTION):
            return row.text("text", "instruction")
        return row.text(*_QUESTION)

    def _language(self, row: Row) -> str:
        # For these metrics the column is the language that was spoken, and not that of the references.
        spoken = self.metric in (*_TRANSLATIONS, "language_id") and self.language
        names = ("answer_language", *(() if spoken else LANGUAGE))
        language = language_of(row, columns=names) or self.language
        if not language:
            raise row.error("no language is named. Give --language, or fill in a 'language' column.")
        return language

    def columns(self, row: Row) -> tuple[str | None, str | None]:
        """Name the row's columns for the reply and for the reference."""
        header = tuple(row.values)
        if header not in self._columns_by_header:
            reference = self._reference_column(row)
            self._columns_by_header[header] = self._reply_column(row, reference), reference
        return self._columns_by_header[header]

    def _reference_column(self, row: Row) -> str | None:
        """Find the column of references. A file with none is an error if the metric needs them."""
        reference = row.column(*REFERENCE)
        if self.metric in _TRANSCRIPTS and reference in (None, "answer_ko"):
            # KoALa's and HiKE's names for the true transcript.
            reference = row.column("question_ko") or reference or row.column("text_normalized", "text")
        # NeMo's name for it. Its manifests for Canary models also have an `answer`, which is "na" if unused.
        is_nemo = row.column("pred_text") and self.metric in (*_TRANSCRIPTS, *_TRANSLATIONS)
        if is_nemo and (reference is None or row.get(reference) == "na"):
            reference = row.column("text") or reference
        if reference is None and self.metric in _NEED_REFERENCE and not row.column("all_of"):
            row.require(*REFERENCE)
        # Some toolkits keep the answer that they found in a reply beside the true one.
        rival = row.column("ground_truth", "gold", "target", "label", "정답")
        if reference == "answer" and rival:
            notice(f"The reference is read from 'answer', not {rival!r}. --column reference=NAME chooses.")
        return reference

    def _reply_column(self, row: Row, reference: str | None) -> str | None:
        """Find the column of replies. `answer` is the last resort: if it is the key, all would score 100."""
        reply = row.column(*PREDICTION)
        if reply:
            other = row.column(*(name for name in PREDICTION if row.column(name) != reply))
            if other and other != "resps":
                notice(f"The reply is read from {reply!r}, not {other!r}. --column prediction=NAME chooses.")
            return reply
        every, answer = self._every_column, row.column("answer", "답변")
        # A row may leave out a prediction that failed, but not every row.
        if every.column(*PREDICTION) or self.metric == "choice_logprob":
            return None
        if every.column("answer", "답변") in (None, reference):
            raise row.error(
                f"there is no 'prediction' column. The columns are: {', '.join(every.values)[:300]}. "
                "Name the one that holds the replies with --column prediction=NAME."
            )
        known = {every.column(name) for name in (*ID, *REFERENCE, "답변")} | {*option_columns(every)}
        rest = (name for name in every.values if not (name in known or _NO_REPLY.fullmatch(loose_name(name))))
        others = [name for name in rest if meanings([name]) in ([], ["text"])]
        if others:
            raise row.error(
                f"the reply could be in {' or '.join(map(repr, (answer or 'answer', *others)))[:300]}, so "
                f"the columns are ambiguous. Name it, such as --column prediction={others[0][:80]}."
            )
        return answer

    @cached_property
    def _every_column(self) -> Row:
        return Row("", {name: None for row in self.rows() for name in row.values})

    def _learn_keys(self) -> None:
        """Look through all the rows, to learn how keys are written and how many options there may be."""
        for row in self.rows():
            column = self.columns(row)[1]
            row = self._with_inline_options(row, column)
            options = self._options(row, column)
            if options:
                self._keys.observe(_key_text(row, column), options, counts_from_one(row))
            elif self.metric in _NEED_OPTIONS:
                index = labelled_index(_key_text(row, column)) or 0
                self._most_options = max(self._most_options, index + 1)

    def _with_inline_options(self, row: Row, column: str | None) -> Row:
        return with_inline_options(row, column) if column and self.metric in _USE_OPTIONS else row

    def _options(self, row: Row, column: str | None) -> tuple[str, ...]:
        options = (read_options(row, "_ko") if column == "answer_ko" else ()) or read_options(row)
        is_lettered = self.metric == "yesno" and labelled_index(_key_text(row, column)) in (0, 1)
        if options or not (is_lettered or self.metric in (*_NEED_OPTIONS, "macro_f1")):
            return options
        inline = split_question(self._question(row))
        return inline[1] if inline else ()

    def _answers(self, row: Row, column: str | None) -> dict[str, Any]:
        """Read a row's reference as an item's fields: options with a key, or answers."""
        options = self._options(row, column) if self.metric in _USE_OPTIONS else ()
        if options and (column or self.metric in _NEED_REFERENCE):
            return {"options": options, "answers": (letter(self._key(row, _key_text(row, column), options)),)}
        if self.metric in _NEED_OPTIONS:
            index = labelled_index(_key_text(row, column))
            if index is None:
                raise row.error(
                    f"there are no options, so {column!r} must be a letter. Add an 'options' column."
                )
            self.notes.add("Some rows have no options, so only a reply's letter or number is read there.")
            return {"options": ("",) * self._most_options, "answers": (letter(index),)}
        answers, all_of = _aliases(row, column, self.metric not in _TRANSLATIONS)
        if not answers and not all_of and self.metric in _NEED_REFERENCE:
            raise row.error(f"{column!r} is blank, so no reply could be right. Fill it in or delete the row.")
        return {"answers": answers, "all_of": all_of}

    def _key(self, row: Row, reference: str, options: tuple[str, ...]) -> int:
        key = self._keys.resolve(reference, options)
        if key is None:  # a class name such as residential_area, or an option with its list's semicolon
            key = self._keys.resolve(reference.replace("_", " ").rstrip(",;"), options)
        if key is None:
            raise row.error(self._keys.problem(reference, options))
        return key


def _id(row: Row, names: tuple[str, ...], default: str) -> str:
    column = row.column(*names)
    if column is None:
        return default
    name = row.text(column)
    if not name:
        raise row.error(f"{column!r} is blank. Give each row its own id.")
    return name


def _reply(row: Row, column: str | None, has_nulls: bool, json_is_list: bool = False) -> str | None:
    """Read a reply, which toolkits may wrap in a list.

    Without `json_is_list`, a list in JSON's quotes is the reply itself, since a model may be asked for one.
    """
    if column is None:
        return None
    value = row.values[column]
    list_starts = ("['", "[['", '["', '[["') if json_is_list else ("['", "[['")
    if isinstance(value, str) and value.startswith(list_starts):
        listed = row.structured(column)
        value = listed if isinstance(listed, list) and len(listed) == 1 else value
    while isinstance(value, list):
        if any(other != value[0] for other in value):
            raise row.error(f"{column!r} holds {len(value)} replies. Give each a row, and all one source_id.")
        value = value[0] if value else None
    if value is None:
        return None if has_nulls else ""
    # Kimi-Audio's and KoALa's scripts write a failed call as if it were a reply.
    if "index" in row.values and (
        ("subset" in row.values and value == "null") or row.text("note").startswith("audio_")
    ):
        return None
    return value if isinstance(value, str) else row.with_values(**{column: value}).text(column)


def _key_text(row: Row, column: str | None) -> str:
    given = row.texts(column) if column else ()
    if len(given) > 1 and len(given[0]) == len(given[1]) == 1:
        raise row.error(f"{column!r} names several options. Give the one that is right.")
    return given[0] if given else ""


def _aliases(row: Row, column: str | None, bars: bool) -> tuple[tuple[str, ...], Groups]:
    """Read a reference as `answers` and `all_of`. `bars` says whether `a | b` is a list."""
    value = row.structured(column) if column else None
    if isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(member, dict | list) for member in value)
    ):
        try:
            return any_and_all(value)
        except BadCell as problem:
            raise row.error(f"{column!r} {problem}.") from None
    worked = _WORKED_ANSWER.search(value) if isinstance(value, str) else None
    answers: tuple[str, ...] = ()
    if worked:
        answers = (worked[1].strip(),)
    elif column:
        answers = aliases(row, column) if bars else row.texts(column)
    return tuple(dict.fromkeys((*answers, *aliases(row, "aliases")))), read_all_of(row)


def _from_harness_log(rows: Iterable[Row]) -> Iterator[Row]:
    """Read a log of lm-evaluation-harness or lmms-eval as a row for each sample. Other rows pass as is."""
    first_filter = None
    for row in rows:
        if not (row.column("doc_id") and row.column("filtered_resps")):
            yield row
            continue
        # The log has every sample once for each of its task's filters.
        first_filter = first_filter or row.text("filter")
        if row.text("filter") == first_filter:
            yield _harness_row(row)
        else:
            notice(f"The log has several filters. Only the rows of the first, {first_filter!r}, are read.")


def _harness_row(row: Row) -> Row:
    """Move a logged sample's id, reply, question and options into the columns where other files have them."""
    document = row.get("doc")
    if not isinstance(document, dict):
        document = {}
    row = row.with_values(id=row.get(*ID))
    if _first_value(row.get("filtered_resps")) == _NOT_EXTRACTED and row.column("resps"):
        row = row.with_values(filtered_resps=row.get("resps"))
    question = next((document[name] for name in QUESTION if name in document), None)
    if isinstance(question, str) and not row.column(*QUESTION):
        row = row.with_values(question=question)
    if "instruction_id_list" in document:
        return row.with_values(**{name: document.get(name) for name in ("instruction_id_list", "kwargs")})
    likelihoods, continuations = _likelihoods(row), _continuations(row)
    if len(likelihoods) == len(continuations) > 1:
        return _with_likeliest_option(row, likelihoods, continuations)
    options: Any = next((document[name] for name in OPTIONS if name in document), None)
    is_list_of_texts = isinstance(options, list) and all(isinstance(text, str) for text in options)
    if is_list_of_texts and len(options) > 1 and not row.column(*OPTIONS):
        return row.with_values(options=options)
    return row


def _with_likeliest_option(row: Row, likelihoods: list[float], options: list[str]) -> Row:
    """Make the continuation that the model found likeliest its reply, since it wrote nothing."""
    if len(set(options)) == 1:
        raise row.error(
            "every option of this task ends in the same words, as in WinoGrande, so the log does not say "
            "which is right. Use the harness's own score."
        )
    best = likelihoods.index(max(likelihoods))
    row = row.with_values(filtered_resps=f"({letter(best)})", resps=None, options=options)
    target = row.text("target")
    if target.isdecimal() and int(target) < len(options):
        return row.with_values(target=f"({letter(int(target))}) {options[int(target)]}")
    return row


def _first_value(value: Any) -> Any:
    while isinstance(value, list) and value:
        value = value[0]
    return value


def _likelihoods(row: Row) -> list[float]:
    """Read a multiple-choice task's `[log-likelihood, is greedy]` for each option. Other tasks give none."""
    pairs = row.get("filtered_resps")
    if not isinstance(pairs, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        return []
    try:
        return [float(likelihood) for likelihood, _ in pairs]
    except (TypeError, ValueError):
        return []


def _continuations(row: Row) -> list[str]:
    """Read the text that each of a sample's requests appended to the prompt."""
    requests = row.get("arguments")
    if isinstance(requests, dict):
        requests = [list(request.values()) for request in requests.values() if isinstance(request, dict)]
    if not isinstance(requests, list) or len(requests) > 26:
        return []
    endings = [request[-1] for request in requests if isinstance(request, list) and request]
    return [ending.strip() for ending in endings if isinstance(ending, str)]
