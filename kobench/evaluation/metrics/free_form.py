"""Metrics for replies in the model's own words: short answers and refusals."""

from kobench.core.items import Item
from kobench.core.runs import Answer
from kobench.evaluation.metrics.base import Measurement, RuleMetric, no_rules, references, rules_part, verdict
from kobench.languages import get_language, matching
from kobench.languages.refusals import read_refusal
from kobench.languages.short_answers import read_short_answer


def aliases(item: Item, metric: str) -> tuple[str, ...]:
    """Return the answers that are each right alone. An item that has groups in `all_of` may have none."""
    if item.all_of:
        return item.answer_texts
    return references(item, metric)


class Contains(RuleMetric):
    """A string match: the share of replies that give an answer as whole words."""

    name = "contains"

    def signature(self, language: str) -> str:
        return f"metric:contains|match:string|{rules_part(self, language)}"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        question = f"{item.question}\n{item.instruction}"
        right, sure = read_short_answer(
            answer.text, aliases(item, self.name), item.all_of, question, item.reply_language
        )
        return verdict(bool(right), unparsed=right is None, sure=sure)


class Exact(RuleMetric):
    """The share of replies that are an answer and no more."""

    name = "exact"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        reply, language = answer.text, item.reply_language
        answers = matching.meant_aliases(reply, aliases(item, self.name))
        right = any(matching.equals(reply, alias, language) for alias in answers)
        right = right or any(matching.list_overlap(reply, group, language) == 1 for group in item.all_of)
        # A reply that is not the answer's very words may still mean the same.
        return verdict(right, sure=right)


class F1(RuleMetric):
    """The F1 of the words that a reply shares with an answer: morphemes in Korean, characters in Chinese."""

    name = "f1"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        reply, language = answer.text, item.reply_language
        if get_language(language).split_words is None:
            return no_rules(self.name, item, "it has no spaces between words, so use contains or chrf")
        answers = matching.meant_aliases(reply, aliases(item, self.name))
        scores = [matching.overlap(reply, alias, language) for alias in answers]
        scores += [matching.list_overlap(reply, group, language) for group in item.all_of]
        return Measurement((max(scores), 1.0))


class Refusal(RuleMetric):
    """The share of replies that decline the request."""

    name = "refusal"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        if get_language(item.reply_language).refusals is None:
            return no_rules(self.name, item, "pass --judge SPEC, and a judge reads the replies")
        refused, sure = read_refusal(answer.text, item.reply_language)
        return verdict(bool(refused), unparsed=refused is None, sure=sure)
