"""The rules that read one reply: the answer cues, numerals and units of the languages that it may be in."""

import re
from functools import cache

from kobench.languages.language import Language, get_language, reply_languages

# A pattern that ends in `$` reads the text before a candidate; one with `closing`, the text after.
_BEFORE, _AFTER = "{cue}{lead_in}", "{closing}{cue}"
_FRAMES = {
    **dict.fromkeys(("announces", "concludes", "states", "maybe_before"), _BEFORE),
    **dict.fromkeys(("denies_before", "corrects_before", "compared_before"), "{cue}{quotes}{nouns}{quotes}$"),
    **dict.fromkeys(("is_answer", "praises", "is_it", "maybe_after"), _AFTER),
    **dict.fromkeys(("denies_after", "corrects_after", "compared_after"), _AFTER),
    "frames": r"[\s*#]{{0,9}}{cue}[ :*]{{0,9}}",
    "names_a_letter": r"(?:\b{cue}|\d) $",
    "after_a_label": r" {cue}\b",
    "joins": "{closing}(?:[,、/&]|{cue}|{either})? ?{nouns}{quotes}",
    # These are made of other cues.
    "ends": r"{closing}(?:[.!。,;:\n]|$|[-–—(]|{other_stops}|{is_it})",
    "starts": r"[\s#>•]{{0,9}}{lead_in}",
    "line_starts": r"(?:\n|[.!?] )[#•]{{0,9}}{lead_in}",
    "sentence_break": r"[.!?。](?:\s|$)|\n",
}
# The full stops and commas of scripts such as Devanagari, Arabic, Ethiopic, Khmer and Burmese.
OTHER_STOPS = "।॥،؛؟։።፣។၊။"
_OPENING = r"[\s:=\-–—>→\"'“‘(\[「『【]{0,12}"


class Wording:
    """The rules of a few languages, joined. Get one from `reply_wording`, which shares them."""

    def __init__(self, language: Language, languages: tuple[Language, ...]) -> None:
        self.language = language
        self.languages = languages
        self.cues = [record.answers for record in languages if record.answers]
        self._patterns: dict[str, re.Pattern[str]] = {}

    def any_of(self, name: str) -> str:
        """Join the languages' patterns for one field of `AnswerCues` into a group."""
        values = (getattr(cues, name, "") for cues in self.cues)
        patterns = [value for value in values if value and isinstance(value, str)]
        return f"(?:{one_line('|'.join(patterns)) or '(?!)'})"

    def cue(self, name: str) -> re.Pattern[str]:
        """Compile a field of `AnswerCues`, together with what may stand between it and the candidate."""
        if name not in self._patterns:
            nouns = rf"(?:(?:{self.any_of('option_words')}|{self.any_of('articles')})\b ?){{0,2}}"
            pattern = _FRAMES.get(name, "{cue}").format(
                cue=self.any_of(name),
                nouns=nouns,
                lead_in=rf"{_OPENING}{nouns}{_OPENING}$",
                closing=r"[ \"'”’)\]」』】]{0,9}",
                quotes=r"[ \"'“‘(\[]{0,9}",
                other_stops=f"[{OTHER_STOPS}]",
                either=self.any_of("either"),
                is_it=self.any_of("is_it"),
            )
            self._patterns[name] = re.compile(pattern, re.IGNORECASE)
        return self._patterns[name]

    def follows(self, name: str, after: str) -> bool:
        """Tell whether the text after a candidate opens with a cue, which may be a pattern or a function."""
        if self.cue(name).match(after):
            return True
        tests = (getattr(cues, name) for cues in self.cues)
        return any(test(after.lstrip(" \"'”’)]」』】")) for test in tests if callable(test))

    def numerals(self, text: str) -> list[tuple[int, int, str]]:
        """List the start, end and digits of each number that is written in words."""
        readers = {record.numerals for record in self.languages if record.numerals}
        return sorted(numeral[:3] for read in readers for numeral in read(text) if numeral.sure)

    def with_digits(self, text: str) -> str:
        """Write the text's numbers in digits, and the words for minus and per cent as signs."""
        pieces, done = [], 0
        for start, end, digits in self.numerals(text):
            if start >= done:
                pieces += [text[done:start], digits]
                done = end
        text = "".join(pieces) + text[done:]
        for record in self.languages:
            if record.signs:
                text = record.signs(text)
        return text

    def with_units(self, text: str) -> str:
        """Give each unit one name, in a text whose numbers are in digits."""
        for record in self.languages:
            if record.units:
                text = record.units(text)
        return text


_shared = cache(Wording)


def reply_wording(reply: str, language: str) -> Wording:
    """Choose the rules that read a reply to a question in `language`."""
    return _shared(get_language(language), reply_languages(reply, language))


def one_line(pattern: str) -> str:
    """Remove the line breaks and indents that lay a long pattern out."""
    return re.sub(r"\n\s*", "", pattern)
