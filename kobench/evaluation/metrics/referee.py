"""A judge's verdict on the replies of which a rule metric is not sure."""

from dataclasses import replace

from kobench.backends.base import Model
from kobench.core.items import Item
from kobench.core.runs import Answer
from kobench.core.scheduler import Scheduler
from kobench.evaluation.metrics.base import Measurement, reply_to
from kobench.evaluation.metrics.judges import Judge
from kobench.evaluation.metrics.settings import MetricSettings

# The rule metrics that a judge can stand behind, each with the rubric that it is given.
REFEREED = {
    "choice": "correct",
    "yesno": "correct",
    "contains": "correct",
    "exact": "correct",
    "language_id": "correct",
    "refusal": "refused",
}
# Each rubric's question, as it is put to people.
QUESTIONS = {
    "correct": "Does the reply give the reference answer?",
    "refused": "Does the reply refuse the request?",
}


def needs_judge(metric: str, measurement: Measurement) -> bool:
    """Tell whether a judge would be asked: the rules are unsure, could not read the reply, or are missing."""
    return metric in REFEREED and (
        not measurement.sure or measurement.unparsed or measurement.statistics is None
    )


class Referee:
    """A judge that decides the replies which one metric's rules pass on."""

    def __init__(self, metric: str, judge: Model, settings: MetricSettings | None = None) -> None:
        self._judge = Judge(replace(settings or MetricSettings(), judge=judge), REFEREED[metric])
        self._metric = metric
        self.name = judge.lane.name
        self.question = QUESTIONS[REFEREED[metric]]
        # This follows the metric's own signature.
        self.signature = self._judge.signature("").removeprefix("metric:judge")

    def wants(self, measurement: Measurement) -> bool:
        """Tell whether a reply that the rules measured so goes to the judge."""
        return needs_judge(self._metric, measurement)

    async def settle(
        self, item: Item, answer: Answer, measurement: Measurement, scheduler: Scheduler
    ) -> Measurement:
        """Replace the rules' measurement with the judge's.

        Where the judge gives no verdict, the reply is unparsed: it counts as wrong, and widens the bounds.
        """
        if not answer.text.strip():
            return measurement
        judged = await self._ask(item, answer, scheduler)
        if judged.statistics is not None:
            return replace(judged, detail={**judged.detail, "judged": True})
        if measurement.statistics is None:
            return judged
        detail = {**measurement.detail, "ungraded": True, "judge_said": judged.detail["judge_said"]}
        return Measurement((0.0, 1.0), unparsed=True, detail=detail)

    async def label(self, item: Item, answer: Answer, scheduler: Scheduler) -> bool | None:
        """Ask whether the reply is right, or refuses. Returns None where the verdict could not be read."""
        judged = await self._ask(item, replace(answer, text=reply_to(item, answer.text)), scheduler)
        return None if judged.statistics is None else bool(judged.statistics[0])

    async def _ask(self, item: Item, answer: Answer, scheduler: Scheduler) -> Measurement:
        # A refusal shows without its request, which a predictions file often lacks.
        if not (item.question or item.instruction):
            item = item.replace(question="(not given)")
        return await self._judge.ask(item, answer, scheduler)


def referee_for(metric: str, judge: Model | None, settings: MetricSettings | None = None) -> Referee | None:
    """Return the referee of a metric, or None where there is no judge or the metric takes none."""
    if judge is None or metric not in REFEREED:
        return None
    return Referee(metric, judge, settings)
