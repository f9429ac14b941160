"""String matching for short answers: whether a reply has an answer, is one, or shares words with one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from kobench.languages.ko.morphemes import content_words, is_predicate, word_end
from kobench.languages.language import get_language
from kobench.languages.phrases import HANGUL, MARKS, Text, fold, tidy
from kobench.languages.wording import Wording, reply_wording

_TOKEN = re.compile(rf"(?<![\w%)])-?\d+(?:[./:]\d+)*(?:st|nd|rd|th|%)?|[\w{MARKS}]+(?:\+\+|#)?")
# A number and its unit. A capital marks a name instead: 12 Angry Men.
_MEASURE = re.compile(r"(-?\d+(?:\.\d+)?) ?(?!(?:st|nd|rd|th|s)\b)(?:%|[^\W\dA-Z]+(?: [^\W\dA-Z]+)?)\.?")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_COUNTER = re.compile("[가-힣ぁ-ヿ㐀-鿿]+")
# Below three letters, two spellings that sound alike are often two words: 살 and 쌀.
_LOANWORD = re.compile(r"(?:[^\W\x00-\x7f] ?){3,}")
_DOTTED_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:\.\d{3})+(?!\.?\d)")
# Before three digits, the comma may be that of a key which was left as in English.
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)(?!\d{3}(?!\d))")
_CONTEXT = 120


class Occurrence(NamedTuple):
    """Where an answer stands in one spelling of a text."""

    text: str
    start: int
    end: int

    @property
    def words(self) -> str:
        """The answer as the text has it."""
        return self.text[self.start : self.end]

    @property
    def before(self) -> str:
        """The text that leads up to the answer."""
        return self.text[max(0, self.start - _CONTEXT) : self.start]

    @property
    def after(self) -> str:
        """The text that follows the answer."""
        return self.text[self.end : self.end + _CONTEXT]


class _Forms(NamedTuple):
    """A text as written, with its numbers in digits, and with one name for each unit as well."""

    written: Text
    with_digits: Text
    with_units: Text


@lru_cache(maxsize=1024)
def _forms(text: str, wording: Wording) -> _Forms:
    """Bring a text into the three forms in which replies and answers are compared."""
    language = wording.language
    if language.decimal_comma:
        text = _DOTTED_THOUSANDS.sub(lambda number: number[0].replace(".", ""), text)
        text = _DECIMAL_COMMA.sub(".", text)
    written = tidy(language.one_script(text))
    with_digits = wording.with_digits(written)
    with_units = wording.with_units(with_digits)
    # Equal forms share one `Text`, so that callers can tell by identity that nothing changed.
    texts = {form: Text(form, language.accents_matter) for form in {written, with_digits, with_units}}
    return _Forms(texts[written], texts[with_digits], texts[with_units])


@cache
def _article(wording: Wording) -> re.Pattern[str]:
    # A Korean or Chinese answer may be an English name, which keeps its article.
    cues = wording.language.answers
    articles = (cues and cues.articles) or wording.any_of("articles")
    return re.compile(rf"^\W*(?:{articles}) +(?=[^\W가-힣])", re.IGNORECASE)


def without_article(text: str, language: str) -> str:
    """Drop the article that opens the text. An "a" with nothing after it is a name, and stays."""
    return _article(reply_wording("", language)).sub("", text)


def meant_aliases(reply: str, aliases: Sequence[str]) -> Sequence[str]:
    """Leave out an alias that names a letter, unless the reply writes it: 오 is the letter O, and not 5."""
    if not any(len(alias) == 1 and alias.isascii() and alias.isalpha() for alias in aliases):
        return aliases
    return [alias for alias in aliases if not HANGUL.fullmatch(alias) or alias in reply]


def in_other_script(reply: str, answers: Sequence[str], language: str) -> list[str]:
    """List the reply's words that are one of the answers in another script: 파이썬 for Python."""
    find = get_language(language).find_loanword
    if find is None:
        return []
    # An acronym's reading is among its aliases, unless it is a word of its own, as EU's 이유 is.
    words = [answer for answer in answers if not answer.isupper()]
    return [reply[start:end] for word in words for start, end in find(reply, word)]


@lru_cache(maxsize=1024)
def _spellings(answer: str, wording: Wording) -> list[str]:
    """List the answer without its article, and the other ways in which the languages write it."""
    answer = _article(wording).sub("", tidy(answer)).strip()
    spellings = [answer]
    for language in wording.languages:
        if language.aliases:
            spellings += language.aliases(answer)
    return list(dict.fromkeys(spellings))


def contains(reply: str, answer: str, language: str) -> bool:
    """Tell whether the reply has the answer as whole words: 서울입니다 has 서울, but 15 does not have 5."""
    wording = reply_wording(reply, language)
    return any(places(reply, answer, wording)) or has_predicate(reply, answer, wording)


def places(reply: str, answer: str, wording: Wording) -> Iterator[Occurrence]:
    """Yield each place where the reply has the answer, in any spelling of either."""
    said = _forms(reply, wording)
    for spelling in _spellings(answer, wording):
        wanted = _forms(spelling, wording)
        for form, phrase in dict.fromkeys(zip(said[1:], wanted[1:], strict=True)):
            yield from (Occurrence(form.text, *span) for span in form.find(phrase))
        has_numerals = wanted.written is not wanted.with_digits
        # A plain figure is looked for among the digits alone: as written, 3분의 2 would have the 2.
        if has_numerals or (said.written is not said.with_digits and not re.search(r"\d", spelling)):
            yield from _places_as_written(said.written, wanted.written, wording)
        if not has_numerals and _LOANWORD.fullmatch(spelling):
            yield from _places_by_sound(said.written.text, spelling, wording)
    yield from _bare_numbers(said.with_units, _forms(answer, wording).with_units, wording)


def _places_as_written(said: Text, wanted: Text, wording: Wording) -> Iterator[Occurrence]:
    """Find an answer that only looks like a numeral. 열 세 개 still does not have 세 개, nor "minus 5" 5."""
    text, spans = said.text, list(said.find(wanted))
    if not spans:
        return
    inside_numerals: set[int] = set()
    for low, high, _ in wording.numerals(text):
        inside_numerals.update(range(low + 1, low + len(text[low:high].rstrip())))
    for start, end in spans:
        if start in inside_numerals or end in inside_numerals:
            continue
        opening = wording.with_digits(text[max(0, start - 12) : start] + "1")
        if not (opening.endswith("-1") and text[start].isdigit()):
            yield Occurrence(text, start, end)


def _places_by_sound(reply: str, loanword: str, wording: Wording) -> Iterator[Occurrence]:
    for language in wording.languages:
        if language.by_sound:
            sounds = Text(reply, respell=language.by_sound)
            for span in sounds.find(Text(loanword, respell=language.by_sound)):
                yield Occurrence(reply, *span)


def _bare_numbers(said: Text, wanted: Text, wording: Wording) -> Iterator[Occurrence]:
    """For an answer such as 45분, find each sentence of the reply that ends in the number alone."""
    measure = _MEASURE.fullmatch(wanted.text.strip())
    if not measure:
        return
    for span in said.find(Text(measure[1])):
        place = Occurrence(said.text, *span)
        after = place.after.lstrip("\"'”*)")
        # 일 and 인 are forms of the copula, but after a number they count days and people.
        has_copula = wording.cue("is_it").match(after) and after[0] not in "일인"
        ends_sentence = has_copula or re.match(r"[.!]? *(?:\n|$)", after)
        if ends_sentence and not place.before.endswith(tuple("$₩€£¥")):
            yield place


def has_predicate(reply: str, answer: str, wording: Wording) -> bool:
    """Tell whether the answer is a Korean verb that the reply has with another ending."""
    if not HANGUL.search(reply) or not is_predicate(_forms(answer, wording).written.text):
        return False
    stems = " ".join(_words(answer, wording))
    return bool(stems) and f" {stems} " in f" {' '.join(_words(reply, wording))} "


def equals(reply: str, answer: str, language: str) -> bool:
    """Tell whether the reply is just the answer, but for an article, particles, a copula or "It is"."""
    wording = reply_wording(reply, language)
    return any(_equals(form, answer, wording) for form in {reply, _unframed(reply, wording)})


def _unframed(reply: str, wording: Wording) -> str:
    """Drop an opening that says nothing, such as "It is" or "정답은"."""
    frame = wording.cue("frames").match(tidy(reply))
    return frame.string[frame.end() :] if frame else reply


def _equals(reply: str, answer: str, wording: Wording) -> bool:
    forms = _forms(_article(wording).sub("", reply), wording)
    for spelling in _spellings(answer, wording):
        for said, wanted in zip(forms, _forms(spelling, wording), strict=True):
            if said.core == wanted.core:
                return bool(said.core) or said.text.strip() == wanted.text.strip()
            if _is_inflected(said, wanted):
                return True
    place = next(places(reply, answer, wording), None)
    if place:
        rest = place.text[: place.start] + wording.cue("is_it").sub("", place.text[place.end :], 1)
        if not Text(rest).core:
            return True
    cues = wording.language.answers
    if (cues and cues.articles) or has_predicate(reply, answer, wording):
        answer_words = _words(answer, wording)
        return bool(answer_words) and _words(reply, wording) == answer_words
    return False


def _is_inflected(said: Text, wanted: Text) -> bool:
    """Tell whether a text is the answer with a Korean particle or copula after it."""
    ending = said.core.removeprefix(wanted.core)
    if not wanted.core or ending == said.core or not re.fullmatch("[가-힣]+", ending):
        return False
    if ending in ("입니다", "이에요", "예요", "이요", "이다", "이죠"):
        return True  # also after a quote or a space
    for start, end in said.find(wanted):
        closing = word_end(said.text, start, end)
        return closing is not None and not Text(said.text[closing:]).core
    return False


def words(text: str, language: str) -> list[str]:
    """Split a text into words: Korean content morphemes, Chinese and Japanese characters, or spaced words."""
    return _words(text, reply_wording(text, language))


def _words(text: str, wording: Wording) -> list[str]:
    language, plain = wording.language, _forms(text, wording).with_digits.text
    if HANGUL.search(plain):
        return [fold(word) for word in content_words(plain)]
    plain = re.sub(r"(?<=[a-z])['.](?=[a-z])", "", fold(plain, language.accents_matter))
    if language.answers and language.answers.articles:
        plain = re.sub(rf"\b(?:{language.answers.articles}) +(?=\w)", "", plain)
    return (language.split_words or str.split)(" ".join(_TOKEN.findall(plain)))


def _counted_words(text: str, wording: Wording) -> Counter[tuple[str, str]]:
    """Count a text's words as `(word, counter)`, where a number and its counter are one word: 5월."""
    plain = _forms(text, wording).with_digits.text
    joined: list[tuple[str, str]] = []
    for word in _words(text, wording):
        number, counter = joined[-1] if joined else ("", "")
        may_count = not counter and _NUMBER.fullmatch(number) and _COUNTER.fullmatch(word)
        if may_count and (len(word) == 1 or number + word in plain):
            joined[-1] = (number, word)
        else:
            joined.append((word, ""))
    return Counter(joined)


def overlap(reply: str, answer: str, language: str) -> float:
    """Return the F1 of the words that the reply and the answer share, on 0-1.

    A counter or a unit earns nothing without its number, so two different dates or amounts share no words.
    """
    if equals(reply, answer, language):
        return 1.0
    wording = reply_wording(reply, language)
    if _unframed(answer, wording) == answer:
        reply = _unframed(reply, wording)
    said, wanted = _counted_words(reply, wording), _counted_words(answer, wording)
    measure = _MEASURE.fullmatch(_forms(answer, wording).with_digits.text.strip())
    numbers = _NUMBER.findall(_forms(reply, wording).with_digits.text)
    if measure and numbers and measure[1] not in numbers:
        return 0.0
    shared = (said & wanted).total()
    # A number without a counter also matches the same number with one.
    for first, second in ((said - wanted, wanted - said), (wanted - said, said - wanted)):
        bare = Counter(word for word, counter in first.elements() if not counter)
        counted = Counter(word for word, counter in second.elements() if counter)
        shared += (bare & counted).total()
    return 2 * shared / (said.total() + wanted.total()) if shared else 0.0


def list_overlap(reply: str, members: tuple[str, ...], language: str) -> float:
    """Return `overlap` for an answer of several members in any order, which a reply may join with "and"."""
    if not members:
        return 0.0
    link = rf"(?<=\s){reply_wording(reply, language).any_of('joins')}(?=\s)|和"
    return overlap(re.sub(link, ",", reply), re.sub(link, ",", ", ".join(members)), language)
