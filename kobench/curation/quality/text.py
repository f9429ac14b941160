"""Text reduced to what makes it the same text."""

import re
import unicodedata

# Signs, points and slashes beside a digit are part of a number: -1, 1.5 and 1/5 are not 1 and 15.
_ASIDE = re.compile(r"\s|[,!?'\"“”‘’…。、]|(?<!\d)[.:;·](?!\d)|\.(?!\d)")


def squeezed(text: str) -> str:
    """Without case, spacing and sentence punctuation. Symbols stay: `C` is not `C++`."""
    return _ASIDE.sub("", unicodedata.normalize("NFC", text).casefold())
