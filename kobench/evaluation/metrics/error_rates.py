"""Character and word error rates: all edits over all reference units."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance.Levenshtein import distance

from kobench.core.items import Item
from kobench.evaluation.metrics.base import Answer, Floats, Measurement
from kobench.evaluation.metrics.official import TRANSCRIPT_NORMALIZERS
from kobench.evaluation.metrics.settings import MetricSettings
from kobench.languages import normalize
from kobench.languages.replies import strip_reasoning


class ErrorRate:
    """Statistics are `(edits, reference units)`."""

    name: str
    higher_is_better = False

    def __init__(self, settings: MetricSettings) -> None:
        self._normalize = settings.normalize
        self._official = {
            language: normalizer
            for (metric, language), normalizer in TRANSCRIPT_NORMALIZERS.items()
            if settings.official and metric == self.name
        }

    def signature(self, language: str) -> str:
        name = (
            self._official[language][0] if language in self._official else normalize.normalizer_name(language)
        )
        return f"metric:{self.name}|norm:{name if self._normalize else 'none'}|v:1"

    def aggregate(self, totals: Floats) -> Floats:
        # With no reference at all, each insertion counts as one whole error, as in jiwer.
        rates: Floats = 100 * totals[..., 0] / np.maximum(totals[..., 1], 1)
        return rates

    def measure(self, item: Item, answer: Answer) -> Measurement:
        return Measurement(
            self.count(item.answer_texts or (item.question,), answer.text, item.reply_language)
        )

    def count(self, references: Sequence[str], reply: str, language: str) -> tuple[int, int]:
        """The edits from the closest of the references, and its length."""
        if len(references) > 1:
            return min(self.count((reference,), reply, language) for reference in references)
        (reference,) = references
        if not self._normalize:
            said, heard = (self._split(normalize.nfc(text).strip()) for text in (reference, reply))
        elif language in self._official:
            said, heard = (self._split(self._official[language][1](text)) for text in (reference, reply))
        else:
            return self._count_fairly(reference, strip_reasoning(reply), language)
        return distance(said, heard), len(said)

    def _count_fairly(self, reference: str, reply: str, language: str) -> tuple[int, int]:
        said = self._units(reference, language)
        edits = 0 if reply == reference else distance(said, self._units(reply, language))
        # 3개 for 세 개 is no error. The length stays the written one, so that no model can change it.
        if edits and said and (spoken := normalize.read_aloud(reference, reply, language)):
            edits = min(edits, distance(*(self._units(text, language) for text in spoken)))
        return edits, len(said)

    def _split(self, text: str) -> Sequence[str]:
        raise NotImplementedError

    def _units(self, text: str, language: str) -> Sequence[str]:
        raise NotImplementedError


class Wer(ErrorRate):
    name = "wer"

    def _split(self, text: str) -> Sequence[str]:
        return text.split()

    def _units(self, text: str, language: str) -> Sequence[str]:
        return normalize.split_words(normalize.normalize_transcript(text, language), language)


class Cer(ErrorRate):
    name = "cer"

    def _split(self, text: str) -> Sequence[str]:
        return text

    def _units(self, text: str, language: str) -> Sequence[str]:
        normal = normalize.normalize_transcript(text, language)
        return normal.replace(" ", "") if language in normalize.FREELY_SPACED else normal
