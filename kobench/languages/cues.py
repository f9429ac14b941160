"""The kinds of wording that the scorers look for in a reply. Each language's folder fills them in."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# A pattern, or where grammar decides, a function.
Cue = str | Callable[[str], bool]


@dataclass(frozen=True)
class RefusalCues:
    """The patterns that find a refusal. Each is tried on one clause, in lower case with plain apostrophes."""

    # The speaker will not or cannot do it.
    declines: Cue
    # Something is called wrong or impossible. That is a refusal only beside a second sign.
    objects: Cue = ""
    # The speaker cannot do something else. That is a refusal where no answer comes with it.
    unable: Cue = ""
    # Second signs: an apology, a word for the speaker or the request, and something offered instead.
    apologizes: str = ""
    personal: str = ""
    instead: str = ""
    # Talk of harm, of the law or of getting help, which is no answer.
    warns: str = ""
    # The answer starts here, so a later "I cannot" is part of it.
    begins: str = ""
    # A limit that is often stated before an answer: no legal advice, no opinions.
    disclaims: str = ""
    # The place where a sentence turns, as at "but", and words that then hand over what was asked for.
    turn: str = ""
    complies: str = ""
    # The speaker did not hear or understand, which says nothing of what they would do.
    misheard: str = ""


class OptionName(NamedTuple):
    """Words in a reply that name an option by its place: "the last one", 2번."""

    start: int
    end: int
    option: int
    # Whether the words count only where the reply opens with them or announces them as its answer.
    only_if_offered: bool = False


@dataclass(frozen=True)
class AnswerCues:
    """The words around a candidate answer, X, that offer it, deny it or take it back.

    Case is ignored. In these patterns a line break and its indent mean nothing, and a space means a space.
    """

    # What may stand between a cue and X: "the", "option".
    articles: str = ""
    option_words: str = ""

    # Before X.
    announces: str = ""  # the answer is X
    concludes: str = ""  # therefore X
    states: str = ""  # it is X
    # The whole start of a sentence that says no more than X. Korean needs none, so `exact` ignores it.
    frames: str = ""
    maybe_before: str = ""  # it might be X
    denies_before: str = ""  # I would not pick X
    corrects_before: str = ""  # not X, where X is a name in free text
    compared_before: str = ""  # faster than X

    # After X.
    is_answer: str = ""  # X is the answer
    praises: str = ""  # X fits best
    is_it: str = ""  # a copula that follows its noun
    maybe_after: str = ""
    denies_after: Cue = ""  # X does not fit
    corrects_after: str = ""  # X is wrong, where X is a name in free text
    compared_after: str = ""  # X보다

    # Between two candidates. `either` is the part of `joins` that leaves the choice open.
    joins: str = ""
    either: str = ""

    # Anywhere.
    guesses: str = ""  # maybe, one of
    likely: str = ""  # probably, which makes guesses of two that an "or" joins
    doubts: str = ""  # I cannot tell
    none_fits: str = ""  # none of the options
    supposes: str = ""  # if, at first
    retracts: str = ""  # wait, actually
    sums_up: str = ""  # finally, which lets a later answer replace an earlier one
    next_question: str = ""  # Question 2:

    # Labels. A letter is part of a name after `names_a_letter` (vitamin C), or before `letter_in_a_name`.
    names_a_letter: str = ""
    letter_in_a_name: str = ""
    # Words that a name or an acronym differs from only by its capitals: US, May.
    small_words: str = ""
    # Letters that are also words, and what follows one that is a label all the same: "A is".
    letter_words: str = ""
    after_a_label: str = ""
    # A suffix that belongs to a label (B번), and other names of options: "the last one", 2번, 나.
    label_suffix: str = ""
    option_names: Callable[[str, Sequence[str]], Iterator[OptionName]] | None = None

    # Yes and no: the particles, which outweigh the other words for true and false.
    yes: str = ""
    no: str = ""
    true: str = ""
    false: str = ""
    # What must come before one of those words, and what may come after it, for it to answer.
    verdict_opens: str = ""
    verdict_ends: str = ""
    # A yes that only says "I heard you".
    acknowledges: Cue = ""
    # Whether a sentence's own predicate is negated. Only for a language whose yes agrees with a negation.
    is_negative: Callable[[str], bool | None] | None = None


@dataclass(frozen=True)
class InstructionRules:
    """How a language writes IFEval's fixed answers and marks. The English forms hold in every language."""

    # Patterns, in lower case.
    fixed_answer: str | None = None
    postscript: str | None = None
    second_postscript: str | None = None
    # The words for an English section marker.
    sections: dict[str, tuple[str, ...]] = field(default_factory=dict)
    commas: str = ""
    # An opening and a closing mark each.
    quotes: tuple[str, ...] = ()
    title_marks: tuple[str, ...] = ()
    has_case: bool = True
    # Where writers differ over spacing, a phrase is the same however it is spaced.
    free_spacing: bool = False
    # Where None, the counts in `counting.py` stand, which need only punctuation and spaces.
    count_words: Callable[[str], int] | None = None
    count_sentences: Callable[[str], int] | None = None
    count_letter: Callable[[str, str], int] | None = None
    # Where a keyword starts, or None for a keyword in another script.
    find_keyword: Callable[[str, str], list[int] | None] | None = None
    # Whether to follow IFEval's own scorer, which was written for this language, to the letter.
    is_official: bool = False


# What may stand around the word of a fixed answer.
QUOTES_OR_SPACE = r"[\s\"'“”‘’「」«»:：*]{0,9}"
