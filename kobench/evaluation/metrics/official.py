"""The scorers of published benchmarks, reproduced with their faults, and why others are not."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
from typing import Any

from kobench.core.errors import InputError
from kobench.core.items import Item, letter
from kobench.core.runs import Answer
from kobench.evaluation.metrics.answers import aliases, picked, right_option
from kobench.evaluation.metrics.base import (
    Measurement,
    Metric,
    MetricSettings,
    ModelMetric,
    RuleMetric,
    verdict,
)
from kobench.evaluation.metrics.error_rates import (
    Cer,
    Mer,
    Pier,
    Wer,
    errors_at_switches,
    transcripts_of,
    with_english_loanwords,
)
from kobench.evaluation.metrics.ifeval import Checks, IfEval
from kobench.evaluation.metrics.judges import Judge
from kobench.evaluation.metrics.registry import is_judge
from kobench.evaluation.metrics.translation import Bleu
from kobench.languages.detect import language_name
from kobench.languages.en.transcripts import whisper_normalizer
from kobench.languages.instructions import find_keyword

_HANGUL = "\uac00-\ud7af\u1100-\u11ff\u3130-\u318f"
# A slip in TELEVAL's ranges also counts U+2001 to U+2EBE, curly quotes among them, as Chinese.
_TELEVAL_CHINESE = re.compile("[\u2001-\u2ebe\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff]")
_KOREAN_FIXED_ANSWERS = tuple(f"제 답변은 {word}입니다." for word in ("예", "아니요", "아마도"))
# The periods that end no sentence: after a list's marker, a title or an initial, and in a number or name.
_NOT_A_STOP = re.compile(
    r"^[^\S\n]*(?:[가나다라마바사아자차카타파하]|\d{1,3})\.(?=\s)|(?:Mr|St|Mrs|Ms|Dr|Ph\.D)\."
    r"|\.(?:com|net|org|io|gov|edu|me)|\d\.\d|(?:[A-Za-z가-힣]\.){2,3}|(?<!\S)(?:Inc|Ltd|Jr|Sr|Co|[A-Za-z])\.",
    re.MULTILINE,
)
_STOP = re.compile(r"\.{2,}|\.”|[.?!]\"?")


class NoOfficialScorer(InputError):
    """kobench cannot give the authors' score. The message is the reason."""


@dataclass(frozen=True)
class OfficialScorer:
    """A benchmark's own scorer, which reads the raw reply. The paper's figure is `score * top / 100`."""

    metric: Metric | ModelMetric
    top: float = 100
    scale: str = "0-100"
    # How the reproduction departs from the original, if it does.
    caveat: str = ""


class MmauChoice(RuleMetric):
    """MMAU's and MMAR's match: every word of the right option, and no word that only wrong options have."""

    name = "choice"

    def signature(self, language: str) -> str:
        return "metric:choice|parser:mmau|v:1"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        key = right_option(item, self.name)
        said, *options = (set(re.findall(r"\w+", text.lower())) for text in (answer.text, *item.options))
        words_of_options = said & set().union(*options)
        if not said or words_of_options not in options:
            return picked(None, key)
        if words_of_options == options[key]:
            return picked(key, key)
        return picked(options.index(words_of_options), key)


class KoalaChoice(RuleMetric):
    """KoALa's reading: the earliest letter that is bracketed, or else a word, or else anywhere; or else A."""

    name = "choice"
    parser = "koala"
    templates: tuple[str, ...] = (r"\({}\)", r"\b{}\b", "{}")

    def signature(self, language: str) -> str:
        return f"metric:choice|parser:{self.parser}|v:1"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        key = right_option(item, self.name)
        for template in self.templates:
            for index in range(len(item.options)):
                if re.search(template.format(self._label(index)), answer.text, re.IGNORECASE):
                    return picked(index, key)
        return picked(0, key)

    def _label(self, index: int) -> str:
        return letter(index)


class KoalaKcsatChoice(KoalaChoice):
    """KoALa's reading of numbered options: the lowest number that is bracketed, or else a word; or else 1."""

    parser = "koala-kcsat"
    templates = (r"\({}\)", r"\b{}\b")

    def _label(self, index: int) -> str:
        return str(index + 1)


class KoalaCer(Cer):
    """KoALa's CER, which keeps only Hangul and digits, so that Latin words count for nothing."""

    def signature(self, language: str) -> str:
        return "metric:cer|norm:koala|v:1"

    def _as_given(self, text: str) -> str:
        return re.sub(f"[^{_HANGUL}0-9]", "", text)


class KoalaBleu(Bleu):
    """KoALa's corpus BLEU, over characters and without punctuation or spaces."""

    def signature(self, language: str) -> str:
        return "metric:bleu|tok:koala-characters|case:mixed|smooth:exp|v:1"

    def _build(self, language: str) -> Any:
        from sacrebleu.metrics import BLEU

        return BLEU(tokenize="none", force=True)

    def _prepare(self, reply: str, translations: Sequence[str]) -> tuple[str, list[str]]:
        spaced = [" ".join(re.findall(f"[{_HANGUL}a-zA-Z0-9]", text)) for text in (reply, *translations)]
        return spaced[0], spaced[1:]


class KimiWer(Wer):
    """Kimi-Audio's WER, which runs Whisper's English normalizer and then its basic one, splitting `2.5`."""

    def signature(self, language: str) -> str:
        return "metric:wer|norm:kimi-audio|v:1"

    def _as_given(self, text: str) -> str:
        from whisper_normalizer.basic import BasicTextNormalizer

        text = re.sub(r" ?([!,.?;:])", r"\1", " ".join(re.sub(r"<\|.*?\|>", " ", text).split()))
        return str(BasicTextNormalizer()(whisper_normalizer()(text)))


class TelevalContains(RuleMetric):
    """TELEVAL's match: a run of equal tokens, where each Chinese character is one and Hangul is not split."""

    name = "contains"

    def signature(self, language: str) -> str:
        return "metric:contains|match:televal|v:1"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        reply = _televal_tokens(answer.text)
        groups = [*((alias,) for alias in aliases(item, self.name)), *filter(None, item.all_of)]
        return verdict(any(all(_televal_tokens(part) in reply for part in group) for group in groups))


def _televal_tokens(text: str) -> str:
    """Write the text as TELEVAL's tokens, with a space on each side of every token."""
    pieces = []
    for character in unicodedata.normalize("NFD", text):
        kind = unicodedata.category(character)[0]
        is_chinese = _TELEVAL_CHINESE.match(character)
        if kind in "ZC" or (kind == "P" and not is_chinese):
            pieces.append(" ")
        elif is_chinese or kind == "S":
            pieces.append(f" {character} ")
        else:
            pieces.append(character)
    return " " + "".join(f"{token} " for token in "".join(pieces).lower().split())


class HikeMer(Mer):
    """HiKE's error rates, which are means over utterances: a short one weighs as much as a long one."""

    def signature(self, language: str) -> str:
        return f"metric:{self.name}|norm:hike|mean:utterances|v:1"

    def _mixed_errors(self, item: Item, reply: str) -> tuple[float, float]:
        reference = with_english_loanwords(transcripts_of(item)[0], item)
        edits, length = self.count([reference], _hike_transcript(reply, item), item.reply_language)
        return edits / max(length, 1), 1.0

    def _switch_errors(self, item: Item, reply: str) -> tuple[float, float]:
        if not item.metadata.get("pier_reference"):
            return 0.0, 0.0
        tagged = with_english_loanwords(item.metadata["pier_reference"], item)
        edits, points = errors_at_switches(tagged, _hike_transcript(reply, item))
        return edits / max(points, 1), 1.0


class HikePier(HikeMer, Pier):
    """HiKE's point-of-interest error rate."""


def _hike_transcript(reply: str, item: Item) -> str:
    import jiwer

    text = with_english_loanwords(reply, item).lower()
    text = jiwer.RemoveKaldiNonWords()(jiwer.ExpandCommonEnglishContractions()(text))
    text = jiwer.SubstituteWords({"—": " "})(text)
    return " ".join("".join(mark for mark in text if unicodedata.category(mark)[0] != "P").split())


@cache
def _language_detectors() -> Any:
    from langdetect.detector_factory import PROFILES_DIRECTORY, DetectorFactory

    factory = DetectorFactory()
    factory.load_profile(PROFILES_DIRECTORY)
    factory.set_seed(0)  # the original is unseeded, and so varies by a tenth of a point
    return factory


class _OfficialChecks(Checks):
    """IFEval's own checks, which ask langdetect for the language, even of a reply of two words."""

    def response_language(self, text: str, language: str) -> bool:
        from langdetect import LangDetectException

        detector = _language_detectors().create()
        detector.append(text)
        try:
            return bool(detector.detect() == language)
        except LangDetectException:
            return True  # a text with no letters passes

    def _in_cased_language(self, text: str) -> bool:
        return self.response_language(text, "en")


class _OfficialKoreanChecks(_OfficialChecks):
    """HanIFEval's checks: English ones, except that a keyword is any substring and a word is an eojeol."""

    def constrained_response(self, text: str, responses: tuple[str, ...] = ()) -> bool:
        return any(response in text for response in responses or _KOREAN_FIXED_ANSWERS)

    def nth_paragraph_first_word(
        self, text: str, num_paragraphs: int, nth_paragraph: int, first_word: str
    ) -> bool:
        blocks = [block.strip() for block in text.split("\n\n")]
        if sum(map(bool, blocks)) != num_paragraphs:
            return False
        return blocks[nth_paragraph - 1].lstrip("'\"").lower().startswith(first_word.lower())

    def _count_words(self, text: str) -> int:
        return len(text.split())

    def _count_sentences(self, text: str) -> int:
        *sentences, rest = _STOP.split(_NOT_A_STOP.sub("x", text))
        return len(sentences) + bool(rest.strip())

    def _find(self, text: str, keyword: str, whole: bool = False) -> list[int]:
        return find_keyword(text, keyword, whole=False, any_letter_joins=True)


class OfficialIfEval(IfEval):
    """IFEval by its authors' checks in English, and by HanIFEval's in Korean."""

    def signature(self, language: str) -> str:
        checks = "hanifeval" if language == "ko" else "ifeval"
        return f"metric:ifeval|checks:{checks}|v:2"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        checks = _OfficialKoreanChecks if item.reply_language == "ko" else _OfficialChecks
        return self._measure(item, answer.text, checks("en"))


def _dnsmos(settings: MetricSettings) -> ModelMetric:
    from kobench.evaluation.metrics.spoken import Dnsmos

    return Dnsmos(settings, official=True)


_MakeMetric = Callable[[MetricSettings], Metric | ModelMetric]
# By scorer and metric: what reproduces it, and the languages that it was written for (none means any).
_REPRODUCED: dict[tuple[str, str], tuple[_MakeMetric, tuple[str, ...]]] = {
    ("hike", "mer"): (HikeMer, ()),
    ("hike", "pier"): (HikePier, ()),
    ("ifeval", "ifeval"): (OfficialIfEval, ("en", "ko")),
    ("kimi-audio", "wer"): (KimiWer, ("en",)),
    ("koala", "bleu"): (KoalaBleu, ("ko",)),
    ("koala", "cer"): (KoalaCer, ("ko",)),
    ("koala", "choice"): (KoalaChoice, ()),
    ("koala-kcsat", "choice"): (KoalaKcsatChoice, ()),
    ("mmar", "choice"): (MmauChoice, ()),
    ("mmau", "choice"): (MmauChoice, ()),
    ("televal", "contains"): (TelevalContains, ()),
    ("televal", "dnsmos"): (_dnsmos, ()),
    ("voicebench", "ifeval"): (OfficialIfEval, ("en",)),
}
_EXPORT = "`kobench export replies` writes the files that it reads"
_GUESSES = f"VoiceBench's scorer guesses at random, with no seed, where its phrases find no answer; {_EXPORT}"
_PHRASES = f"VoiceBench's scorer is its own list of phrases, which kobench does not ship; {_EXPORT}"
_NOT_REPRODUCED = {
    ("voicebench", "choice"): _GUESSES,
    ("voicebench", "yesno"): _GUESSES,
    ("voicebench", "refusal"): _PHRASES,
}
_FROM_TEXT = "the reply's text is read, whereas the authors read open models' logits"
_CAVEATS = {("koala", "choice"): _FROM_TEXT, ("koala-kcsat", "choice"): _FROM_TEXT}
SCORERS = sorted({scorer for scorer, _ in _REPRODUCED})


def check_scorer(scorer: str) -> None:
    """Raise `InputError` unless an official scorer has this name."""
    if scorer not in SCORERS:
        close = get_close_matches(scorer.lower(), SCORERS, n=1)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise InputError(f"There is no official scorer {scorer!r}. {hint}Choose from {', '.join(SCORERS)}.")


def official_scorer(
    scorer: str | None, metric: str, language: str, settings: MetricSettings
) -> OfficialScorer:
    """Return the authors' counterpart of a metric, or raise `NoOfficialScorer` with the reason.

    `scorer` names the benchmark's scorer. It may be empty where only one is reproduced for the metric.
    """
    scorer = scorer or _only_scorer(metric)
    check_scorer(scorer)
    if is_judge(metric):
        return _official_judge(scorer, metric, settings)
    if (scorer, metric) not in _REPRODUCED:
        default = f"kobench does not reproduce how {scorer} scores {metric}"
        raise NoOfficialScorer(_NOT_REPRODUCED.get((scorer, metric), default))
    make, languages = _REPRODUCED[scorer, metric]
    if languages and language not in languages:
        raise NoOfficialScorer(f"the {metric} of {scorer} was not written for {language_name(language)}")
    # Each of these has a normalizer of its own, in place of kobench's.
    reproduction = make(replace(settings, arguments={"normalize": "off"}))
    return OfficialScorer(reproduction, caveat=_CAVEATS.get((scorer, metric), ""))


def _only_scorer(metric: str) -> str:
    """Name the one official scorer that is reproduced for a metric, or raise `NoOfficialScorer`."""
    # VoiceBench borrows IFEval's scorer, so it is no second candidate.
    scorers = [scorer for scorer, name in _REPRODUCED if name == metric and scorer != "voicebench"]
    if len(scorers) == 1:
        return scorers[0]
    if scorers:
        named = " or ".join(f"official:{scorer}" for scorer in scorers)
        raise NoOfficialScorer(f"benchmarks differ in how they score {metric}, so name one: {named}")
    raise NoOfficialScorer(f"no benchmark's scorer is named, and none is reproduced for {metric} alone")


def _official_judge(scorer: str, metric: str, settings: MetricSettings) -> OfficialScorer:
    """Use the user's copy of the authors' template, or else kobench's wording of it where there is one."""
    judge = Judge(settings, metric.partition(":")[2])
    caveat = "the judge's prompt is the template that you gave"
    if not judge.rubric.template:
        if scorer != "koala":
            raise NoOfficialScorer(
                "the authors' judge has a prompt of its own, which kobench does not ship: "
                "copy it into a rubric's `template`, and use the metric judge:FILE.yaml"
            )
        judge = Judge(settings, "koala")
        caveat = "the judge's prompt is kobench's wording of the authors'"
    if settings.judge is None:
        raise NoOfficialScorer("the authors' score comes from a judge, and none was given")
    rubric = judge.rubric
    if len(rubric.scale) == 2 or rubric.scaling != "linear":
        return OfficialScorer(judge, caveat=caveat)
    return OfficialScorer(judge, rubric.scale[-1], rubric.scale_name, caveat)
