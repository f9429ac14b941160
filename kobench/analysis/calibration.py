"""Measures a scorer against labels: a rule scorer on a sample of a run's replies, or a judge on a file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kobench.analysis.correction import LABELLED_MODES, Labelling, ScorerErrors, sample_of, save_labelling
from kobench.analysis.decomposition import compared_questions
from kobench.analysis.pairing import find_language_pairs, scored_in_all
from kobench.analysis.study import Study
from kobench.analysis.trials import ScoredTrial, ScoreTable, TableReader, flatten, reply_key
from kobench.backends.base import Model
from kobench.core.concurrency import for_each
from kobench.core.errors import CallFailed, InputError
from kobench.core.items import Item
from kobench.core.runs import Answer, Run
from kobench.core.scheduler import Scheduler
from kobench.data import AS_FOUND, ReadOptions
from kobench.data.item_files import language_of
from kobench.data.tables import Row, read_table
from kobench.data.tables.rows import PREDICTION
from kobench.evaluation.metrics.base import MetricSettings
from kobench.evaluation.metrics.judges import REFEREED, Judge, Referee, Rubric, load_rubric, yes_or_no
from kobench.evaluation.prompts import as_answered
from kobench.evaluation.trials import Presentation
from kobench.languages.detect import language_code
from kobench.stats import Estimate, Floats, bootstrap_interval, share

DEFAULT_SIZE = 100
# By `SampledReply.task`. None, or no entry, where the labeller gave no verdict.
Verdicts = Mapping[str, bool | None]
_REFERENCE = ("reference", "ref", "answer")


# A rule scorer, against labels on a sample


@dataclass(frozen=True)
class SampledReply:
    """A reply that is to be labelled, with its item and its text."""

    table: ScoreTable
    trial: ScoredTrial
    item: Item
    text: str
    key: str

    @property
    def rubric(self) -> str:
        return REFEREED[self.table.metric.name]

    @property
    def task(self) -> str:
        """The name of its labelling task, which is equal for replies that one label serves."""
        return f"{self.rubric}-{self.key}"


@dataclass(frozen=True)
class LabelSample:
    """The replies that a judge, or people, are asked to label."""

    study: Study
    size: int
    seed: int
    # In the order drawn, so that whoever stops halfway has still labelled a random sample.
    replies: tuple[SampledReply, ...]

    @classmethod
    def draw(cls, runs: Sequence[Run], size: int, seed: int) -> "LabelSample":
        """Draw `size` questions of each benchmark, with each language's replies under speech and text."""
        study = Study.of(runs, TableReader(replies=False))
        drawn: dict[tuple[Any, ...], tuple[ScoreTable, ScoredTrial]] = {}
        for table, degradation, ids in _populations(study):
            sample = sample_of(ids, size, seed)
            for mode in LABELLED_MODES:
                questions = table.under(mode, degradation if mode == "speech" else "")
                for trial in flatten(questions, (name for name in sample if name in questions)):
                    if trial.status == "scored":
                        drawn[*table.key, trial.item.id, trial.condition] = table, trial
        if not drawn:
            held = ", ".join(sorted({table.metric.name for table in study.tables})) or "nothing"
            raise InputError(
                f"There is nothing to label: the replies under speech or text must have scores by one of "
                f"{', '.join(REFEREED)}, and the run has {held}. To check a judge, "
                "use `kobench calibrate FILE`."
            )
        replies = list(_with_text(study, drawn))
        names = {reply.item.source_id for reply in replies}
        places = {name: place for place, name in enumerate(sample_of(names, len(names), seed))}
        replies.sort(key=lambda reply: (places[reply.item.source_id], reply.table.key, reply.key))
        return cls(study, size, seed, tuple(replies))

    @property
    def tasks(self) -> dict[str, SampledReply]:
        return {reply.task: reply for reply in self.replies}

    async def judged(
        self,
        judge: Model,
        settings: MetricSettings,
        scheduler: Scheduler,
        progress: Callable[[int, int | None], None],
    ) -> tuple[Verdicts, Counter[str]]:
        """Ask a judge for the labels. Returns its verdicts, and why any call failed."""
        referees = {
            name: Referee(name, judge, settings)
            for name in {reply.table.metric.name for reply in self.replies}
        }
        tasks, failures = self.tasks, Counter[str]()
        verdicts: dict[str, bool | None] = {}

        async def label(reply: SampledReply) -> tuple[str, bool | None]:
            try:
                referee = referees[reply.table.metric.name]
                return reply.task, await referee.label(reply.item, Answer(reply.text), scheduler)
            except CallFailed as error:
                failures[str(error)] += 1
                return reply.task, None

        def keep(result: tuple[str, bool | None]) -> None:
            verdicts.update([result])
            progress(len(verdicts), len(tasks))

        await for_each(tasks.values(), label, keep)
        return verdicts, failures

    def record(self, by: str, verdicts: Verdicts) -> dict[str, Any]:
        """Store the labels in each run, where `gap` and `report` find them. Returns the scorer's errors."""
        by_metric: dict[str, dict[str, bool | None]] = defaultdict(dict)
        for reply in self.replies:
            by_metric[reply.table.metric.name][reply.key] = verdicts.get(reply.task)
        tables = {reply.table for reply in self.replies}
        signatures = set().union(*(stored for table in tables for stored in table.signatures.values()))
        labelling = Labelling(
            by=by,
            size=self.size,
            seed=self.seed,
            questions=tuple(dict.fromkeys(reply.item.source_id for reply in self.replies)),
            signatures=tuple(sorted(signatures)),
            verdicts=by_metric,
        )
        labelled = [reply for reply in self.replies if verdicts.get(reply.task) is not None]
        # A judge that gave nothing must not replace one that did.
        if labelled:
            for member in self.study.members:
                save_labelling(member.run, labelling)
        by_table: dict[ScoreTable, list[tuple[SampledReply, bool]]] = defaultdict(list)
        for reply in sorted(labelled, key=lambda reply: reply.table.key):
            by_table[reply.table].append((reply, bool(verdicts[reply.task])))
        return {
            "by": by,
            "labelled": len(labelled),
            "unlabelled": len(self.replies) - len(labelled),
            "languages": [_errors_json(table, labels) for table, labels in by_table.items()],
        }


def _populations(study: Study) -> Iterator[tuple[ScoreTable, str, Sequence[str]]]:
    """Yield the questions that a sample is drawn from: those of each gap, or all of a table that has none."""
    tables = [table for table in study.tables if table.metric.name in REFEREED]
    alone = set(tables)
    for pair in find_language_pairs(tables, []):
        for table, ids in zip((pair.source, pair.target), compared_questions(pair), strict=True):
            if ids:
                alone.discard(table)
                yield table, pair.degradation, ids
    for table in alone:
        yield table, "", scored_in_all(table.under("speech") or table.under("text"))


def _with_text(
    study: Study, drawn: dict[tuple[Any, ...], tuple[ScoreTable, ScoredTrial]]
) -> Iterator[SampledReply]:
    """Yield the drawn replies with their items and text, which a study does not keep."""
    metrics = {table.metric.name for table, _ in drawn.values()}
    for member in study.members:
        presentation = Presentation.of(member.manifest)
        for item, reply in member.run.answered():
            benchmark = member.benchmarks[reply.benchmark].name
            for metric in metrics:
                key = (member.model, benchmark, item.language, metric, item.id, reply.condition)
                if reply.status == "ok" and key in drawn:
                    shown = as_answered(item, reply, presentation)
                    yield SampledReply(*drawn.pop(key), shown, reply.text or "", reply_key(item, reply))


def _errors_json(table: ScoreTable, labelled: list[tuple[SampledReply, bool]]) -> dict[str, Any]:
    def rate(truth: bool) -> Estimate | None:
        replies = [reply for reply, label in labelled if label == truth]
        wrongly = (reply.trial.is_right != truth for reply in replies)
        return share(wrongly, [reply.item.source_id for reply in replies]) if replies else None

    errors = ScorerErrors.of(table.language, ((reply.trial.is_right, label) for reply, label in labelled))
    misses, passes = rate(True), rate(False)
    mistaken = {reply.task: (reply, label) for reply, label in labelled if reply.trial.is_right != label}
    return {
        "model": table.model,
        "benchmark": table.benchmark.name,
        "metric": table.metric.name,
        **asdict(errors),
        "n": errors.labelled,
        "miss_rate": misses and misses.value,
        "miss_rate_ci95": misses and list(misses.ci95),
        "false_pass_rate": passes and passes.value,
        "false_pass_rate_ci95": passes and list(passes.ci95),
        "examples": [
            {
                "kind": "miss" if label else "false_pass",
                "id": reply.item.id,
                "condition": str(reply.trial.condition),
                "question": reply.item.question or reply.item.instruction,
                "reference": list(reply.item.answer_texts),
                "reply": reply.text,
            }
            for reply, label in mistaken.values()
        ],
    }


# A judge, against people's labels


@dataclass(frozen=True)
class _LabelledReply:
    item: Item
    answer: Answer
    label: float


@dataclass(frozen=True)
class LabelAndVerdict:
    """A person's label of one reply, and the judge's verdict on it."""

    # Rows with one id, such as two people's labels of one reply, are resampled together.
    id: str
    label: float
    verdict: float


@dataclass
class _LanguageTally:
    pairs: list[LabelAndVerdict] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)


async def check_judge(
    path: Path,
    model: Model,
    settings: MetricSettings,
    scheduler: Scheduler,
    rubric_name: str | None = None,
    language: str | None = None,
    progress: Callable[[int, int | None], None] = lambda *_: None,
    reading: ReadOptions = AS_FOUND,
) -> dict[str, Any]:
    """Judge each labelled row and compare. Every row is checked before the first call."""
    rows = partial(read_table, path, reading)
    rubric_name = rubric_name or _fitting_rubric(rows())
    rubric = load_rubric(rubric_name)
    judge = Judge(replace(settings, judge=model), rubric_name)
    total = sum(1 for _ in _labelled(rows(), rubric, language))
    if not total:
        raise InputError(f"{path} has no row with a label. Put a person's verdict in a column named label.")
    tallies: dict[str, _LanguageTally] = defaultdict(_LanguageTally)
    reasons: Counter[str] = Counter()
    done = 0

    async def work(row: _LabelledReply) -> tuple[_LabelledReply, dict[str, Any]]:
        try:
            return row, (await judge.ask(row.item, row.answer, scheduler)).detail
        except CallFailed as error:
            return row, {"errors": str(error)}

    def consume(result: tuple[_LabelledReply, dict[str, Any]]) -> None:
        nonlocal done
        row, detail = result
        tally = tallies[row.item.language]
        if "verdict" in detail:
            tally.pairs.append(LabelAndVerdict(row.item.id, row.label, detail["verdict"]))
        else:
            kind = "errors" if "errors" in detail else "unscored"
            tally.left_out[kind] += 1
            reasons[detail[kind]] += 1
        done += 1
        progress(done, total)

    await for_each(_labelled(rows(), rubric, language), work, consume)
    return {
        "signature": judge.signature(language or ""),
        "unlabelled": sum(1 for _ in rows()) - total,
        "left_out": dict(reasons),
        "languages": [
            {
                "language": code,
                "n": len(tally.pairs),
                "unscored": tally.left_out["unscored"],
                "errors": tally.left_out["errors"],
                **measure_agreement(tally.pairs, rubric),
            }
            for code, tally in sorted(tallies.items())
        ],
    }


def measure_agreement(pairs: list[LabelAndVerdict], rubric: Rubric) -> dict[str, Any]:
    """Work out the agreement, kappa, Spearman's correlation and the bias, each with its interval.

    A figure is None where the labels leave it undefined.
    """
    figures: dict[str, Any] = {
        key: None for name in ("agreement", "kappa", "spearman", "bias") for key in (name, f"{name}_ci95")
    }
    if not pairs:
        return figures
    ids = [pair.id for pair in pairs]
    # A mean of several people's labels agrees with the level that is nearest to it.
    same = share((abs(pair.label - pair.verdict) <= 0.5 for pair in pairs), ids)
    figures |= {"agreement": same.value, "agreement_ci95": list(same.ci95)}

    cells, members = np.unique([(pair.label, pair.verdict) for pair in pairs], axis=0, return_inverse=True)
    counts = np.eye(len(cells))[members.ravel()]

    def figure(name: str, totals: Floats) -> Floats:
        return _from_counts(totals, cells, rubric)[name]

    for name, [value] in _from_counts(counts.sum(axis=0, keepdims=True), cells, rubric).items():
        if np.isfinite(value):
            ends = bootstrap_interval(partial(figure, name), counts, ids)
            figures |= {name: float(value), f"{name}_ci95": ends and list(ends)}
    return figures


def _from_counts(counts: Floats, cells: Floats, rubric: Rubric) -> dict[str, Floats]:
    """Work out kappa, bias and correlation for each row of counts of the (label, verdict) cells."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    labels, verdicts = cells.T
    points = np.array([100 * (rubric.share(verdict) - rubric.share(label)) for label, verdict in cells])
    by_chance = ((shares @ (labels[:, None] - verdicts) ** 2) * shares).sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        # With two levels, kappa with quadratic weights is Cohen's own.
        figures = {"kappa": 1 - shares @ (labels - verdicts) ** 2 / by_chance, "bias": shares @ points}
        if len(rubric.scale) > 2:
            # Mid-ranks around their mean, in whole numbers so that equal values give exactly zero.
            x, y = (counts @ np.sign(values - values[:, None]) for values in (labels, verdicts))
            spread = np.sqrt((shares * x**2).sum(axis=1) * (shares * y**2).sum(axis=1))
            figures["spearman"] = (shares * x * y).sum(axis=1) / spread
    return figures


def _fitting_rubric(table: Iterable[Row]) -> str:
    """Choose a rubric for the labels: `open` for ratings, and else `reference` or `correct`."""
    rows = (row for row in table if row.filled("label"))
    all_have_references = True
    for row in rows:
        if _label(row) > 1:
            return "open"
        all_have_references = all_have_references and bool(row.filled(*_REFERENCE))
    return "reference" if all_have_references else "correct"


def _label(row: Row) -> float:
    text = row.text("label")
    word = yes_or_no(text)
    try:
        return float(text.replace(",", ".") if word is None else word)
    except ValueError:
        raise row.error(f"the label {text!r} is not a number, correct or incorrect. Correct it.") from None


def _labelled(table: Iterable[Row], rubric: Rubric, language: str | None) -> Iterator[_LabelledReply]:
    for row in table:
        if not row.filled("label"):
            continue
        label, low, high = _label(row), rubric.scale[0], rubric.scale[-1]
        if not low <= label <= high or (high > 1 and yes_or_no(row.text("label")) is not None):
            raise row.error(
                f"the label {row.text('label')!r} is not on the scale of the rubric {rubric.name}, "
                f"{low} to {high}. Correct it, or choose another with --rubric."
            )
        row.require(*PREDICTION)
        audio = row.audio("reply_audio") if "audio" in rubric.needs else None
        answer = Answer(row.text(*PREDICTION), audio=audio if isinstance(audio, Path) else None)
        yield _LabelledReply(_item(row, rubric, language), answer, label)


def _item(row: Row, rubric: Rubric, language: str | None) -> Item:
    code = language_of(row) or (language and language_code(language))
    if not code:
        raise row.error("there is no language. Add a language column, or pass --language.")
    question, answers = row.text("question", "prompt"), row.texts(*_REFERENCE)
    if "reference" in rubric.needs and not answers:
        raise row.error(f"there is no reference, which the rubric {rubric.name} needs. Add one.")
    if not (question or answers or "audio" in rubric.needs):
        raise row.error("there is no question. The judge needs it, in a column named question.")
    name = row.text("id", "key") or row.place
    facts = {key: row.text(key) for key in rubric.facts}
    return Item(id=name, source_id=name, language=code, question=question, answers=answers, metadata=facts)
