"""Transcripts made comparable, so that only what was heard differently counts as an error."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from rapidfuzz.distance.Levenshtein import distance

from kobench.languages.detect import language_code
from kobench.languages.language import Language, get_language
from kobench.languages.phrases import fold

_CONTROL_TOKEN = re.compile(r"<\|[^|<>]*\|>")
_NOT_A_LETTER = re.compile(r"[^\w ]|_")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
# A transcriber's note or a gloss, which nobody said. Whisper's English normalizer drops them too.
# NIKL puts hyphens around a word that was broken off, which a recognizer may or may not write.
_NOTE = re.compile(r"[(（][^()（）]*[)）]|\[[^\[\]]*\]|<[^<>]*>|【[^【】]*】|-(?<!\S-)[가-힣]+-(?!\S)")
_MAY_HAVE_MARKS = re.compile(r"[(<{&@#%]")
# A corpus's mark around words that were said: AI Hub's (SP:word), NIKL's ((word)) and <LAUGH-word>.
_MARKED_WORDS = re.compile(r"\((?:SP|FP|SN|NO|N|O):([^()]*)\)|\(\((?!x+\))([^()]*)\)\)|<LAUGH-([^<>]*)>")
# A mark that stands for no word: a sound, a name that was masked, or syllables that nobody caught.
_MARK = re.compile(
    r"\{[^{}\"]*\}|\(\(x+\)\)|&[a-z-]+\d*&|#@[^#\s]+#|(?<!\S)(?:@(?:웃음|목청|박수|노래)|%HESITATION)(?!\w)"
)
# A reply that many times as long as its reference is no other spelling of it.
_MOST_TIMES_LONGER = 6
_MOST_LENGTH_DIFFERENCE = 0.1


def normalize_transcript(text: str, language: str, *, as_written: bool = False) -> str:
    """Put a transcript in lower case, with single spaces and no punctuation or corpus marks.

    Unless `as_written`, notes in brackets and fillers go too.
    """
    rules = get_language(language)
    if _MAY_HAVE_MARKS.search(text):
        text = _CONTROL_TOKEN.sub(" ", text)
        text = _MARK.sub(" ", _MARKED_WORDS.sub(lambda marked: marked[marked.lastindex or 0], text))
    if rules.normalize:
        return rules.normalize(text)
    if not as_written:
        text = _without_notes(text, rules)
    text = rules.one_script(unicodedata.normalize("NFKC", text).lower())
    if "," in text:
        text = _THOUSANDS_COMMA.sub("", text)
    return " ".join(_NOT_A_LETTER.sub(_replacement, text).split())


# Each text comes here twice in a row: to be normalized, and to see whether it has another spelling.
@lru_cache(maxsize=8)
def _without_notes(text: str, rules: Language) -> str:
    return _NOTE.sub("", rules.without_fillers(text))


def _replacement(match: re.Match[str]) -> str:
    """Choose what takes the place of a character that is no letter: itself, nothing or a space."""
    mark, text, at = match[0], match.string, match.start()
    kind = unicodedata.category(mark)
    if kind[0] == "M":  # a vowel sign in Thai or Hindi
        return mark
    if mark == "." and text[at - 1 : at].isdigit() and text[at + 1 : at + 2].isdigit():
        return mark
    # A particle follows a closing quote or bracket without a space.
    return "" if kind in ("Cf", "Pe", "Pf") or mark in "'\">" else " "


def other_spellings(reference: str, reply: str, language: str) -> Iterator[tuple[str, str]]:
    """Yield the two texts normalized in other ways, so that the same speech may compare equal: 3개, 세 개."""
    rules = get_language(language)
    if len(reply) > _MOST_TIMES_LONGER * (len(reference) + 10):
        return
    if not rules.normalize and any(_without_notes(text, rules) != text for text in (reference, reply)):
        first, second = (normalize_transcript(text, language, as_written=True) for text in (reference, reply))
        yield first, second
    if rules.respell:
        for first, second in rules.respell(reference, reply):
            yield normalize_transcript(first, language), normalize_transcript(second, language)


def clip_error_rate(written: str, spoken: str, transcript: str, language: str) -> float:
    """Measure how far a transcript is from the synthesized text, as the CER (0 to 100) of how both sound.

    A recognizer writes 세 개 as 3개 and 디엔에이 as DNA, so its transcript is read aloud by the same rules.
    Where those rules and `spoken` chose different readings of 3번, the written text settles it.
    """
    rules = get_language(language_code(language))
    spoken = spoken or written
    transcript = _with_capitals_of(written, transcript)
    rates = []
    spellings = [_as_said]
    if rules.normalize:
        spellings.append(_as_normalized)
    for spell in spellings:
        said, heard, source = (_letters(spell(text, rules), rules) for text in (spoken, transcript, written))
        rates.append(_error_rate(said, heard))
        # A written text that lacks part of the speech, such as the options, must not excuse a cut-off clip.
        if not said.startswith(source) and len(source) >= (1 - _MOST_LENGTH_DIFFERENCE) * len(said) - 1:
            rates.append(_error_rate(source, heard))
    return min(rates)


def _error_rate(reference: str, heard: str) -> float:
    if not reference or not heard:
        return 0.0 if reference == heard else 100.0
    return min(100.0, 100 * distance(reference, heard) / len(reference))


def _with_capitals_of(written: str, transcript: str) -> str:
    acronyms = set(re.findall(r"(?<![A-Za-z])[A-Z]{2,}(?![A-Za-z])", written))
    return re.sub(
        "[A-Za-z]{2,}", lambda word: word[0].upper() if word[0].upper() in acronyms else word[0], transcript
    )


def _as_said(text: str, rules: Language) -> str:
    if rules.read_aloud:
        said = rules.read_aloud(text)[0]
    else:
        said = unicodedata.normalize("NFKC", text)
    return said.translate(rules.homophones)


def _as_normalized(text: str, rules: Language) -> str:
    """Apply Whisper's normalizer, which also equates "Mr." with "mister", and the ways to say 2024."""
    # It would delete whatever is in brackets, which the voice has read out.
    return normalize_transcript(re.sub(r"[()\[\]<>]", " ", text), rules.code)


def _letters(text: str, rules: Language) -> str:
    """Drop case, spaces and punctuation. Vowel signs stay, as do accents that tell words apart."""
    bare = fold(unicodedata.normalize("NFKC", text.casefold()), rules.accents_matter)
    return "".join(letter for letter in bare if unicodedata.category(letter)[0] in "LMN")
