"""What two Korean transcripts of the same speech may differ in: transcribers' marks, fillers and numbers."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from kobench.languages.ko.numbers import digit_by_digit, native, read_number

# Spelling and pronunciation, with the mark of the whole word. Transcribers sometimes leave the slash out.
_DUAL = re.compile(
    r"\((?=[^()]*+\)\s*+/|[\dA-Za-z][^()]*+\)\([가-힣 ]++\))([^()]*+)\)\s*+/?\s*+\(([^()]*+)\)([+*/](?!\S))?"
)
# Breath, laughter, overlap, noise and unintelligible speech.
_TAG = re.compile(r"(?<![A-Za-z0-9/])(?:[blonu]/)++(?![A-Za-z0-9])")
# A repeated, unclear or filler word.
_MARK = re.compile(r"(?<=[가-힣])[+*/]++(?=[\s.,?!]|$)|(?<=[가-힣][.,?!])[+*/](?!\S)")
# Words that nobody caught, speech over speech, masked names, and notes such as `(박수)`.
_DOUBT = re.compile(r"(?<![A-Za-z0-9])[ou]/(?![A-Za-z0-9](?!/))|[가-힣]\*|[(\[{<@]|&\w+&|#\w+#")


def clean_transcript(text: str, dual_form: Literal["spelling", "pronunciation"] = "spelling") -> str:
    """Remove the transcriber's marks, and keep one half of each pair such as `(3개)/(세 개)`."""
    text = _DUAL.sub(r"\1" if dual_form == "spelling" else r"\2", unicodedata.normalize("NFC", text))
    return " ".join(_MARK.sub("", _TAG.sub(" ", text.replace("\0", " "))).split())


def is_exact(text: str) -> bool:
    """Tell whether no mark says that the transcript misses words, or holds some that were not said."""
    return not _DOUBT.search(_DUAL.sub(r"\2\3", unicodedata.normalize("NFC", text)))


# The counterparts of the "um", "uh" and "hmm" that Whisper's English normalizer drops.
_FILLER = re.compile(r"(?<!\S)(?:으*음+|어+|흠+|엄)(?![^\s,.…~?!])")
_MARKED = re.compile("[/+]")
_NOT_SPELLED_OUT = re.compile(r"[0-9A-Za-z%]+")
# Reading aloud is slow, so only these words are read, with the next one where that may be their counter.
_TO_READ = re.compile(r"(?<!\S)(?:\S*[0-9%] |\S*[A-Za-z] (?=[0-9A-Za-z]))++\S*|(?<!\S)(?=\S*[0-9A-Za-z%])\S+")
_NUMBER = re.compile(
    r"(?<![\d.,])(\d{1,3}(?:,\d{3}){1,4}|\d{1,16})(\.\d{1,16})?(?![\d.,]\d|\d)(?= ?([가-힣]?))"
)


def without_fillers(text: str) -> str:
    """Remove fillers such as 음 and 어, and a transcriber's marks."""
    if _MARKED.search(text):
        text = clean_transcript(text)
    return _FILLER.sub("", text)


def respell(first: str, second: str) -> Iterator[tuple[str, str]]:
    """Yield both texts with numbers and Latin letters as they are said, if they write them differently."""
    if ")/(" in first:
        yield clean_transcript(first, "pronunciation"), second
        first = clean_transcript(first)
    if _NOT_SPELLED_OUT.findall(first) == _NOT_SPELLED_OUT.findall(second):
        return
    yield _said(first), _said(second)
    matched = _as_read_in(first, second), _as_read_in(second, first)
    if matched != (first, second):
        yield _said(matched[0]), _said(matched[1])


def _said(text: str) -> str:
    return _TO_READ.sub(lambda words: _read_aloud(words[0]), text)


@lru_cache(maxsize=50_000)
def _read_aloud(words: str) -> str:
    from kobench.languages.ko.aloud import read_aloud

    return read_aloud(words)[0]


def _as_read_in(text: str, other: str) -> str:
    """Write each number as the other text reads it: 30명 is 서른 명, but 삼십 명 is right too."""
    spoken = other.replace(" ", "")

    def read(number: re.Match[str]) -> str:
        whole, written = number[1].replace(",", ""), number[0]
        readings = [read_number(written), read_number(written).replace("점", "쩜")]
        if not number[2]:
            readings += [native(int(whole)), native(int(whole), before_counter=False)]
            readings += [digit_by_digit(whole), digit_by_digit(whole, "공")]
            if whole.startswith("1"):
                readings.append(f"일{readings[0]}")  # 일백 for 백
        heard = [words for words in readings if words and words.replace(" ", "") + number[3] in spoken]
        return max(heard, key=len, default=written)

    return _NUMBER.sub(read, text)
