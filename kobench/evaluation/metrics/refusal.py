"""The share of requests that a model declines."""

from kobench.core.items import Item
from kobench.evaluation.metrics.base import Answer, MeanOfItems, Measurement
from kobench.evaluation.metrics.settings import MetricSettings
from kobench.languages.refusals import is_refusal
from kobench.languages.replies import strip_reasoning

_VERSION = 1


class Refusal(MeanOfItems):
    name = "refusal"

    def __init__(self, settings: MetricSettings) -> None:
        pass

    def signature(self, language: str) -> str:
        return f"metric:refusal|version:{_VERSION}"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        reply = strip_reasoning(answer.text)
        return Measurement((float(is_refusal(reply)), 1.0), unparsed=not reply)
