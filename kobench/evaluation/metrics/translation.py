"""BLEU and chrF: sacrebleu counts each sentence, and the sums give the corpus score."""

import re
import unicodedata
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from kobench.core.errors import MissingExtra
from kobench.core.items import Item
from kobench.core.runs import Answer
from kobench.evaluation.metrics.base import Measurement, MetricSettings, references, rules_part
from kobench.languages import get_language
from kobench.languages.detect import language_name
from kobench.languages.replies import has_lead_in, without_lead_in
from kobench.stats import Floats

# MeCab takes quadratic time on a run with no break in it, which only a reply that loops has.
_ENDLESS = re.compile(r"[^\s。、，]{300}(?=\S)")
_BLEU_ORDER = 4
_CHRF_BETA = 2


def _clean(text: str) -> str:
    return _ENDLESS.sub(r"\g<0> ", unicodedata.normalize("NFC", text))


class _Sacrebleu:
    """The base of metrics whose statistics come from one of sacrebleu's scorers."""

    name: str
    higher_is_better = True

    def __init__(self, settings: MetricSettings) -> None:
        self._scorers: dict[str, Any] = {}

    def _build(self, language: str) -> Any:
        raise NotImplementedError

    def _scorer(self, language: str) -> Any:
        if language not in self._scorers:
            self._scorers[language] = self._build(language)
        return self._scorers[language]

    def _prepare(self, reply: str, translations: Sequence[str]) -> tuple[str, list[str]]:
        """Return the reply and the references as sacrebleu should see them."""
        if not any(map(has_lead_in, translations)):
            reply = without_lead_in(reply)
        return _clean(reply), [_clean(text) for text in translations]

    def measure(self, item: Item, answer: Answer) -> Measurement:
        reply, translations = self._prepare(answer.text, references(item, self.name))
        streams = [[text] for text in translations]
        # sacrebleu's own paired tests get their per-sentence statistics this way.
        (counts,) = self._scorer(item.reply_language)._extract_corpus_statistics([reply], streams)
        return Measurement(tuple(map(float, counts)))


class Bleu(_Sacrebleu):
    """sacrebleu's corpus BLEU, with MeCab for Korean and Japanese.

    Statistics are the reply's and the reference's length, then matching and total n-grams.
    """

    name = "bleu"

    def _build(self, language: str) -> Any:
        from sacrebleu.metrics import BLEU

        rules = get_language(language)
        if rules.bleu_module and not find_spec(rules.bleu_module):
            raise MissingExtra(f"BLEU in {language_name(language)}", "offline")
        return BLEU(tokenize=rules.bleu_tokenizer, force=True)

    def check(self, item: Item) -> list[str]:
        """Load the tokenizer, so that a missing one is named before any call is paid for."""
        self._scorer(item.reply_language)
        return []

    def signature(self, language: str) -> str:
        tokenizer = self._scorer(language).tokenizer_signature
        return (
            f"metric:bleu|lang:{language}|tok:{tokenizer}|case:mixed|smooth:exp|{rules_part(self, language)}"
        )

    def aggregate(self, totals: Floats) -> Floats:
        length, wanted = totals[..., 0], totals[..., 1]
        matches, grams = totals[..., 2 : 2 + _BLEU_ORDER], totals[..., 2 + _BLEU_ORDER :]
        with np.errstate(divide="ignore", invalid="ignore"):
            smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
            brevity = np.minimum(0, 1 - wanted / length)
            score = 100 * np.exp(brevity + np.log(smoothed / grams).mean(axis=-1))
        return np.where((matches > 0).any(axis=-1) & (grams > 0).all(axis=-1), score, 0.0)


class Chrf(_Sacrebleu):
    """sacrebleu's corpus chrF.

    Statistics are the reply's, the reference's and the matching n-grams, for each order.
    """

    name = "chrf"

    def _build(self, language: str) -> Any:
        from sacrebleu.metrics import CHRF

        return CHRF(beta=_CHRF_BETA)

    def signature(self, language: str) -> str:
        options = f"nc:6|nw:0|beta:{_CHRF_BETA}|case:mixed|space:no"
        return f"metric:chrf|lang:{language}|{options}|{rules_part(self, language)}"

    def aggregate(self, totals: Floats) -> Floats:
        said, wanted, matches = totals[..., 0::3], totals[..., 1::3], totals[..., 2::3]
        used = (said > 0) & (wanted > 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            precision = np.where(used, matches / said, 0).sum(axis=-1) / used.sum(axis=-1)
            recall = np.where(used, matches / wanted, 0).sum(axis=-1) / used.sum(axis=-1)
            score = (1 + _CHRF_BETA**2) * precision * recall / (_CHRF_BETA**2 * precision + recall)
        return np.where(np.isfinite(score), 100 * score, 0.0)
