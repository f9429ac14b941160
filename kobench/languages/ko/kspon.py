"""Transcripts without their transcribers' marks, as KsponSpeech and AI Hub write them."""

import re
import unicodedata
from typing import Literal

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
