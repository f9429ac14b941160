"""English sentences and words, counted as IFEval's official scorer counts them with NLTK."""

import re

from kobench.languages.language import InstructionRules

_ABBREVIATIONS = re.compile(
    r"mrs?|ms|dr|prof|st|jr|sr|gen|col|lt|sen|rep|vs|inc|corp|co|ltd|ave|ft|jan|feb|aug|sept?|oct|nov|dec"
    r"|[ap]\.m|u\.[skn]|u\.s\.a|d\.c|ph\.d|n\.y|l\.a"
)
_SENTENCE_STARTERS = re.compile(r"(?:The|He|It|In|But|This|These|However|Many|Most|Some|When|If|So)\b")
_ENDING = re.compile(r"[.?!](?=[)\";}\]*:@'({\[]|\s+\S)")
_NUMBER = re.compile(r"-?[.,]?\d[\d,.-]*")
_WORD_BEFORE = re.compile(r"[^\s(\"`{\[*]*\Z")
_CLOSERS = re.compile(r"[\"')\]}]*\s*")
_BETWEEN_WORDS = re.compile(
    r"[\s,;:@#$%&?!()\[\]{}<>\"*“”‘’«»`]|--|\.{2,}|(?=n't\b|(?<=\w)'(?:s|m|d|ll|re|ve)\b)", re.IGNORECASE
)
_NEARBY = 40


def count_sentences(text: str) -> int:
    """Count sentences as Punkt does: a line break ends nothing, and a list's `1.` ends a sentence."""
    text = text.strip()
    count, start = 0, 0
    for mark in _ENDING.finditer(text):
        closers = _CLOSERS.match(text, mark.end())
        end = closers.end() if closers else mark.end()
        before = text[max(0, mark.start() - _NEARBY) : mark.start()]
        if mark[0] != "." or _period_ends_sentence(before, text[end : end + _NEARBY]):
            count, start = count + 1, end
    return count + (start < len(text))


def _period_ends_sentence(before: str, after: str) -> bool:
    last_word = _WORD_BEFORE.search(before)
    word = last_word[0].lower() if last_word else ""
    if word.endswith(".") or _ABBREVIATIONS.fullmatch(word):
        return bool(_SENTENCE_STARTERS.match(after))
    if len(word) == 1 and word.isalpha():
        if after[:1].islower():
            return False
        is_initial = before[-1].isupper() and after[:1].isalpha()
        return not is_initial or bool(_SENTENCE_STARTERS.match(after))
    return not (_NUMBER.fullmatch(word) and after[:1].islower())


def count_capital_words(text: str) -> int:
    """Count words in capitals. As in the Penn Treebank, `DON'T` is two words and `WELL-KNOWN` is one."""
    return sum(word.isupper() for word in _BETWEEN_WORDS.split(text))


INSTRUCTIONS = InstructionRules(count_sentences=count_sentences, is_official=True)
