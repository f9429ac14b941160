"""Written text into the words that a speaker would say, by deterministic rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from string import ascii_uppercase

from kobench.languages.detect import language_code

_READERS = {"ko": "kobench.languages.ko.aloud.reader", "en": "kobench.languages.en.aloud"}
_SENTENCE_ENDS = (".", "?", "!", "。", "？", "！", "…", ":")


@dataclass(frozen=True)
class Spoken:
    text: str
    # Pieces of the written text, such as "3번", whose reading in `text` is only the likelier of several.
    ambiguous: tuple[str, ...] = ()


def has_verbalizer(language: str) -> bool:
    return language_code(language) in _READERS


def verbalize(text: str, language: str) -> Spoken:
    """The text as it is said. A language with no rules keeps its text: the voice then reads the digits."""
    if not has_verbalizer(language):
        return Spoken(text)
    module = import_module(_READERS[language_code(language)])
    read_aloud: Callable[[str], tuple[str, list[str]]] = module.read_aloud
    words, ambiguous = read_aloud(text)
    return Spoken(words, tuple(dict.fromkeys(ambiguous)))


def speak_options(question: str, options: Sequence[str], language: str) -> Spoken:
    """The question, then each option after its letter: "... 에이, 서울. 비, 부산."."""
    asked = verbalize(question, language)
    if not options:
        return asked
    comma, stop = ("、", "。") if language_code(language) in ("ja", "zh") else (", ", ".")
    sentences, ambiguous = [asked.text], list(asked.ambiguous)
    for letter, option in zip(ascii_uppercase, options, strict=False):
        said = verbalize(option.strip(), language)
        sentences.append(verbalize(letter, language).text + comma + said.text)
        ambiguous += said.ambiguous
    text = " ".join(_closed(sentence.strip(), stop) for sentence in sentences if sentence.strip())
    return Spoken(text, tuple(dict.fromkeys(ambiguous)))


def _closed(sentence: str, stop: str) -> str:
    return sentence if sentence.rstrip("\"'”’」』)").endswith(_SENTENCE_ENDS) else sentence + stop
