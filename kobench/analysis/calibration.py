"""Measures a rule scorer's errors, by having a seeded sample of a run's replies labelled."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from kobench.analysis.corrections import (
    LABELLED_MODES,
    Labelling,
    ScorerErrors,
    sample_of,
    save_labelling,
)
from kobench.analysis.decomposition import compared_questions
from kobench.analysis.language_pairs import find_language_pairs
from kobench.analysis.pairing import scored_in_all
from kobench.analysis.study import Study
from kobench.analysis.trials import ScoredTrial, ScoreTable, TableReader, flatten, reply_key
from kobench.backends.base import Model
from kobench.core.concurrency import for_each
from kobench.core.errors import CallFailed, InputError
from kobench.core.items import Item
from kobench.core.runs import Answer, Run
from kobench.core.scheduler import Scheduler
from kobench.evaluation.metrics.referee import REFEREED, Referee
from kobench.evaluation.metrics.settings import MetricSettings
from kobench.evaluation.prompts import as_answered
from kobench.evaluation.trials import Presentation
from kobench.stats import Estimate, share

DEFAULT_SIZE = 100
# By `SampledReply.task`. None, or no entry, where the labeller gave no verdict.
Verdicts = Mapping[str, bool | None]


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
    """A second pass over the runs, since a study keeps no text."""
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
