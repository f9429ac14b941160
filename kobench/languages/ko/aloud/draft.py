"""A text on its way from written to spoken, and the pieces that all the rules share."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

# Two Unicode noncharacters mark where new words start (a space may be needed) and where they end (the
# particle that follows may have to change). The reader settles and removes them last.
START, END = "\ufdd0", "\ufdd1"
# A third asks for a comma after the word before, unless it has punctuation already.
PAUSE = "\ufdd2"

NUMBER = r"(?>\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?+"
_CONTEXT = 30

Match = re.Match[str]


@dataclass
class Draft:
    text: str
    ambiguous: list[str] = field(default_factory=list)

    def doubt(self, written: str) -> None:
        """Note that the reading chosen for `written` is a guess."""
        self.ambiguous.append(unmarked(written).strip())


Rule = Callable[[Draft], None]


def rule(pattern: str) -> Callable[[Callable[[Match, Draft], str | None]], Rule]:
    """Make a rule of a function that gives each match's replacement, or None to leave it."""
    compiled = re.compile(pattern)

    def decorate(read: Callable[[Match, Draft], str | None]) -> Rule:
        def apply(draft: Draft) -> None:
            def replace(match: Match) -> str:
                words = read(match, draft)
                return match[0] if words is None else words

            draft.text = compiled.sub(replace, draft.text)

        return apply

    return decorate


def said(words: str) -> str:
    return START + words + END


def unmarked(text: str) -> str:
    return text.replace(START, "").replace(END, "").replace(PAUSE, "")


def before(match: Match) -> str:
    return unmarked(match.string[max(0, match.start() - _CONTEXT) : match.start()])


def after(match: Match) -> str:
    return unmarked(match.string[match.end() : match.end() + _CONTEXT])


def near(match: Match, cue: str) -> bool:
    return bool(re.search(cue, f"{before(match)} {after(match)}"))


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of the words, in which the longest wins."""
    return "(?:" + "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word)))) + ")"


def table(entries: str) -> dict[str, str]:
    """Read "kg 킬로그램, l|L 리터": spellings split by bars, then their reading."""
    pairs = (entry.strip().split(" ", 1) for entry in entries.split(","))
    return {spelling: reading for spellings, reading in pairs for spelling in spellings.split("|")}


def wordlist(words: str) -> tuple[str, ...]:
    return tuple(words.split())
