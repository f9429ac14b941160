"""Finding English that a translation should not have kept."""

import re
import unicodedata

from kobench.languages.detect import detect_language

# Quoted text, code and addresses are often meant to stay as they are.
_KEPT = re.compile(
    r"```.*?```|`[^`]*`|\"[^\"]*\"|“[^”]*”|‘[^’]*’|「[^」]*」|\([^)]*\)|\S+://\S+|\S+@\S+", re.DOTALL
)
_LATIN_RUN = re.compile(r"[A-Za-z][A-Za-z'’-]*(?:[ ,]+[A-Za-z][A-Za-z'’-]*)*")
_WORD = re.compile(r"[^\W\d_]+")
_ORDINARY_WORD = re.compile(r"\b[A-Za-z][a-z]{3,}\b")
# Notation that every language writes this way.
_NOTATION = {"kcal", "mmol", "sqrt", "frac", "sinh", "cosh", "tanh", "null", "true", "false"}
_LATIN_SCRIPT = {
    *(
        "af",
        "az",
        "ca",
        "cs",
        "cy",
        "da",
        "de",
        "es",
        "et",
        "eu",
        "fi",
        "fil",
        "fr",
        "ga",
        "gl",
        "ha",
        "hr",
        "hu",
        "id",
    ),
    *(
        "is",
        "it",
        "lt",
        "lv",
        "ms",
        "nb",
        "nl",
        "no",
        "pl",
        "pt",
        "ro",
        "sk",
        "sl",
        "sq",
        "sv",
        "sw",
        "tl",
        "tr",
        "uz",
    ),
    *("vi", "yo", "zu"),
}
_COPIED_WORDS = 4


def leftover_english(source: str, translation: str, language: str) -> str | None:
    """The first stretch that looks untranslated. Names, acronyms and formulas do not count."""
    text = _KEPT.sub(" ", translation)
    return _copied(source, text) if language in _LATIN_SCRIPT else _latin(source, text, translation)


def _latin(source: str, text: str, whole: str) -> str | None:
    has_own_script = any(
        each.isalpha() and not unicodedata.name(each, "").startswith(("LATIN", "GREEK")) for each in whole
    )
    for run in _LATIN_RUN.findall(text if has_own_script else whole):
        words = [word for word in _ORDINARY_WORD.findall(run) if word.lower() not in _NOTATION]
        lower_case = [word for word in run.split() if word.islower() and len(word) > 1]
        # One small word is enough where the stretch is the source's own: "in South Korea".
        least = 1 if " " in run and run in source else 2
        if words and (not has_own_script or len(lower_case) >= least):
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
