"""Scoring a run's stored predictions, with kobench's scorer and the authors'. It never calls the model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from kobench.core.concurrency import for_each
from kobench.core.errors import InputError
from kobench.core.items import Item
from kobench.core.runs import Answer, BenchmarkInfo, Prediction, Result, Run, RunManifest, Score, Trial
from kobench.core.scheduler import Scheduler
from kobench.evaluation.graders import Grader, Graders, OfficialGrader
from kobench.evaluation.metrics.registry import OF_DELIVERY, default_metric, is_judge
from kobench.evaluation.prompts import as_answered, prompt_signature
from kobench.evaluation.results import Grade, Spending, Tally, prices_of
from kobench.evaluation.settings import DEFAULT_METRIC, ScoringSettings
from kobench.evaluation.trials import Presentation, protocol_of, using_language_packs
from kobench.languages import get_language
from kobench.stats import speaker_of, total_score

# Where no metric is named, replies with audio get these too.
_OF_SPOKEN_REPLIES = ("consistency", "dnsmos")


class _Graded(NamedTuple):
    """One reply under one metric: kobench's grade, the authors' if there is one, and what is stored."""

    grade: Grade
    official: Grade | None
    score: Score


@dataclass
class _ResultGroup:
    """The replies of one benchmark, language, condition and metric, which make one result."""

    first: Score
    reply_language: str
    grader: Grader
    # The authors' scorer, or why there is none. A benchmark that is not a published one has neither.
    official: OfficialGrader | None
    why_no_official: str
    spending: Spending = field(default_factory=Spending)
    tasks: set[str] = field(default_factory=set)
    differing: int = 0
    # Replies that the authors' scorer could not be asked about, and that it gave no verdict on.
    official_failures: int = 0
    official_unscored: int = 0

    def __post_init__(self) -> None:
        self.tally = Tally(self.grader.metric)
        self.official_tally = Tally(self.official.metric) if self.official else None

    def add(self, item: Item, prediction: Prediction, graded: _Graded) -> None:
        prompt = prediction.condition.prompt
        self.tasks.add(item.task)
        self.spending.add(prediction)
        self.tally.add_grade(
            graded.grade, item.id, item.source_id, subset=item.subset, prompt=prompt, speaker=speaker_of(item)
        )
        if self.official_tally and graded.official:
            self.official_tally.add_grade(graded.official, item.id, item.source_id, prompt=prompt)
            self.differing += graded.score.scorers_differ
            self.official_failures += graded.official.status == "error"
            self.official_unscored += graded.official.status == "unscored"

    def official_figures(self, info: BenchmarkInfo) -> dict[str, Any]:
        """Give the authors' score of these replies, or why there is none, as fields of a `Result`."""
        if self.official is None or self.official_tally is None:
            return {"official_reason": self.why_no_official}
        if self.official_failures:
            return {"official_reason": "some calls to its judge failed; run the same command again"}
        over_prompts = protocol_of(info).over_prompts
        score = self.official.on_papers_scale(self.official_tally.score(over_prompts))
        if score is None:
            return {"official_reason": "it has no reply to score"}
        reasons = [self.official.scorer.caveat]
        if over_prompts == "best" and len(info.prompts) > 1:
            reasons.append("only the best prompt counts, as the authors publish it")
        if self.official_unscored:
            reasons.append(f"{self.official_unscored} replies with no verdict are left out")
        return {
            "official_score": score,
            "official_scale": self.official.scorer.scale,
            "official_signature": self.official.signature(self.reply_language),
            "official_reason": "; ".join(filter(None, reasons)),
            "official_differs": self.differing,
        }


@dataclass
class RunScorer:
    """Chooses each item's metrics, checks that they can score it, and scores a run's predictions."""

    graders: Graders
    # Spoken replies are relative to this.
    folder: Path
    # The benchmarks in which some reply has audio.
    _spoken: set[str] = field(default_factory=set)
    # The kinds of item that have been scored once with an empty reply, to show that they can be.
    _tried: set[tuple[str, str, str, bool]] = field(default_factory=set)

    def metrics_for(self, info: BenchmarkInfo, item: Item) -> list[str]:
        """Name the metrics that an item is scored with."""
        names = list(self.graders.scoring.metric)
        if not names:
            names = [DEFAULT_METRIC, *_OF_SPOKEN_REPLIES] if info.name in self._spoken else [DEFAULT_METRIC]
        names += self.graders.scoring.classifier
        resolved = (_default_metric(info, item) if name == DEFAULT_METRIC else name for name in names)
        return list(dict.fromkeys(resolved))

    def check(self, info: BenchmarkInfo, item: Item) -> Iterator[str]:
        """Raise now, before any call is paid for, if an item cannot be scored. Yields remarks on it."""
        for name in self.metrics_for(info, item):
            grader = self.graders.get(name, item.reply_language, info)
            self._official(name, item, info)
            if is_judge(name) and self.graders.settings.judge is None:
                yield "need a judge and stay unscored: run again with --judge SPEC"
            if hasattr(grader.metric, "check"):
                yield from grader.metric.check(item)
            kind = (info.name, name, item.task, bool(item.answers))
            # Each IFEval item's arguments, and each yes-or-no answer, can be wrong by itself.
            if not grader.needs_model and (item.constraints or name == "yesno" or kind not in self._tried):
                self._tried.add(kind)
                grader.by_rules(item, Answer(""))

    def judge_calls(self, info: BenchmarkInfo, item: Item, answer: Answer | None) -> int:
        """Count the calls to a judge that a reply takes. For a reply that is not known yet, give the most."""
        calls = 0
        for name in self.metrics_for(info, item):
            grader = self.graders.get(name, item.reply_language, info)
            official = self._official(name, item, info)
            calls += grader.judge_calls(item, answer)
            if official and official is not grader:
                calls += official.judge_calls(item, answer)
        return calls

    async def score(
        self, run: Run, manifest: RunManifest, scheduler: Scheduler, save: Callable[[list[Score]], None]
    ) -> RunManifest:
        """Score every prediction, hand each one's scores to `save`, and return the manifest with results."""
        infos = {info.name: info for info in manifest.benchmarks}
        presentation = Presentation.of(manifest)
        groups: dict[tuple[str, ...], _ResultGroup] = {}

        async def grade(answered: tuple[Item, Prediction]) -> tuple[Item, Prediction, list[_Graded]]:
            item, prediction = answered
            item, info = as_answered(item, prediction, presentation), infos[prediction.benchmark]
            names = self.metrics_for(info, item)
            grades = [await self._grade(name, info, item, prediction, scheduler) for name in names]
            return item, prediction, grades

        def count(outcome: tuple[Item, Prediction, list[_Graded]]) -> None:
            item, prediction, grades = outcome
            save([graded.score for graded in grades])
            for graded in grades:
                name, info = graded.score.metric, infos[prediction.benchmark]
                key = (info.name, item.language, str(prediction.condition), name)
                if key not in groups:
                    grader = self.graders.get(name, item.reply_language, info)
                    official = self._official(name, item, info)
                    reason = self.graders.why_no_official(name, item.reply_language, info)
                    groups[key] = _ResultGroup(graded.score, item.reply_language, grader, official, reason)
                groups[key].add(item, prediction, graded)

        self._survey_spoken_replies(run, infos)
        await for_each(run.answered(), grade, count)
        results = tuple(_result(group, infos[group.first.benchmark], manifest) for group in groups.values())
        scoring = {
            "metrics": self.graders.scoring.metric,
            "profile": self.graders.scoring.profile,
            "arguments": self.graders.settings.arguments,
        }
        return manifest.replace(results=results, settings={**manifest.settings, "scoring": scoring})

    def _official(self, name: str, item: Item, info: BenchmarkInfo) -> OfficialGrader | None:
        """Give the authors' scorer that runs beside a metric of a published benchmark, if there is one."""
        if name in OF_DELIVERY or not (info.protocol or self.graders.is_official):
            return None
        return self.graders.official(name, item.reply_language, info)

    async def _grade(
        self, name: str, info: BenchmarkInfo, item: Item, prediction: Prediction, scheduler: Scheduler
    ) -> _Graded:
        grader = self.graders.get(name, item.reply_language, info)
        if prediction.status == "error":
            grade = grader.failed(item, str(prediction.error))
            return _Graded(grade, None, _stored(prediction, grader, grade))
        answer = prediction.answer(self.folder)
        grade = await self.graders.grade(grader, item, answer, scheduler)
        score, official = _stored(prediction, grader, grade), self._official(name, item, info)
        if official is None:
            return _Graded(grade, None, score)
        by_authors = grade
        if official is not grader:
            by_authors = await self.graders.grade(official, item, answer, scheduler)
        score = score.replace(
            official_statistics=by_authors.statistics, official_score=_score_of(official, by_authors)
        )
        return _Graded(grade, by_authors, score)

    def _survey_spoken_replies(self, run: Run, infos: dict[str, BenchmarkInfo]) -> None:
        """Show every spoken reply to the metrics that compare one with the rest, such as `pace`."""
        if not any(prediction.audio for prediction in run.predictions()):
            return
        for item, prediction in run.answered():
            if not prediction.audio:
                continue
            info = infos[prediction.benchmark]
            self._spoken.add(info.name)
            for name in self.metrics_for(info, item):
                grader = self.graders.get(name, item.reply_language, info)
                if hasattr(grader.metric, "observe"):
                    grader.metric.observe(item, grader.unwrapped(item, prediction.answer(self.folder)))


def measure_run(run: Run, name: str) -> Iterator[Score]:
    """Score every prediction of a run under another of kobench's rule metrics. Nothing is stored."""
    manifest = run.manifest()
    presentation = Presentation.of(manifest)
    normalize = manifest.settings.get("scoring", {}).get("arguments", {}).get("normalize") != "off"
    grader = Graders(ScoringSettings(normalize=normalize)).default(name)
    if grader.needs_model:
        raise InputError(f"{name} calls a model. Use `kobench score {run.folder}` for it.")
    with using_language_packs(manifest.benchmarks):
        for item, prediction in run.answered():
            item = as_answered(item, prediction, presentation)
            if prediction.status == "ok":
                grade = grader.grade_by_rules(item, prediction.answer(run.folder))
            else:
                grade = grader.failed(item, str(prediction.error))
            yield _stored(prediction, grader, grade)


def _default_metric(info: BenchmarkInfo, item: Item) -> str:
    # A benchmark's metric fits a dialogue's last turn. An earlier one has no options or constraints.
    if info.metric and (is_judge(info.metric) or not item.facts.turn_of):
        return info.metric
    return default_metric(item)


def _score_of(grader: Grader, grade: Grade) -> float | None:
    return total_score(grader.metric, [grade.statistics]) if grade.status == "scored" else None


def _stored(prediction: Prediction, grader: Grader, grade: Grade) -> Score:
    return Score(
        **{name: getattr(prediction, name) for name in Trial.model_fields},
        **grade._asdict(),
        metric=grader.name,
        score=_score_of(grader, grade),
        truncated=prediction.truncated,
    )


def _result(group: _ResultGroup, info: BenchmarkInfo, manifest: RunManifest) -> Result:
    condition = group.first.condition
    protocol = ""
    if info.protocol:
        protocol = info.protocol.wording if condition.is_plain else "changed"
    signature = [group.grader.signature(group.reply_language), *_how_asked(group, info, manifest)]
    return Result(
        benchmark=info.name,
        language=group.first.language,
        condition=condition.mode,
        degradation=condition.degradation,
        rotation=condition.rotation,
        metric=group.first.metric,
        signature="|".join(signature),
        protocol=protocol,
        **group.tally.figures(Presentation.of(manifest).seed),
        **group.spending.figures(prices_of(manifest)),
        **group.official_figures(info),
    )


def _how_asked(group: _ResultGroup, info: BenchmarkInfo, manifest: RunManifest) -> Iterator[str]:
    """List the parts of a signature that say which items were asked, and how."""
    presentation = Presentation.of(manifest)
    yield f"prompt:{prompt_signature(info, group.tasks, presentation.system_prompt)}"
    if info.language_pack.get("language") == group.reply_language:
        yield f"pack:{get_language(group.reply_language).pack_digest[:8]}"
    if info.revision:
        yield f"data:{info.revision}"
    if info.sample:
        yield f"sample:{info.sample}"
    if info.flagged_pairs:
        yield f"flagged:{info.flagged_pairs}-left-out"
    if presentation.cut_at:
        yield f"cut:{presentation.cut_at:g}s"
    if presentation.uses_own_history(info):
        yield "history:own"
    if presentation.scores_each_turn(info):
        yield "turns:each"
    if presentation.shots:
        yield f"shots:{presentation.shots}/{manifest.settings['examples'][info.name]}"
    # A cascade's first part is its recognizer.
    listener = manifest.identity.get("parts", [manifest.identity])[0]
    if listener.get("decode"):
        yield f"decode:{listener['decode']}"
    if group.first.condition.mode == "transcript" and manifest.reference_asr:
        yield f"transcriber:{manifest.reference_asr}"
        recognizer = manifest.settings.get("reference_asr", {})
        if recognizer.get("decode"):
            yield f"transcriber_decode:{recognizer['decode']}"
