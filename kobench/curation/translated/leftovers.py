"""Finding words of the source that a translation should not have kept."""

import re
import unicodedata

from kobench.languages.detect import detect_language

# Quoted text, code and addresses are often meant to stay as they are.
_KEPT = re.compile(
    r"```.*?```|`[^`]*`|\"[^\"]*\"|“[^”]*”|‘[^’]*’|「[^」]*」|\([^)]*\)|(?<!\S)\S+(?:://|@)\S+", re.DOTALL
)
_LATIN_RUN = re.compile(r"[A-Za-z][A-Za-z'’-]*(?:[ ,]+[A-Za-z][A-Za-z'’-]*)*")
_WORD = re.compile(r"[^\W\d_]+")
_ORDINARY_WORD = re.compile(r"\b[A-Za-z][a-z]{3,}\b")
# Notation that every language writes this way.
_NOTATION = {"kcal", "mmol", "sqrt", "frac", "sinh", "cosh", "tanh", "null", "true", "false"}
_CODE = re.compile(
    r"\b(?:SELECT|INSERT|UPDATE|DELETE|CREATE)\b|^(?:git|sudo|pip|npm|docker|grep|chmod|mkdir|def|import) "
    r"|^for \w+ in range\b"
)
_BEFORE_CODE = re.compile(r"(?:[=<>{_\\]|--|[A-Za-z]\.) ?$")
_AFTER_CODE = re.compile(r" ?[=<>{}_]|\.[a-z]| -+\w")
# A title, whose small words alone are in lower case, or a species.
_NAME = re.compile(
    r"[A-Z]\S*(?: (?:[A-Z]\S*|a|an|the|of|and|in|on|to|for|with|it|is|at|from))* [A-Z]\S*"
    r"|[A-Z][a-z]+ [a-z]+(?:us|um|is|ens|ae|[aio]|aster|ex)"
)
# The words around a stretch that the source talks about, so that it has to stay.
_MENTIONED = (
    r"(?:[Ww]hat does (?:the \w+ )?{0} (?:do|mean|print|show|return|output|list)"
    r"|[Ww]hat {0} (?:does|means|prints|returns)"
    r"|(?:command|idiom|phrase|expression|keywords?|function|method|statement|proverb|saying|error) {0})\b"
)
_COPIED_WORDS = 4


def leftover(source: str, translation: str, item_text: str) -> str | None:
    """Find a stretch that looks untranslated. Names, titles, acronyms, code and formulas do not count.

    `item_text` is all of the translated item, which shows whether its language shares the alphabet.
    """
    text = _KEPT.sub(" ", translation)
    for quoted in _KEPT.findall(source):
        if not quoted.startswith("("):
            text = text.replace(quoted[1:-1] or quoted, " ")
    if not has_other_script(item_text):
        is_copy = source == translation == item_text.partition("\n")[0] and _ORDINARY_WORD.search(text)
        return translation if is_copy else _copied(source, text)
    is_mixed = has_other_script(translation)
    return _latin(source, text if is_mixed else translation, is_mixed)


def left_in_english(source: str, translation: str) -> str | None:
    """The first word of another script that a translation into English copied, outside quotation marks."""
    words = _WORD.findall(_KEPT.sub(" ", translation))
    return next((word for word in words if has_other_script(word) and word[-2:] in source), None)


def has_other_script(text: str) -> bool:
    """Whether the text has a letter that is neither Latin nor, as in a formula, Greek."""
    names = (unicodedata.name(char, "") for char in set(text) if char.isalpha())
    return any("LATIN" not in name and "GREEK" not in name for name in names)


def _latin(source: str, text: str, is_mixed: bool) -> str | None:
    """The first run of English words in a text of another script. `is_mixed`: it has that script too."""
    for match in _LATIN_RUN.finditer(text):
        run = match[0]
        before = text[max(0, match.start() - 3) : match.start()]
        after = text[match.end() : match.end() + 4]
        is_code = _CODE.search(run) or _BEFORE_CODE.search(before) or _AFTER_CODE.match(after)
        # A name is part of the sentence around it, so a particle follows it.
        is_name = _NAME.fullmatch(run) and has_other_script(after[:1])
        if is_mixed and (is_code or is_name or re.search(_MENTIONED.format(re.escape(run)), source)):
            continue
        words = [word for word in _ORDINARY_WORD.findall(run) if word.lower() not in _NOTATION]
        lower_case = [word for word in run.split() if word.islower() and len(word) > 1]
        # One small word is enough where the stretch is the source's own: "in South Korea".
        least = 1 if " " in run and run in source else 2
        if words and (not is_mixed or len(lower_case) >= least):
            return str(run)
    return None


def _copied(source: str, text: str) -> str | None:
    """Where the alphabet is shared, English shows as ordinary words copied in a row."""
    original, words = " ".join(_WORD.findall(source)), _WORD.findall(text)
    for start in range(len(words) - _COPIED_WORDS + 1):
        stretch = words[start : start + _COPIED_WORDS]
        ordinary = sum(word.islower() and len(word) > 1 for word in stretch)
        if ordinary >= _COPIED_WORDS - 1 and " ".join(stretch) in original:
            return " ".join(stretch)
    return text.strip() if len(words) > _COPIED_WORDS and detect_language(text) == "en" else None
