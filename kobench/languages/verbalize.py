"""Written text into the words that a speaker would say, by deterministic rules."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_uppercase

from kobench.languages.detect import language_code
from kobench.languages.language import Language, get_language

# An author's own readings, by their written form. They come before every rule.
Lexicon = Mapping[str, str]

# Figures, and the marks of a format example, which a voice drops.
_UNREAD = re.compile(r"\d(?:[\d.,:/-]*\d)?|\*+|\[[^\[\]\n]{1,40}\]|<<[^<>\n]{1,80}>>")
_BESIDE = 40
_SENTENCE_ENDS = (".", "?", "!", "。", "？", "！", "…", ":")


@dataclass(frozen=True)
class Spoken:
    text: str
    # Pieces of the written text, such as "3번", whose reading in `text` is only the likelier of several.
    ambiguous: tuple[str, ...] = ()


def has_verbalizer(language: str) -> bool:
    return get_language(language_code(language)).read_aloud is not None


def verbalize(text: str, language: str, lexicon: Lexicon | None = None) -> Spoken:
    """The text as it is said. A language with no rules keeps its digits, and lists them as ambiguous."""
    record = get_language(language_code(language))
    text, read_aloud = _with_own_readings(text, lexicon, record) if lexicon else text, record.read_aloud
    if read_aloud is None:
        return Spoken(text, tuple(dict.fromkeys(_UNREAD.findall(text))))
    words, ambiguous = read_aloud(text)
    return Spoken(words, tuple(dict.fromkeys(ambiguous)))


def speak_options(
    question: str, options: Sequence[str], language: str, lexicon: Lexicon | None = None
) -> Spoken:
    """The question, then each option after its letter: "... 에이, 서울. 비, 부산."."""
    asked = verbalize(question, language, lexicon)
    if not options:
        return asked
    marks = get_language(language_code(language))
    sentences, ambiguous = [asked.text], list(asked.ambiguous)
    labels = (*marks.option_labels, *ascii_uppercase[len(marks.option_labels) :])
    for letter, option in zip(labels, options, strict=False):
        said = verbalize(option.strip(), language, lexicon)
        sentences.append(verbalize(letter, language).text + marks.comma + said.text)
        ambiguous += said.ambiguous
    text = " ".join(_closed(sentence.strip(), marks.full_stop) for sentence in sentences if sentence.strip())
    return Spoken(text, tuple(dict.fromkeys(ambiguous)))


def _with_own_readings(text: str, lexicon: Lexicon, language: Language) -> str:
    first, *rest = _entries(tuple(lexicon), language.spacing != "none").split(
        unicodedata.normalize("NFC", text)
    )
    if not rest:
        return text
    pieces = [first]
    for written, after in zip(rest[::2], rest[1::2], strict=True):
        before = pieces.pop()
        splice = language.splice or (lambda *parts: "".join(parts))
        # Only the words beside a name can change, so the earlier ones are not handled again.
        pieces += [before[:-_BESIDE], splice(before[-_BESIDE:], lexicon[written], after)]
    return "".join(pieces)


@lru_cache(maxsize=8)
def _entries(written: tuple[str, ...], has_spaces: bool) -> re.Pattern[str]:
    """The longest entry wins, and none matches inside a word or a number. A particle may follow."""

    def bounded(entry: str) -> str:
        first, last = entry[0], entry[-1]
        start = r"(?<!\d)(?<!\d[.,])" if first.isdigit() else "(?<![A-Za-zÀ-ɏ])" if first.isalpha() else ""
        if first.isalpha() and not first.isascii() and has_spaces:
            start = r"(?<![^\W\d_])"
        end = r"(?![.,]?\d)" if last.isdigit() else "(?![A-Za-zÀ-ɏ])" if last.isalpha() else ""
        return start + re.escape(entry) + end

    return re.compile(f"({'|'.join(map(bounded, sorted(written, key=len, reverse=True)))})")


def _closed(sentence: str, stop: str) -> str:
    return sentence if sentence.rstrip("\"'”’」』)").endswith(_SENTENCE_ENDS) else sentence + stop
