"""A seeded sample of a run's replies is labelled, to measure the rule scorer that scored them."""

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
from kobench.analysis.pairing import find_language_pairs
from kobench.analysis.sheets import (
    Outcome,
    Sheet,
    SheetReader,
    flatten,
    reply_key,
    scored_in_all,
)
from kobench.analysis.study import Study
from kobench.backends.base import Model
from kobench.core.concurrency import for_each
from kobench.core.errors import CallFailed, InputError
from kobench.core.items import Item
from kobench.core.runs import Answer, Run
from kobench.core.scheduler import Scheduler
from kobench.evaluation.metrics.referee import REFEREED, Referee
from kobench.stats import Estimate, share

DEFAULT_SIZE = 100
# By `SampledReply.task`. None, or no entry, where the labeller gave no verdict.
Verdicts = Mapping[str, bool | None]


@dataclass(frozen=True)
class SampledReply:
    sheet: Sheet
    outcome: Outcome
    item: Item
    text: str
    key: str

    @property
    def rubric(self) -> str:
        return REFEREED[self.sheet.metric.name]

    @property
    def task(self) -> str:
        """Equal for replies that one label serves."""
        return f"{self.rubric}-{self.key}"


@dataclass(frozen=True)
class Sample:
    study: Study
    size: int
    seed: int
    # In the order drawn, so that whoever stops halfway has still labelled a random sample.
    replies: tuple[SampledReply, ...]

    @classmethod
    def draw(cls, runs: Sequence[Run], size: int, seed: int) -> "Sample":
        """`size` questions of each benchmark, with their replies in each language, under speech and text."""
        study = Study.of(runs, SheetReader(replies=False))
        drawn: dict[tuple[Any, ...], tuple[Sheet, Outcome]] = {}
        for sheet, degradation, ids in _populations(study):
            sample = sample_of(ids, size, seed)
            for mode in LABELLED_MODES:
                questions = sheet.under(mode, degradation if mode == "speech" else "")
                for outcome in flatten(questions, (name for name in sample if name in questions)):
                    if outcome.status == "scored":
                        drawn[*sheet.key, outcome.item.id, outcome.condition] = sheet, outcome
        if not drawn:
            held = ", ".join(sorted({sheet.metric.name for sheet in study.sheets})) or "nothing"
            raise InputError(
                f"There is nothing to label: the replies under speech or text must have scores by one of "
                f"{', '.join(REFEREED)}, and the run has {held}. To check a judge, "
                "use `kobench calibrate FILE`."
            )
        replies = list(_with_text(study, drawn))
        names = {reply.item.source_id for reply in replies}
        places = {name: place for place, name in enumerate(sample_of(names, len(names), seed))}
        replies.sort(key=lambda reply: (places[reply.item.source_id], reply.sheet.key, reply.key))
        return cls(study, size, seed, tuple(replies))

    @property
    def tasks(self) -> dict[str, SampledReply]:
        return {reply.task: reply for reply in self.replies}

    async def judged(
        self, judge: Model, scheduler: Scheduler, progress: Callable[[int, int | None], None]
    ) -> tuple[Verdicts, Counter[str]]:
        """The judge's verdicts, and why any call failed."""
        referees = {
            name: Referee(name, judge) for name in {reply.sheet.metric.name for reply in self.replies}
        }
        tasks, failures = self.tasks, Counter[str]()
        verdicts: dict[str, bool | None] = {}

        async def label(reply: SampledReply) -> tuple[str, bool | None]:
            try:
                referee = referees[reply.sheet.metric.name]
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
            by_metric[reply.sheet.metric.name][reply.key] = verdicts.get(reply.task)
        sheets = {reply.sheet for reply in self.replies}
        labelling = Labelling(
            by=by,
            size=self.size,
            seed=self.seed,
            questions=tuple(dict.fromkeys(reply.item.source_id for reply in self.replies)),
            signatures=tuple(
                sorted({each for sheet in sheets for own in sheet.signatures.values() for each in own})
            ),
            verdicts=by_metric,
        )
        labelled = [
            (reply, label) for reply in self.replies if (label := verdicts.get(reply.task)) is not None
        ]
        # A judge that gave nothing must not replace one that did.
        for member in self.study.members if labelled else ():
            save_labelling(member.run, labelling)
        by_sheet: dict[Sheet, list[tuple[SampledReply, bool]]] = defaultdict(list)
        for reply, label in sorted(labelled, key=lambda each: each[0].sheet.key):
            by_sheet[reply.sheet].append((reply, label))
        return {
            "by": by,
            "labelled": len(labelled),
            "unlabelled": len(self.replies) - len(labelled),
            "languages": [_errors_json(sheet, own) for sheet, own in by_sheet.items()],
        }


def _populations(study: Study) -> Iterator[tuple[Sheet, str, Sequence[str]]]:
    """The questions of each gap; for a sheet without a gap, its own."""
    sheets = [sheet for sheet in study.sheets if sheet.metric.name in REFEREED]
    alone = set(sheets)
    for pair in find_language_pairs(sheets, []):
        for sheet, ids in zip((pair.source, pair.target), compared_questions(pair), strict=True):
            if ids:
                alone.discard(sheet)
                yield sheet, pair.degradation, ids
    for sheet in alone:
        yield sheet, "", scored_in_all(sheet.under("speech") or sheet.under("text"))


def _with_text(study: Study, drawn: dict[tuple[Any, ...], tuple[Sheet, Outcome]]) -> Iterator[SampledReply]:
    """A second pass over the runs, since a study keeps no text."""
    metrics = {sheet.metric.name for sheet, _ in drawn.values()}
    for member in study.members:
        for item, reply in member.run.answered():
            benchmark = member.benchmarks[reply.benchmark].name
            for metric in metrics if reply.status == "ok" else ():
                trial = (member.model, benchmark, item.language, metric, item.id, reply.condition)
                if found := drawn.pop(trial, None):
                    yield SampledReply(*found, item, reply.text or "", reply_key(item, reply))


def _errors_json(sheet: Sheet, labelled: list[tuple[SampledReply, bool]]) -> dict[str, Any]:
    def rate(truth: bool) -> Estimate | None:
        own = [reply for reply, label in labelled if label == truth]
        wrongly = (reply.outcome.is_right != truth for reply in own)
        return share(wrongly, [reply.item.source_id for reply in own]) if own else None

    errors = ScorerErrors.of(sheet.language, ((reply.outcome.is_right, label) for reply, label in labelled))
    misses, passes = rate(True), rate(False)
    mistaken = {reply.task: (reply, label) for reply, label in labelled if reply.outcome.is_right != label}
    return {
        "model": sheet.model,
        "benchmark": sheet.benchmark.name,
        "metric": sheet.metric.name,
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
                "condition": str(reply.outcome.condition),
                "question": reply.item.question or reply.item.instruction,
                "reference": list(reply.item.answer_texts),
                "reply": reply.text,
            }
            for reply, label in mistaken.values()
        ],
    }
