"""Text reduced to what makes it the same text."""

import re
import unicodedata

from kobench.core.items import Item

# Signs, points and slashes beside a digit are part of a number: -1, 1.5 and 1/5 are not 1 and 15.
_SPACE_OR_PUNCTUATION = re.compile(r"\s|[,!?'\"“”‘’…。、]|(?<!\d)[.:;·](?!\d)|\.(?!\d)")
_LONGEST_CODE = 4


def squeezed(text: str) -> str:
    """Remove case, spacing and sentence punctuation from a text. Symbols stay, as `C` is not `C++`."""
    return _SPACE_OR_PUNCTUATION.sub("", unicodedata.normalize("NFC", text).casefold())


def option_form(option: str) -> str:
    """Reduce an option to what makes it the same option. `Aa` is not `aa`, and `?` can be one."""
    form = squeezed(option)
    return "".join(option.split()) if not form or (form.isascii() and len(form) <= _LONGEST_CODE) else form


def is_about_recording(item: Item) -> bool:
    """Say whether the audio is the question's subject, and not the question read aloud."""
    is_passage = bool(item.facts.original_audio or item.facts.evidence_quartile)
    asks_in_text = bool(item.instruction) and (item.spoken is None or is_passage)
    return asks_in_text or not item.question or item.task in ("asr", "translation", "speaker", "language_id")
