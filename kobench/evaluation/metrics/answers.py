"""Metrics for replies that are right or wrong: options, yes or no, classes, short answers and refusals."""

import math
import re
from collections.abc import Iterator

import numpy as np

from kobench.core.errors import InputError
from kobench.core.items import Item, letter
from kobench.core.runs import Answer
from kobench.evaluation.metrics.base import (
    Measurement,
    MetricSettings,
    RuleMetric,
    no_rules,
    references,
    rules_part,
    unscored,
    verdict,
)
from kobench.languages import get_language, matching
from kobench.languages.choices import (
    after_a_negative_question,
    is_sure_yes_or_no,
    parse_choice,
    parse_yes_no,
    read_choice,
    truth_value,
)
from kobench.languages.detect import language_code
from kobench.languages.ko.morphemes import COPULA, PARTICLES
from kobench.languages.phrases import Text, tidy
from kobench.languages.refusals import read_refusal
from kobench.languages.replies import plain_text
from kobench.languages.short_answers import read_short_answer
from kobench.languages.wording import Mention, decide, is_bare_answer, reply_wording
from kobench.stats import Floats

_CLASSES_IN_A_BLOCK = 32
_WORD = re.compile(rf"[가-힣]+?(?=(?:{PARTICLES}){{0,2}}(?![가-힣])|{COPULA})|[^\W\d_가-힣]+")
_SHORTEST_NAME = 4
_PREFIX = re.compile(r"\s*(?:<\|startoftranscript\|>)?(?:<\|(\w{2,3})\|>|language (\w+)<asr_text>)")


def right_option(item: Item, metric: str) -> int:
    """Return the index of the item's right option, or raise `InputError` if it has none."""
    if item.key is None:
        raise InputError(f"Item {item.id} needs options and an answer for the metric {metric}.")
    return item.key


def picked(chosen: int | None, key: int, sure: bool = True) -> Measurement:
    """Make the measurement of a reply that picked the option `chosen`, or None if it picked none."""
    return verdict(chosen == key, unparsed=chosen is None, sure=sure, chosen=chosen)


def _read_option(item: Item, answer: Answer, options: tuple[str, ...], key: int, metric: str) -> Measurement:
    chosen, sure = read_choice(answer.text, options, item.reply_language)
    if chosen is None and answer.text.strip() and get_language(item.reply_language).answers is None:
        advice = "ask for the letter alone, or pass --judge SPEC to read the other replies"
        return no_rules(metric, item, advice)
    # An option that repeats the right one is right too.
    if chosen is not None and options[key] and options[chosen] == options[key]:
        chosen = key
    return picked(chosen, key, sure)


class Choice(RuleMetric):
    """The share of replies that pick the right option."""

    name = "choice"

    def __init__(self, settings: MetricSettings) -> None:
        self._asks_for_words = settings.arguments.get("answer_format") == "{text}"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        key = right_option(item, self.name)
        if self._asks_for_words:
            # The options may be notes or digits, so that "C" is an option's text and not its label.
            said, *options = (text.strip(" \n*.\"'") for text in (answer.text, *item.options))
            if said and said in options:
                return picked(key if options[key] == said else options.index(said), key)
        return _read_option(item, answer, item.options, key, self.name)


class ChoiceLogprob(RuleMetric):
    """The share of items on which the model finds the right option's letter likeliest."""

    name = "choice_logprob"

    def signature(self, language: str) -> str:
        return "metric:choice_logprob|v:1"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        key = right_option(item, self.name)
        if answer.option_logprobs is None:
            return unscored("the model gave no log-probabilities")
        logprobs = [
            answer.option_logprobs.get(letter(index), -math.inf) for index in range(len(item.options))
        ]
        highest = max(filter(math.isfinite, logprobs), default=None)
        if highest is None or logprobs.count(highest) > 1:
            return picked(None, key)
        return picked(logprobs.index(highest), key)


class YesNo(RuleMetric):
    """The share of right answers to two-way questions: yes or no, or A or B as in BBH's adjective order."""

    name = "yesno"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        if item.key is not None:
            return _read_option(item, answer, item.options, item.key, self.name)
        reference, language = references(item, self.name)[0], item.reply_language
        label = re.fullmatch(r"\W*([AB])\W*", reference.upper())
        if label:
            return _read_option(item, answer, ("", ""), "AB".index(label[1]), self.name)
        if get_language(language).answers is None:
            return no_rules(self.name, item, "pass --judge SPEC, or give the two answers as options")
        wanted = truth_value(reference, language)
        if wanted is None:
            wanted = parse_yes_no(reference, language)
        if wanted is None:
            raise InputError(f"Item {item.id} has the answer {reference!r}; yesno needs yes, no, A or B.")
        agreement = after_a_negative_question(item.question, answer.text, language)
        if agreement:
            said = _answer_to_a_negative_question(*agreement, wanted, key_is_english=reference.isascii())
            return verdict(said == wanted, unparsed=said is None, sure=False, said=said)
        said = parse_yes_no(answer.text, language)
        sure = is_sure_yes_or_no(answer.text, language)
        return verdict(said == wanted, unparsed=said is None, sure=sure, said=said)


def _answer_to_a_negative_question(
    particle: bool, holds: bool | None, wanted: bool, key_is_english: bool
) -> bool | None:
    """Read a reply whose yes (`particle`) agrees with the negation, and may say if the thing `holds`."""
    if key_is_english:
        # An English key says whether the thing holds.
        return not particle if holds is None else holds
    if holds == particle:
        return holds
    # A Korean key may say that too, or may agree with the negation as the reply does.
    said = particle if holds is None else holds
    return said if said == wanted else None


class MacroF1:
    """The mean of each class's F1, for naming a speaker or a scene.

    Statistics are `(right, expected, chosen)` for one class after another.

    A class is an option's text, wherever it stands in the list, or the answer itself without options.
    """

    name = "macro_f1"
    higher_is_better = True

    def __init__(self, settings: MetricSettings) -> None:
        self._slots: dict[str, int] = {}

    def signature(self, language: str) -> str:
        return f"metric:macro_f1|{rules_part(self, language)}"

    def aggregate(self, totals: Floats) -> Floats:
        right, seen = totals[..., 0::3], totals[..., 1::3] + totals[..., 2::3]
        scores: Floats = 100 * (2 * right / np.maximum(seen, 1)).sum(axis=-1) / (seen > 0).sum(axis=-1)
        return scores

    def measure(self, item: Item, answer: Answer) -> Measurement:
        for option in sorted(item.options):
            self._slot(option)
        expected = self._slot(references(item, self.name)[0])
        chosen, said = None, plain_text(answer.text)
        if item.options:
            chosen = parse_choice(answer.text, item.options, item.reply_language)
            if chosen is None and said and get_language(item.reply_language).answers is None:
                return no_rules(self.name, item, "ask for the option's letter alone")
            said = "" if chosen is None else item.options[chosen]
        named = self._slot(said) if said else None
        blocks = max(expected, named or 0) // _CLASSES_IN_A_BLOCK + 1
        counts = [0.0] * (3 * _CLASSES_IN_A_BLOCK * blocks)
        counts[3 * expected : 3 * expected + 2] = float(named == expected), 1.0
        if named is not None:
            counts[3 * named + 2] = 1.0
        return Measurement(tuple(counts), named is None, {"chosen": chosen} if item.options else {})

    def _slot(self, label: str) -> int:
        """Number a class, in the order in which classes are met."""
        return self._slots.setdefault(Text(tidy(label), keep_accents=True).core or label, len(self._slots))


class LanguageId(RuleMetric):
    """The share of replies that name the right language, by its code, a locale or its name."""

    name = "language_id"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        reference = item.answer_texts[0] if item.answers else item.language
        expected = _code(reference)
        if expected is None:
            raise InputError(
                f"Item {item.id} has the answer {reference!r}, which is no language's name or code."
            )
        chosen, sure = read_choice(answer.text, item.options, item.reply_language)
        if chosen is None:
            detected, sure = _language_named(answer.text, item.reply_language)
        else:
            detected = _code(item.options[chosen]) or item.options[chosen]
        return verdict(
            detected == expected, unparsed=detected is None, sure=sure, expected=expected, detected=detected
        )


def _code(name: str) -> str | None:
    try:
        return language_code(name)
    except InputError:
        return None


def _language_named(reply: str, language: str) -> tuple[str | None, bool]:
    """Return the code of the language that a reply names, and whether the reply says nothing else."""
    if prefix := _PREFIX.match(reply):  # a recognizer names the language before its transcript
        return _code(prefix[1] or prefix[2]), True
    text = plain_text(reply)
    if " " not in text and (code := _code(text.strip("<|>.\"'"))):
        return code, True
    names = list(_names(text))
    codes = sorted({code for _, code in names})
    mentions = [Mention(*span, frozenset({codes.index(code)})) for span, code in names]
    wording = reply_wording(text, language)
    chosen = decide(text, mentions, wording)
    if chosen is None:
        return None, False
    return codes[chosen], is_bare_answer(text, mentions, wording)


def _names(text: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield the place and the code of each language that the text names."""
    for word in _WORD.finditer(text):
        # In a sentence, "it", "is" and "no" are not Italian, Icelandic and Norwegian.
        is_name = len(word[0]) >= _SHORTEST_NAME or not word[0].isascii() or word[0] == "Lao"
        is_offered = word.end() >= len(text.rstrip(".\"')")) and re.search(
            r"(?::|\bis) ?[\"'(]?$", text[: word.start()]
        )
        if (is_name or is_offered) and (code := _code(word[0])):
            yield word.span(), code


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
        # A reply that is not the answer's very words may mean the same, and one that sounds so may not.
        loanwords = matching.in_other_script(reply, answers, language)
        sounds_right = any(matching.equals(reply, word, language) for word in loanwords)
        return verdict(right or sounds_right, sure=right)


class F1(RuleMetric):
    """The F1 of the words that a reply shares with an answer: morphemes in Korean, characters in Chinese."""

    name = "f1"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        reply, language = answer.text, item.reply_language
        if get_language(language).split_words is None:
            return no_rules(self.name, item, "it has no spaces between words, so use contains or chrf")
        answers = matching.meant_aliases(reply, aliases(item, self.name))
        answers = [*answers, *matching.in_other_script(reply, answers, language)]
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
