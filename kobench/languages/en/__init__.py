"""English."""

import re

from kobench.languages.en import answers, counting, numbers, refusals, transcripts
from kobench.languages.language import Language

_ARTICLE = re.compile(r"(?<![\w'’])(?P<a>[Aa])n? (?P<quote>[\"'“‘]?)\Z")
_VOWEL_SOUND = re.compile(r"(?!uni|us[aeu]|eu|one\b|once)[aeiou]|hour|hon[eo]|heir", re.IGNORECASE)
_CLIP = r"(?:the|this|your) (?:given |provided )?(?:audio(?: clip| file| recording)?|speech|recording|clip)"
_PREAMBLE = (
    r"(?:(?:sure|certainly|of course|okay)[,.!] )?(?:here(?:'s| is) )?(?:"
    r"(?:(?:the|a) )?(?:\w+ )?(?:transcription|transcript|transcribed (?:text|speech)|translation)"
    rf"(?: (?:of|for|from) {_CLIP})?(?: (?:in|into) \w+)?"
    rf"|the (?:\w+ )?(?:content|text|words?|speech|sentence) (?:spoken )?(?:of|in|from) {_CLIP}"
    rf"|(?:the|this) (?:audio(?: clip)?|speaker(?: in {_CLIP})?) (?:says|states)"
    r")(?: is| are| reads)?(?: as follows)?"
)


def read_aloud(text: str) -> tuple[str, list[str]]:
    """Give the text as it is said, and the pieces that a voice would skip."""
    from kobench.languages.en import aloud  # it loads ICU, which scoring does not need

    return aloud.read_aloud(text)


def _splice(before: str, name: str, after: str) -> str:
    article = _ARTICLE.search(before)
    if article:
        ending = "n" if _VOWEL_SOUND.match(read_aloud(name)[0]) else ""
        before = f"{before[: article.start()]}{article['a']}{ending} {article['quote']}"
    return before + name + after


LANGUAGE = Language(
    "en",
    accents_matter=False,
    read_aloud=read_aloud,
    splice=_splice,
    silent_ending="(?:[aeiouy]le|[^aeiouyl]e|[^aeiouydt]ed|[^aeiouycghlsxz]es)$",
    normalize=transcripts.normalize,
    respell=transcripts.respell,
    preamble=_PREAMBLE,
    answers=answers.CUES,
    refusals=refusals.CUES,
    instructions=counting.INSTRUCTIONS,
    numerals=numbers.numerals,
    signs=numbers.signs,
    units=numbers.units,
    aliases=answers.aliases,
    numbers=numbers.amounts,
    negation=numbers.NEGATION,
    bounds=numbers.BOUNDS,
    unit_sizes=numbers.UNIT_SIZES,
)
