"""The rules that read one reply, and how they decide which of the candidates it mentions is its answer."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import pairwise
from typing import NamedTuple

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


class RuleVerdict(NamedTuple):
    """What the rules make of a reply."""

    # None where they cannot tell.
    holds: bool | None
    # Whether verdicts of this kind are right on 98% or more of real replies. The rest go to a judge.
    sure: bool = False


@dataclass(frozen=True)
class Mention:
    """A place where a reply names a candidate answer."""

    start: int
    end: int
    # More than one where the words fit several candidates, or a label and its text disagree.
    candidates: frozenset[int]
    # Whether it is named by a label such as B or 2번, and not only by its words.
    labelled: bool = False


class Firmness(IntEnum):
    """How firmly a reply offers a candidate."""

    REJECTED = 0  # A is wrong
    NAMED = 1  # a dog barks
    STATED = 2  # the source is a dog
    CHOSEN = 3  # B. / B is correct / therefore B
    ANSWERED = 4  # the answer is B


@dataclass(frozen=True)
class _Claim:
    mention: Mention
    firmness: Firmness


_CONTEXT = 260
# What follows a label in a list: one clause.
_ENTRY = re.compile(r"[.):] +(\w[^.!?\n]*?)[.!,;]?\s*")


def decide(
    text: str, mentions: list[Mention], wording: Wording, least: Firmness = Firmness.NAMED
) -> int | None:
    """Pick the candidate that the text offers most firmly, and at least as firmly as `least`.

    `mentions` are in the order of the text. The result is None where two candidates are offered alike.
    """
    claims = _claims(text, _grouped(text, mentions, wording), wording)
    claims = _after_last_correction(text, claims, wording)
    strongest = max((claim.firmness for claim in claims), default=Firmness.REJECTED)
    is_firm = strongest >= Firmness.CHOSEN
    if strongest < least or (not is_firm and wording.cue("none_fits").search(text)):
        return None
    finalists = [claim.mention for claim in claims if claim.firmness == strongest]
    if strongest in (Firmness.STATED, Firmness.CHOSEN):
        # An explanation uses the options' words freely, but their labels only to point at them.
        finalists = [mention for mention in finalists if mention.labelled] or finalists
    last = finalists[-1]
    rivals = [mention for mention in finalists if mention.candidates != last.candidates]
    if rivals and not (is_firm and wording.cue("sums_up").search(text, rivals[-1].end, last.start)):
        return None
    for claim in claims:
        is_rejected = claim.firmness == Firmness.REJECTED and claim.mention.candidates == last.candidates
        if not is_rejected or claim.mention.start <= last.start:
            continue
        if not is_firm or wording.cue("retracts").search(text, last.end, claim.mention.start):
            return None
    return min(last.candidates) if len(last.candidates) == 1 else None


def is_bare_answer(text: str, mentions: list[Mention], wording: Wording) -> bool:
    """Tell whether a text names one candidate, with no other words than "the answer is" or a copula."""
    if len({mention.candidates for mention in mentions}) != 1 or text.endswith(("?", "？")):
        return False
    opening, *gaps = _gaps(text, mentions)
    nouns = f"{wording.any_of('option_words')}|{wording.any_of('articles')}"
    is_framed = re.fullmatch(rf"(?i)\W*(?:{wording.any_of('frames')})?\W*(?:(?:{nouns})\W*)?", opening)
    rest = wording.cue("is_it").sub("", "".join(gaps), count=1)
    return bool(is_framed) and not re.search(r"\w", rest)


def _gaps(text: str, mentions: list[Mention]) -> list[str]:
    """List the text before the first mention, between the mentions, and after the last."""
    edges = [0, *(edge for mention in mentions for edge in (mention.start, mention.end)), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _grouped(text: str, mentions: list[Mention], wording: Wording) -> list[Mention]:
    """Make `A or B` one mention of two candidates, so that a cue or a denial reaches both."""
    groups: list[Mention] = []
    for mention in mentions:
        if groups and wording.cue("joins").fullmatch(text, groups[-1].end, mention.start):
            group = groups.pop()
            both = group.candidates | mention.candidates
            groups.append(Mention(group.start, mention.end, both, group.labelled or mention.labelled))
        else:
            groups.append(mention)
    return groups


def _claims(text: str, groups: list[Mention], wording: Wording) -> list[_Claim]:
    """Rate how firmly each mention is offered, from the words around it and its place in the reply."""
    gaps = _gaps(text, groups)
    entries = _list_entries(groups, gaps)
    if len(set(entries)) == 1:
        return []  # "A. Yes C. Yes" says the same of both
    # A reply that goes through the options one by one does not choose the one that it begins with.
    headings = [
        min(group.candidates)
        for index, group in enumerate(groups)
        if group.labelled and (index == 0 or wording.cue("line_starts").search(gaps[index][-40:]))
    ]
    counts_up = len(headings) > 1 and headings[1] == headings[0] + 1 and headings[0] not in headings[1:-1]
    goes_through = counts_up or bool(entries)
    claims = []
    for index, group in enumerate(groups):
        before, after = gaps[index][-_CONTEXT:], gaps[index + 1][:_CONTEXT]
        if index and (wording.cue("praises").match(before) or wording.cue("is_answer").match(before)):
            # "C - correct answer" does not announce the line below it.
            before = before[max(0, before.find("\n")) :]
        opens = index == 0 and not goes_through and len(before) < 40
        opens = opens and bool(wording.cue("starts").fullmatch(before))
        closes = index == len(groups) - 1 and _is_last_sentence(before, after, wording)
        closes = closes and (not goes_through or headings[-1] in headings[:-1])
        has_the_line = group.labelled and len(headings) == 1 and before.endswith("\n") and after[:1] == "\n"
        firmness = _firmness(before, after, group.labelled, wording, opens or closes or has_the_line)
        if firmness == Firmness.NAMED and opens and group.labelled and text[group.end - 1] in ".):":
            firmness = Firmness.CHOSEN
        claims.append(_Claim(group, _lowered_by_doubt(text, group, firmness, wording)))
    return claims


def _is_last_sentence(before: str, after: str, wording: Wording) -> bool:
    """Tell whether a mention begins a sentence, and no more than a copula follows it."""
    rest = wording.cue("is_it").sub("", after, count=1)
    return not re.search(r"\w", rest) and bool(wording.cue("line_starts").search(before[-40:]))


def _list_entries(groups: list[Mention], gaps: list[str]) -> list[str]:
    """List what is said of each label, if the reply is only a list of two or more labels in order."""
    in_order = all(min(first.candidates) < min(second.candidates) for first, second in pairwise(groups))
    if len(groups) < 2 or not in_order or not all(group.labelled for group in groups):
        return []
    entries = [entry[1].casefold() for gap in gaps[1:] if (entry := _ENTRY.fullmatch(gap[:_CONTEXT]))]
    return entries if len(entries) == len(groups) else []


def _firmness(before: str, after: str, labelled: bool, wording: Wording, stands_out: bool) -> Firmness:
    """Rate one mention by the cues in the text before and after it."""
    if wording.cue("denies_before").search(before[-60:]):
        return Firmness.REJECTED
    is_announced = wording.cue("announces").search(before)
    # "Answer: B - wrong, because" answers a question that asks for the wrong statement.
    explains_itself = is_announced and re.match(r"\W*[-:–(,]", after)
    if not explains_itself and wording.follows("denies_after", after):
        return Firmness.REJECTED
    if wording.cue("maybe_after").match(after) or wording.cue("maybe_before").search(before[-40:]):
        return Firmness.NAMED
    if is_announced or wording.cue("is_answer").match(after):
        return Firmness.ANSWERED
    ends_the_clause = wording.cue("ends").match(after)
    is_concluded = ends_the_clause and (stands_out or wording.cue("concludes").search(before[-80:]))
    if is_concluded or wording.cue("praises").match(after):
        return Firmness.CHOSEN
    is_stated = wording.cue("states").search(before[-80:]) and (ends_the_clause or labelled)
    if is_stated or wording.cue("is_it").match(after):
        return Firmness.STATED
    return Firmness.NAMED


def _lowered_by_doubt(text: str, mention: Mention, firmness: Firmness, wording: Wording) -> Firmness:
    """Lower a mention's firmness where its sentence is a supposition, a doubt or a question."""
    if firmness == Firmness.REJECTED:
        return firmness
    breaks = wording.cue("sentence_break")
    opening = breaks.split(text[max(0, mention.start - _CONTEXT) : mention.start])[-1]
    if firmness >= Firmness.CHOSEN:
        return Firmness.NAMED if wording.cue("supposes").search(opening) else firmness
    stop = breaks.search(text, mention.end, mention.end + _CONTEXT)
    rest = text[mention.end : stop.end() if stop else mention.end + _CONTEXT]
    is_question = re.search(r"\w", opening) and rest.rstrip().endswith("?")
    if is_question or wording.cue("doubts").search(opening) or wording.cue("doubts").search(rest):
        return Firmness.REJECTED
    return firmness


def _after_last_correction(text: str, claims: list[_Claim], wording: Wording) -> list[_Claim]:
    """Drop the claims that a "wait" or "actually" takes back, if another answer follows it."""
    for index in range(len(claims) - 1, 0, -1):
        mention = claims[index].mention
        corrections = list(
            wording.cue("retracts").finditer(text, claims[index - 1].mention.end, mention.start)
        )
        if not corrections:
            continue
        between = text[corrections[-1].end() : mention.start].lstrip(",.")
        stands_alone = wording.cue("starts").fullmatch(between) and wording.cue("ends").match(
            text, mention.end
        )
        if claims[index].firmness == Firmness.NAMED and stands_alone:
            return [_Claim(mention, Firmness.CHOSEN), *claims[index + 1 :]]
        for claim in claims[index:]:
            if claim.firmness >= (Firmness.STATED if claim.mention.labelled else Firmness.CHOSEN):
                return claims[index:]
    return claims
