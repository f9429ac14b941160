"""`--model replies:FILE`: replies that were made elsewhere become an ordinary run."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, get_args

from kobench.backends.base import ABORTED_REASONS, BLOCKED_REASONS, CUT_OFF_REASONS
from kobench.core.errors import InputError
from kobench.core.items import Condition, Item, Mode
from kobench.core.runs import Prediction, Trial
from kobench.core.scheduler import Scheduler
from kobench.core.secrets import redact
from kobench.core.usage import TOKEN_COUNTS
from kobench.data import ReadOptions
from kobench.data.predictions import PredictionRow, read_replies
from kobench.data.tables import Row
from kobench.evaluation.predicting import Asking
from kobench.evaluation.prompts import Prompter
from kobench.evaluation.recorded_requests import RecordedRequest, single_spaced
from kobench.evaluation.trials import PlannedTrial, Presentation, TrialPlan

_IDS_SHOWN = 20
_TRUE = ("true", "1", "yes")
_NO_ERROR = ("", "false", "0", "no", "none", "null", "nan")
_OUTDATED = "The reply is to an older form of this item: its options, wording or clip have changed since."


class _ReplyKey(NamedTuple):
    id: str
    condition: str
    prompt: int
    sample: int


@dataclass(slots=True)
class _ReplyRow:
    """One row of the file."""

    place: str
    # Empty where the row does not say.
    benchmark: str
    language: str
    # The fields of a `Prediction` that the row gives.
    reply: dict[str, Any]
    request: RecordedRequest
    # The benchmark of the trial that it was matched with.
    matched: str | None = None

    @property
    def question(self) -> str:
        """The words by which a row that has no id finds its item."""
        return self.request.question or self.request.transcription


@dataclass
class _Mismatches:
    """The trials that have no row or an outdated one, or several rows that agree or disagree."""

    missing: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    copied: list[str] = field(default_factory=list)
    conflicting: list[str] = field(default_factory=list)


class ReplyFile:
    """A file as the source of a run's replies. It is read on every run, and never cached."""

    PREFIX = "replies:"
    calls_model = False
    only_transcribes = False

    def __init__(self, spec: str, arguments: Mapping[str, str]) -> None:
        """`arguments` are `encoding`, `sheet`, and the file's names for columns, as in prediction=output."""
        self.identity: dict[str, Any] = {"backend": "replies"}
        self.name = spec
        self._path = path = Path(spec.removeprefix(self.PREFIX)).expanduser()
        self._rows: dict[_ReplyKey, list[_ReplyRow]] = defaultdict(list)
        self._names_benchmarks = False
        # Texts that the rows of several items carry, such as an instruction. They identify no item.
        self._shared_texts: set[str] = set()
        columns = dict(arguments)
        encoding, sheet = columns.pop("encoding", None), columns.pop("sheet", None)
        try:
            for prediction in read_replies(path, ReadOptions(columns, encoding, (sheet,) if sheet else ())):
                self._rows[_key_of(prediction)].append(_read_row(prediction))
        except InputError as error:
            # The reader's advice names its usual flags, which under `eval` belong to the benchmark.
            advice = str(error).replace("--encoding", "--model-arg encoding=NAME")
            raise InputError(advice.replace("--column ", "--model-arg ")) from None
        if not self._rows:
            raise InputError(f"{path} has no rows. Give one for each item: id and prediction.")

    def adapt(self, presentation: Presentation) -> Presentation:
        """Fill in the file's conditions, prompts and samples, where the user named none."""
        # Samples may count from 1, or bear their seeds' numbers.
        samples = sorted({key.sample for key in self._rows})
        replies_to_one_item = Counter((key.id, key.condition, key.prompt) for key in self._rows)
        if len(samples) > max(replies_to_one_item.values()):
            raise InputError(
                f"'sample' in {self._path} has more values than any item has replies. Number each item's "
                "replies from 0, or ignore the column with --model-arg sample=."
            )
        conditions = list(dict.fromkeys(key.condition or "speech" for key in self._rows))
        in_file = {
            "conditions": tuple(dict.fromkeys(condition.partition("+")[0] for condition in conditions)),
            "prompts": 1 + max(key.prompt for key in self._rows),
            "samples": len(samples),
        }
        unset = in_file.keys() - presentation.model_fields_set
        presentation = presentation.replace(**{name: in_file[name] for name in unset})
        if any("+rotate:" in condition for condition in conditions):
            presentation = presentation.replace(rotate=True)
        degraded = tuple(filter(None, presentation.degradations))
        if degraded and not {"speech", "transcript"} & set(conditions):
            # Clean audio is asked beside any degradation, but a file cannot be asked for what it lacks.
            presentation = presentation.replace(degradations=degraded)

        # A row that names no condition answers the only one, or else `speech`.
        unnamed = presentation.conditions[0] if len(presentation.conditions) == 1 else "speech"
        as_read, self._rows = self._rows, defaultdict(list)
        for key, rows in as_read.items():
            numbered = key._replace(condition=key.condition or unnamed, sample=samples.index(key.sample))
            self._rows[numbered] += rows
        return presentation

    async def check(self, plan: TrialPlan, prompter: Prompter) -> None:
        """Match the rows with the plan's trials, and note those that are missing, outdated or left over."""
        self._names_benchmarks = any(row.benchmark in plan.infos for _, row in self._all_rows())
        ids = {key.id for key in self._rows}
        if not any(asked.item.id in ids for asked in plan.items()):
            self._take_ids_from_questions(plan)
        ids_and_texts = {(key.id, row.request.question) for key, row in self._all_rows()}
        uses = Counter(text for _, text in ids_and_texts)
        self._shared_texts = {text for text, items in uses.items() if items > 1}
        mismatches = _Mismatches()
        for trial in plan.trials():
            await self._match(trial, prompter, mismatches)
        self._report(mismatches, plan)

    def _report(self, mismatches: _Mismatches, plan: TrialPlan) -> None:
        """Refuse a file that conflicts with itself or answers nothing, and note its other mismatches."""
        if mismatches.conflicting:
            raise InputError(
                f"{self._path} has repeated ids with different replies: {_listed(mismatches.conflicting)}. "
                "Keep one of each, or tell them apart in a 'condition', 'language' or 'sample' column."
            )
        extra = [
            _label(key.id or row.question[:40], key.condition, row.language)
            for key, row in self._all_rows()
            if not row.matched
        ]
        if len(mismatches.missing) == plan.trial_count:
            raise InputError(
                f"No reply in {self._path} answers an item that is asked. It has {_listed(extra, 3)}, "
                f"and the benchmark has {_listed(mismatches.missing, 3)}. "
                "`kobench export prompts` writes the ids to answer."
            )
        if mismatches.outdated:
            outdated = (
                f"{self._path}: ids whose rows were asked with other options, wording or audio than the "
                f"benchmark has now: {_listed(mismatches.outdated)}. "
                "Export the prompts again and answer these anew."
            )
            if len(mismatches.outdated) + len(mismatches.missing) == plan.trial_count:
                raise InputError(
                    f"{outdated} If the export had settings of its own, pass its config.yaml with --config."
                )
            plan.notes.append(f"{outdated} Until then they count as failed requests.")
        if extra and any(info.sample for info in plan.infos.values()):
            plan.advice.append(f"{self._path}: {len(extra):,} rows answer nothing in the sample.")
            extra = []
        for notes, labels, kind in (
            (plan.notes, mismatches.missing, "missing, which count as failed requests"),
            (plan.advice, extra, "extra, which answer nothing that is asked and are left out"),
            (plan.advice, mismatches.copied, "repeated with the same reply, which count once"),
        ):
            if labels:
                notes.append(f"{self._path}: ids {kind}: {_listed(labels)}.")

    async def version(self, scheduler: Scheduler) -> None:
        return None

    async def close(self) -> None:
        pass

    async def predict(self, asking: Asking, benchmark: str, item: Item, condition: Condition) -> Prediction:
        trial = Trial.fields_of(benchmark, item, condition)
        rows = self._rows_for(benchmark, item, condition)
        if not rows:
            return Prediction(**trial, status="error", error=f"{self._path.name} has no reply to it.")
        return Prediction(**trial, **rows[0].reply)

    def _all_rows(self) -> Iterable[tuple[_ReplyKey, _ReplyRow]]:
        return ((key, row) for key, rows in self._rows.items() for row in rows)

    def _rows_for(self, benchmark: str, item: Item, condition: Condition) -> list[_ReplyRow]:
        key = _ReplyKey(item.id, str(condition).lower(), condition.prompt, condition.sample)
        return [
            row
            for row in self._rows.get(key, ())
            if row.language in ("", item.language)
            and (row.benchmark in ("", benchmark) or not self._names_benchmarks)
        ]

    def _take_ids_from_questions(self, plan: TrialPlan) -> None:
        """Give each row the id of the item that asks its question. VoiceBench's results have no ids."""
        ids_by_question: dict[str, list[str]] = defaultdict(list)
        for asked in plan.items():
            item = asked.item
            for wording in {single_spaced(item.question), single_spaced(item.spoken or "")} - {""}:
                ids_by_question[wording].append(item.id)
        as_read, self._rows = list(self._all_rows()), defaultdict(list)
        # A question that several items ask is answered by its rows in order.
        seen: Counter[tuple[object, ...]] = Counter()
        for key, row in as_read:
            question = row.question
            if not key.id and not question:
                raise InputError(
                    f"{row.place}: there is no 'id', and no question to find the item by. Add an 'id' column."
                )
            ids = ids_by_question.get(question)
            if ids:
                asked_as = (question, key.condition, key.prompt, key.sample)
                key = key._replace(id=ids[seen[asked_as] % len(ids)])
                seen[asked_as] += 1
            self._rows[key].append(row)

    async def _match(self, trial: PlannedTrial, prompter: Prompter, mismatches: _Mismatches) -> None:
        benchmark, item, condition = trial
        rows, label = self._rows_for(*trial), _label(item.id, str(condition), item.language)
        if not rows:
            mismatches.missing.append(label)
            return
        for row in rows:
            if row.matched:
                column = "language" if row.matched == benchmark else "benchmark"
                raise InputError(
                    f"{row.place}: the id {item.id!r} is that of an item in each of several {column}s. "
                    f"Add a '{column}' column, or pass one --{column}."
                )
            row.matched = benchmark
        if any(row.reply != rows[0].reply for row in rows):
            mismatches.conflicting.append(label)
        elif len(rows) > 1:
            mismatches.copied.append(label)
        if not await rows[0].request.is_current(trial, prompter, self._shared_texts):
            mismatches.outdated.append(label)
            rows[0].reply = {"status": "error", "error": _OUTDATED}


def _key_of(prediction: PredictionRow) -> _ReplyKey:
    row, modes = prediction.row, get_args(Mode)
    if prediction.condition.partition("+")[0] not in ("", *modes):
        raise row.error(f"{prediction.condition!r} is not a condition. Write one of {', '.join(modes)}.")
    prompt, sample = int(_number(row, "prompt_index") or 0), int(_number(row, "sample") or 0)
    return _ReplyKey(prediction.id, prediction.condition, prompt, sample)


def _read_row(prediction: PredictionRow) -> _ReplyRow:
    row = prediction.row
    return _ReplyRow(
        place=row.place,
        benchmark=row.text("benchmark"),
        language=prediction.language,
        reply=_reply_in(prediction),
        request=RecordedRequest.of(row),
    )


def _reply_in(prediction: PredictionRow) -> dict[str, Any]:
    """Read a row's reply, or its failure, as fields of a `Prediction`."""
    row = prediction.row
    ending, error = row.text("truncated", "finish_reason").lower(), row.text("error")
    # Scripts write a failed request as an empty reply beside its error.
    has_error = error.lower() not in _NO_ERROR or ending in BLOCKED_REASONS
    if ending in ABORTED_REASONS or (has_error and not prediction.text):
        return {"status": "error", "error": redact(error or ending)[:300]}
    if prediction.text is None:
        return {"status": "error", "error": "The reply is null."}
    return {
        "status": "ok",
        "text": prediction.text,
        "truncated": ending in CUT_OFF_REASONS or ending in _TRUE,
        "option_logprobs": prediction.answer().option_logprobs,
        **{name: _number(row, name) for name in (*TOKEN_COUNTS, "latency") if row.filled(name)},
    }


def _number(row: Row, column: str) -> float | None:
    text = row.text(column)
    if not text:
        return None
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if 0 <= value < math.inf and (column == "latency" or value.is_integer()):
        return value
    raise row.error(
        f"{column!r} should be a number of 0 or more, not {text[:40]!r}. "
        f"Correct it, or ignore the column with --model-arg {column}=."
    )


def _label(name: str, condition: str, language: str) -> str:
    return f"{name!r} ({', '.join(filter(None, (language, condition)))})"


def _listed(labels: Iterable[str], most: int = _IDS_SHOWN) -> str:
    distinct = list(dict.fromkeys(labels))
    shown = ", ".join(distinct[:most])
    if len(distinct) > most:
        return f"{shown} and {len(distinct) - most:,} more"
    return shown
