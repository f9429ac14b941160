"""A passage cut into the sentences that are voiced one by one."""

import re

from kobench.curation.voicing.voicer import has_words

_CLOSERS = "\"'”’)\\]」』"
_BREAK = re.compile(f"[.!?…]+[{_CLOSERS}]*\\s+|[。！？]+[{_CLOSERS}]*\\s*|\\s*\\n\\s*")
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:[A-Z]|Mrs?|Ms|Drs?|Prof|Sra?|Jr|St|Mt|Gen|Lt|Capt|No|vs|e\.g|i\.e)\Z"
)
# A quotation's sentence goes on after it: “어디야?” 하고 물었다.
_GOES_ON = re.compile(r"[a-zà-ÿ]|(?:이?라고|이?라며|이?라는|하고|하며|하는|고) |と")
_LONGEST_ABBREVIATION = 6


def split_sentences(text: str) -> list[str]:
    """Every word of the text is in exactly one of them, in order."""
    sentences, start = [], 0
    for found in _BREAK.finditer(text):
        piece, rest = text[start : found.end()], text[found.end() :]
        if _ends_sentence(text, found) and has_words(piece) and has_words(rest):
            sentences.append(piece)
            start = found.end()
    return [" ".join(sentence.split()) for sentence in (*sentences, text[start:]) if sentence.strip()]


def _ends_sentence(text: str, found: re.Match[str]) -> bool:
    before = text[max(0, found.start() - _LONGEST_ABBREVIATION) : found.start()]
    after = text[found.end() : found.end() + 1]
    if found[0].count("\n") > 1:
        return True
    if found[0].strip() == ".":
        # 1950. 6. 25. is one date.
        in_date = before[-1:].isdigit() and (after.isdigit() or not after.isascii())
        return not (_ABBREVIATION.search(before) or in_date or after.islower())
    return not _GOES_ON.match(text, found.end())
