"""Writes text as the words that a speaker would say, and counts their syllables."""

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
    """A text as it is said."""

    text: str
    # Pieces of the written text, such as "3번", whose reading in `text` is only the likelier of several.
    ambiguous: tuple[str, ...] = ()


def has_verbalizer(language: str) -> bool:
    """Tell whether the language has rules that put numbers into words."""
    return get_language(language_code(language)).read_aloud is not None


def verbalize(text: str, language: str, lexicon: Lexicon | None = None) -> Spoken:
    """Write a text as it is said. A language with no rules keeps its digits, and lists them as ambiguous."""
    record = get_language(language_code(language))
    if lexicon:
        text = _with_lexicon(text, lexicon, record)
    if record.read_aloud is None:
        return Spoken(text, tuple(dict.fromkeys(_UNREAD.findall(text))))
    words, ambiguous = record.read_aloud(text)
    return Spoken(words, tuple(dict.fromkeys(ambiguous)))


def speak_options(
    question: str, options: Sequence[str], language: str, lexicon: Lexicon | None = None
) -> Spoken:
    """Write a question and its options as they are said, each option after its letter: 에이, 서울."""
    asked = verbalize(question, language, lexicon)
    if not options:
        return asked
    record = get_language(language_code(language))
    sentences, ambiguous = [asked.text], list(asked.ambiguous)
    labels = (*record.option_labels, *ascii_uppercase[len(record.option_labels) :])
    for letter, option in zip(labels, options, strict=False):
        said = verbalize(option.strip(), language, lexicon)
        sentences.append(verbalize(letter, language).text + record.comma + said.text)
        ambiguous += said.ambiguous
    text = " ".join(_closed(sentence.strip(), record.full_stop) for sentence in sentences if sentence.strip())
    return Spoken(text, tuple(dict.fromkeys(ambiguous)))


def _with_lexicon(text: str, lexicon: Lexicon, language: Language) -> str:
    """Replace each of the lexicon's entries with its reading, and make the words beside it agree."""
    entries = _entries(tuple(lexicon), language.spacing != "none")
    first, *rest = entries.split(unicodedata.normalize("NFC", text))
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
    """Compile a pattern for a lexicon's entries. The longest wins, and none matches inside a word."""

    def bounded(entry: str) -> str:
        first, last = entry[0], entry[-1]
        start = end = ""
        if first.isdigit():
            start = r"(?<!\d)(?<!\d[.,])"
        elif first.isalpha():
            start = r"(?<![^\W\d_])" if has_spaces and not first.isascii() else "(?<![A-Za-zÀ-ɏ])"
        if last.isdigit():
            end = r"(?![.,]?\d)"
        elif last.isalpha():
            end = "(?![A-Za-zÀ-ɏ])"  # a Korean particle may follow
        return start + re.escape(entry) + end

    return re.compile(f"({'|'.join(map(bounded, sorted(written, key=len, reverse=True)))})")


def _closed(sentence: str, stop: str) -> str:
    return sentence if sentence.rstrip("\"'”’」』)").endswith(_SENTENCE_ENDS) else sentence + stop


_ONE_EACH = re.compile(r"[가-힣ぁ-ゖァ-ヺー]")
_SMALL_KANA = re.compile("[ぁぃぅぇぉゃゅょァィゥェォャュョ]")
_HAN = re.compile("[\u3400-\u9fff々〇]")
_WORD = re.compile("[a-zßæøœłđıа-яё]+")
_VOWELS = re.compile("[aeiouyæøœı]+|[аеиоуыэюя]")
_DIGIT_SYLLABLES = 2


def count_syllables(text: str, language: str) -> float | None:
    """Count the syllables that a text takes to say: moras in Japanese, and vowel groups in an alphabet.

    None where most of the text is in a script that these rules cannot read.
    """
    text = unicodedata.normalize("NFKC", verbalize(text, language).text).lower()
    bare = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))
    words, blocks, han = _WORD.findall(bare), _ONE_EACH.findall(bare), _HAN.findall(bare)
    if 2 * (sum(map(len, words)) + len(blocks) + len(han)) < sum(map(str.isalpha, bare)):
        return None
    return (
        len(blocks)
        - len(_SMALL_KANA.findall(bare))
        + len(han) * get_language(language).han_syllables
        + sum(_in_word(word, language) for word in words if _VOWELS.search(word))
        + sum(map(str.isdecimal, bare)) * _DIGIT_SYLLABLES
    )


def _in_word(word: str, language: str) -> int:
    silent = bool(re.search(get_language(language).silent_ending, word[-4:]))
    return max(1, len(_VOWELS.findall(word)) - silent)
