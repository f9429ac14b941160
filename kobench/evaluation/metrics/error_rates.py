"""Error rates of transcripts: all edits over all reference units, and the alignment behind them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from kobench.core.errors import InputError
from kobench.core.items import Item
from kobench.core.runs import Answer
from kobench.evaluation.metrics.base import Measurement, MetricSettings, no_rules, rules_part
from kobench.languages import get_language
from kobench.languages.replies import strip_wrappers, transcripts_within
from kobench.languages.transcripts import normalize_transcript, other_spellings
from kobench.stats import Floats

_SYLLABIC = "가-힣ぁ-ヿ㐀-鿿"
_MIXED_UNIT = re.compile(rf"[{_SYLLABIC}]|[^\s{_SYLLABIC}]+")
_BEFORE_A_PARTICLE = re.compile("(?<=[A-Za-z0-9])(?=[가-힣])")
_POINT_OF_INTEREST = re.compile(r"<tag ([^>]*)>")


class _Comparison(NamedTuple):
    """A reference and a reply in the units that are compared, and the edits between them."""

    edits: int
    # That of the reference as it is written. Another spelling may have more or fewer units.
    length: int
    said: Sequence[str]
    heard: Sequence[str]


class AlignedSpan(NamedTuple):
    """A stretch of a reference beside what a transcript has in its place, as lists of words or characters."""

    # "equal", "substitute", "delete" or "insert".
    kind: str
    reference: list[str]
    transcript: list[str]


class ErrorRate:
    """The base of error rates. Statistics are `(edits, reference units)`."""

    name: str
    higher_is_better = False

    def __init__(self, settings: MetricSettings) -> None:
        self._normalize = settings.normalize

    def signature(self, language: str) -> str:
        if not self._normalize:
            return f"metric:{self.name}|norm:none|v:1"
        normalizer = "whisper" if get_language(language).normalize else "basic"
        return f"metric:{self.name}|norm:{normalizer}|{rules_part(self, language)}"

    def aggregate(self, totals: Floats) -> Floats:
        # With no reference at all, each insertion counts as one whole error, as in jiwer.
        rates: Floats = 100 * totals[..., 0] / np.maximum(totals[..., 1], 1)
        return rates

    def measure(self, item: Item, answer: Answer) -> Measurement:
        return Measurement(self.count(transcripts_of(item), answer.text, item.reply_language))

    def count(self, references: Sequence[str], reply: str, language: str) -> tuple[int, int]:
        """Count the edits from the closest of the references to the reply, and that reference's units."""
        return self._closest(references, reply, language)[:2]

    def align(self, references: Sequence[str], reply: str, language: str) -> list[AlignedSpan]:
        """Align the reply with the closest reference, both normalized as `count` has them."""
        import jiwer

        _, _, said, heard = self._closest(references, reply, language)
        if isinstance(said, str) and isinstance(heard, str):
            (chunks,) = jiwer.process_characters(said, heard).alignments
        else:
            (chunks,) = jiwer.process_words(" ".join(said), " ".join(heard)).alignments
        return [
            AlignedSpan(
                chunk.type,
                list(said[chunk.ref_start_idx : chunk.ref_end_idx]),
                list(heard[chunk.hyp_start_idx : chunk.hyp_end_idx]),
            )
            for chunk in chunks
        ]

    def _closest(self, references: Sequence[str], reply: str, language: str) -> _Comparison:
        comparisons = (self._compare(reference, reply, language) for reference in references)
        return min(comparisons, key=lambda comparison: (comparison.edits, comparison.length))

    def _compare(self, reference: str, reply: str, language: str) -> _Comparison:
        """Compare the reply with one reference, in whichever reading of the two needs the fewest edits."""
        if not self._normalize:
            said, heard = self._split(self._as_given(reference)), self._split(self._as_given(reply))
            return _Comparison(Levenshtein.distance(said, heard), len(said), said, heard)
        reference = strip_wrappers(reference, language, references=[reference])
        said = self._units(normalize_transcript(reference, language), language)
        if reply == reference:
            return _Comparison(0, len(said), said, said)
        heard = self._units(normalize_transcript(reply, language), language)
        best = _Comparison(Levenshtein.distance(said, heard), len(said), said, heard)
        if not best.edits or not said:
            return best
        # The length stays the written one, so that no model can change it.
        for first, second in self._other_readings(reference, reply, language):
            said, heard = self._units(first, language), self._units(second, language)
            edits = Levenshtein.distance(said, heard)
            if edits < best.edits:
                best = _Comparison(edits, best.length, said, heard)
        return best

    def _other_readings(self, reference: str, reply: str, language: str) -> Iterator[tuple[str, str]]:
        """Yield the normalized pair in other spellings, and without what may be the model's own remarks."""
        yield from other_spellings(reference, reply, language)
        for transcript in transcripts_within(reply, language):
            yield normalize_transcript(reference, language), normalize_transcript(transcript, language)
            yield from other_spellings(reference, transcript, language)

    def _as_given(self, text: str) -> str:
        """Prepare a text where kobench's normalizer is off. An official scorer puts its own here."""
        return unicodedata.normalize("NFC", text).strip()

    def _split(self, text: str) -> Sequence[str]:
        """Split a text that was not normalized into units."""
        raise NotImplementedError

    def _units(self, normalized: str, language: str) -> Sequence[str]:
        """Split a normalized text into units."""
        raise NotImplementedError


class Wer(ErrorRate):
    """All word edits over all reference words."""

    name = "wer"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        # With --no-normalize the texts are taken as they are, so the user's own spaces part the words.
        if self._normalize and get_language(item.reply_language).split_words is None:
            return no_rules(self.name, item, "it has no spaces between words, so use cer")
        return super().measure(item, answer)

    def _split(self, text: str) -> Sequence[str]:
        return text.split()

    def _units(self, normalized: str, language: str) -> Sequence[str]:
        return (get_language(language).split_words or str.split)(normalized)


class Cer(ErrorRate):
    """All character edits over all reference characters. Spaces count in no language."""

    name = "cer"

    def signature(self, language: str) -> str:
        if self._normalize:
            return f"{super().signature(language)}|spaces:no"
        return super().signature(language)

    def _split(self, text: str) -> Sequence[str]:
        return text

    def _units(self, normalized: str, language: str) -> Sequence[str]:
        return normalized.replace(" ", "")


class Mer(ErrorRate):
    """The mixed error rate of code-switched speech: edits over Korean syllables and English words.

    Statistics are `(edits, units)`, and then the same for the points of interest, which `parts` reports.
    """

    name = "mer"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        return Measurement((*self._mixed_errors(item, answer.text), *self._switch_errors(item, answer.text)))

    def parts(self, totals: Floats) -> dict[str, float]:
        """Return the point-of-interest error rate, if the items mark such points."""
        if len(totals) < 4 or not totals[3]:
            return {}
        return {"pier": float(100 * totals[2] / totals[3])}

    def _mixed_errors(self, item: Item, reply: str) -> tuple[float, float]:
        references = [with_english_loanwords(text, item) for text in transcripts_of(item)]
        return self.count(references, with_english_loanwords(reply, item), item.reply_language)

    def _switch_errors(self, item: Item, reply: str) -> tuple[float, float]:
        tagged = with_english_loanwords(item.metadata.get("pier_reference") or "", item).lower()
        reply = with_english_loanwords(reply, item)
        return min(
            errors_at_switches(tagged, normalize_transcript(text, item.reply_language))
            for text in (reply, *transcripts_within(reply, item.reply_language))
        )

    def _other_readings(self, reference: str, reply: str, language: str) -> Iterator[tuple[str, str]]:
        # The script of a word is what this metric tests, so no other spelling is tried.
        for transcript in transcripts_within(reply, language):
            yield normalize_transcript(reference, language), normalize_transcript(transcript, language)

    def _split(self, text: str) -> Sequence[str]:
        return _MIXED_UNIT.findall(text)

    def _units(self, normalized: str, language: str) -> Sequence[str]:
        return _MIXED_UNIT.findall(normalized)


class Pier(Mer):
    """The point-of-interest error rate: word edits at the places where the speaker switches language."""

    name = "pier"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        if not item.metadata.get("pier_reference"):
            raise InputError(
                f"Item {item.id} has no text_pier_labeled, which the metric pier needs: "
                "its transcript with each point of interest written as <tag word>."
            )
        return Measurement(self._switch_errors(item, answer.text))


def transcripts_of(item: Item) -> tuple[str, ...]:
    """Return the item's reference transcripts: its answers, or else what its clip says."""
    return item.answer_texts or (item.question,)


def with_english_loanwords(text: str, item: Item) -> str:
    """Write the item's loanwords in English, since either script is right for them: 버그 is bug."""
    for korean, english in item.metadata.get("loanwords") or ():
        text = text.replace(korean, english)
    return text


def errors_at_switches(tagged: str, normalized_reply: str) -> tuple[int, int]:
    """Count the word edits at the reference's points of interest, and the points themselves.

    A point is written `<tag word>`. As in HiKE, a particle after an English word is a word of its own, and
    an insertion counts against the word that follows it.
    """
    marked = _POINT_OF_INTEREST.sub(
        lambda tag: " ".join(f"\0{word}" for word in tag[1].split()), tagged
    ).split()
    points = {place for place, word in enumerate(marked) if "\0" in word}
    said = [word.replace("\0", "") for word in marked]
    heard = _BEFORE_A_PARTICLE.sub(" ", normalized_reply).split()
    return sum(edit.src_pos in points for edit in Levenshtein.editops(said, heard)), len(points)
