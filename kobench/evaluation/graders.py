"""The one way from a reply to its grade, for `eval`, `score`, rescoring and the Python API."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

from kobench.backends.base import Model
from kobench.backends.calls import preflight
from kobench.backends.classifiers import open_classifier
from kobench.backends.specs import open_agent_model, open_model
from kobench.core.errors import CallFailed, InputError, Stopped
from kobench.core.items import Item
from kobench.core.runs import Answer, BenchmarkInfo
from kobench.core.scheduler import Scheduler
from kobench.core.secrets import redact
from kobench.evaluation.metrics.base import Measurement, MetricSettings, ModelMetric, reply_to
from kobench.evaluation.metrics.judges import needs_judge, referee_for
from kobench.evaluation.metrics.registry import METRICS, OF_DELIVERY, get_metric, is_judge
from kobench.evaluation.results import Grade, Statistics
from kobench.evaluation.settings import ScoringSettings
from kobench.stats import MeanOfItems

_CLASSIFIED = ("emotion", "dialect")
# Zero-width characters, which `str.strip` leaves.
_INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff"


class Grader:
    """Grades replies with one of kobench's metrics, and with the judge where its rules are not sure."""

    def __init__(self, name: str, settings: MetricSettings) -> None:
        self.name = name
        self.metric: Any = get_metric(name, settings)
        self.referee = referee_for(name, settings.judge, settings)
        self.needs_model = isinstance(self.metric, ModelMetric)

    def signature(self, language: str) -> str:
        """Name everything about the scorer that must be equal for two scores to be comparable."""
        return str(self.metric.signature(language)) + (self.referee.signature if self.referee else "")

    def unwrapped(self, item: Item, answer: Answer) -> Answer:
        """Give the reply without what surrounds it, such as reasoning tags and invented chat turns."""
        # A recognizer's language prefix is a wrapper, except where it is the answer.
        if self.name == "language_id":
            return answer
        text = reply_to(item, answer.text)
        return answer if text == answer.text else replace(answer, text=text)

    def by_rules(self, item: Item, answer: Answer) -> Measurement:
        """Measure a reply with the metric's rules alone."""
        measured: Measurement = self.metric.measure(item, self.unwrapped(item, answer))
        return measured

    def grade_by_rules(self, item: Item, answer: Answer) -> Grade:
        """Grade a reply without calling any model."""
        answer = self.unwrapped(item, answer)
        return self._graded(item, answer, self.metric.measure(item, answer))

    async def grade(self, item: Item, answer: Answer, scheduler: Scheduler) -> Grade:
        """Grade a reply, calling whichever model that takes. Raises `CallFailed` if such a call is lost."""
        answer = self.unwrapped(item, answer)
        if self.needs_model:
            return self._graded(item, answer, await self.metric.ask(item, answer, scheduler))
        measured = self.metric.measure(item, answer)
        if self.referee and self.referee.wants(measured) and not _is_blank(answer):
            measured = await self.referee.settle(item, answer, measured, scheduler)
        return self._graded(item, answer, measured)

    def failed(self, item: Item, reason: str) -> Grade:
        """Grade an item whose request failed."""
        if_wrong, if_right = self._extremes(item)
        return Grade("error", if_wrong=if_wrong, if_right=if_right, detail={"error": reason})

    def judge_calls(self, item: Item, answer: Answer | None) -> int:
        """Count the calls to a judge that a reply takes. For a reply that is not known yet, give the most."""
        if answer is not None and _is_blank(self.unwrapped(item, answer)):
            return 0
        if is_judge(self.name):
            return int(self.metric.calls_per_reply)
        if self.needs_model:
            return 0
        return int(self._goes_to_judge(item, answer))

    def _goes_to_judge(self, item: Item, answer: Answer | None) -> bool:
        measured = Measurement(None) if answer is None else self.by_rules(item, answer)
        return needs_judge(self.name, measured)

    def _graded(self, item: Item, answer: Answer, measured: Measurement) -> Grade:
        is_blank = _is_blank(answer)
        if measured.statistics is None:
            grade = Grade("unscored", blank=is_blank, detail=measured.detail)
            # A metric of delivery, or a user's own, also leaves out the items that it does not apply to.
            is_in_doubt = self.name.partition(":")[0] in METRICS and self.name not in OF_DELIVERY
        else:
            grade = Grade("scored", measured.statistics, measured.unparsed, is_blank, detail=measured.detail)
            is_in_doubt = measured.unparsed or is_blank
        if not is_in_doubt:
            return grade
        if_wrong, if_right = self._extremes(item)
        return grade._replace(if_wrong=if_wrong, if_right=if_right)

    def _extremes(self, item: Item) -> tuple[Statistics, Statistics]:
        """Give the statistics of a wholly wrong reply and of a right one, where they are known."""
        if hasattr(self.metric, "extremes"):
            if_wrong, if_right = self.metric.extremes(item)
            return if_wrong, if_right
        if isinstance(self.metric, MeanOfItems):
            return (0.0, 1.0), (1.0, 1.0)
        if self.needs_model:
            return (), ()
        if item.answers:
            right = item.answer_texts[0]
        elif item.all_of:
            right = " ".join(item.all_of[0])
        else:
            right = item.question
        if_wrong, if_right = (self.by_rules(item, Answer(reply)).statistics for reply in ("", right))
        return if_wrong or (), if_right or ()


class OfficialGrader(Grader):
    """Grades replies as a benchmark's authors do, faults included: the raw reply, and no second opinion."""

    def __init__(self, name: str, scorer: str | None, language: str, settings: MetricSettings) -> None:
        from kobench.evaluation.metrics.official import official_scorer

        self.name = name
        self.scorer = official_scorer(scorer or "", name, language, settings)
        self.metric = self.scorer.metric
        self.referee = None
        self.needs_model = isinstance(self.metric, ModelMetric)

    def unwrapped(self, item: Item, answer: Answer) -> Answer:
        return answer

    def on_papers_scale(self, score: float | None) -> float | None:
        """Turn a score on 0-100 into the figure that the paper would print."""
        return None if score is None else score * self.scorer.top / 100

    def _goes_to_judge(self, item: Item, answer: Answer | None) -> bool:
        return False


class Graders:
    """Makes a command's graders, and holds the models that they share."""

    def __init__(self, scoring: ScoringSettings, recognizer: Model | None = None) -> None:
        """`recognizer` is one that the caller has opened already, and will close."""
        unknown = scoring.classifier.keys() - set(_CLASSIFIED)
        if unknown:
            raise InputError(f"--classifier is for {' or '.join(_CLASSIFIED)}, not {min(unknown)!r}.")
        self.scoring = scoring
        self.is_official = scoring.profile != "default"
        self._named_scorer = scoring.profile.partition(":")[2] or None
        if self._named_scorer:
            from kobench.evaluation.metrics.official import check_scorer

            check_scorer(self._named_scorer)
        self._lent_recognizer = recognizer
        if recognizer is None and scoring.asr:
            recognizer = scoring.open_recognizer()
        judge_settings = scoring.role_settings("judge")
        judge = None
        if isinstance(scoring.judge, str):
            judge = open_model(scoring.judge, judge_settings)
        elif scoring.judge is not None:
            judge = open_agent_model(scoring.judge, judge_settings)
        self.settings = MetricSettings(
            judge=judge,
            judge_spec=scoring.judge if isinstance(scoring.judge, str) else None,
            judge_settings=judge_settings,
            asr=recognizer,
            arguments={} if scoring.normalize else {"normalize": "off"},
            classifiers={name: open_classifier(spec) for name, spec in scoring.classifier.items()},
        )
        # Why a judge could not go on, if it could not.
        self.stopped: Stopped | None = None
        self._defaults: dict[tuple[str, str], Grader] = {}
        # By metric, language and benchmark: the authors' grader, or else why there is none.
        self._official: dict[tuple[str, str, str], OfficialGrader | None] = {}
        self._why_no_official: dict[tuple[str, str, str], str] = {}

    def get(self, name: str, language: str, info: BenchmarkInfo | None = None) -> Grader:
        """Give the grader of a metric: kobench's own, or under the official profile the authors'.

        `language` is that of the replies, and `info` their benchmark's, where they have one.
        """
        if not self.is_official:
            return self.default(name, info)
        official = self.official(name, language, info)
        if official:
            return official
        if name in OF_DELIVERY:
            # These say how a reply sounds, and are no part of any benchmark's score.
            return self.default(name, info)
        of_benchmark = f" for {info.name}" if info else ""
        reason = self.why_no_official(name, language, info)
        raise InputError(
            f"There is no official {name} score{of_benchmark}: {reason}. Leave out --profile for "
            "kobench's own."
        )

    def default(self, name: str, info: BenchmarkInfo | None = None) -> Grader:
        """Give kobench's grader of a metric. Benchmarks share none, as some metrics learn from replies."""
        key = (name, info.name if info else "")
        if key not in self._defaults:
            if name == "consistency" and self.settings.asr is None:
                self.settings = replace(self.settings, asr=self.scoring.open_recognizer())
            settings = self.settings
            if info and info.protocol:
                # Where the prompt asks for an option's words, `C` may be a musical note and not a label.
                arguments = {**settings.arguments, "answer_format": info.protocol.answer_format}
                settings = replace(settings, arguments=arguments)
            self._defaults[key] = Grader(name, settings)
        return self._defaults[key]

    def official(self, name: str, language: str, info: BenchmarkInfo | None = None) -> OfficialGrader | None:
        """Give the authors' counterpart of a metric, or None where kobench has none."""
        key = (name, language, info.name if info else "")
        if key not in self._official:
            from kobench.evaluation.metrics.official import NoOfficialScorer

            # This raises for a misspelt metric, which is an error and not a missing scorer.
            self.default(name, info)
            try:
                scorer = self._named_scorer or _scorer_in_protocol(name, info)
                self._official[key] = OfficialGrader(name, scorer, language, self.settings)
            except NoOfficialScorer as reason:
                self._official[key] = None
                if name not in OF_DELIVERY:
                    self._why_no_official[key] = str(reason).rstrip(".")
        return self._official[key]

    def why_no_official(self, name: str, language: str, info: BenchmarkInfo | None = None) -> str:
        """Say why `official` gave None. It is empty where no official score is expected."""
        return self._why_no_official.get((name, language, info.name if info else ""), "")

    def preflight(self, scheduler: Scheduler) -> None:
        """Have the judge and the other scoring models tried once, before the evaluated model is paid."""
        judged_by_ear = set(_CLASSIFIED) - self.scoring.classifier.keys()
        hears = any(name in judged_by_ear or name.endswith("-audio") for name, _ in self._defaults)
        preflight(scheduler, self.settings.judge, hears=hears)
        preflight(scheduler, *self._models(), *self.settings.rubric_judges.values())

    async def grade(self, grader: Grader, item: Item, answer: Answer, scheduler: Scheduler) -> Grade:
        """Grade a reply. Where a call that this needs is lost, the grade is that of a failed request."""
        try:
            return await grader.grade(item, answer, scheduler)
        except CallFailed as error:
            return grader.failed(item, redact(str(error)))
        except Stopped as error:
            self.stopped = self.stopped or error
            return grader.failed(item, redact(str(error)))

    def _models(self) -> Iterator[Any]:
        """List the models that were opened here."""
        if self.settings.judge:
            yield self.settings.judge
        if self.settings.asr is not self._lent_recognizer:
            yield self.settings.asr
        yield from self.settings.classifiers.values()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.settings.close()
        for model in self._models():
            await model.close()


def _scorer_in_protocol(metric: str, info: BenchmarkInfo | None) -> str | None:
    """Name the scorer of a benchmark's authors, or raise where it has no counterpart of this metric."""
    if info is None or metric in OF_DELIVERY:
        return None
    # Imported late, so that scoring a file does not load the readers of benchmarks.
    from kobench.evaluation.metrics.official import NoOfficialScorer
    from kobench.evaluation.trials import stored_or_shipped_protocol

    protocol = stored_or_shipped_protocol(info)
    if protocol is None:
        return None
    if protocol.scorer is None:
        raise NoOfficialScorer(protocol.why_no_scorer)
    if info.metric and is_judge(metric) != is_judge(info.metric):
        raise NoOfficialScorer(f"the authors score it by {info.metric}, and not by {metric}")
    return protocol.scorer


def _is_blank(answer: Answer) -> bool:
    has_text = answer.text.strip().strip(_INVISIBLE).strip()
    return not (has_text or answer.audio or answer.option_logprobs)
