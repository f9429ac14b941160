"""Which of the candidates that a reply mentions is its answer. Where that is unclear, none is."""

import re
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

from kobench.languages.wording import Wording


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    # More than one where the words fit several candidates, or a label and its text disagree.
    candidates: frozenset[int]
    labelled: bool = False


class Firmness(IntEnum):
    REJECTED = 0  # A is wrong
    NAMED = 1  # a dog barks
    STATED = 2  # the source is a dog
    CHOSEN = 3  # B. / B is correct / therefore B
    ANSWERED = 4  # the answer is B


_CONTEXT = 260
# What follows a label in a list: one clause.
_ENTRY = re.compile(r"[.):] +(\w[^.!?\n]*?)[.!,;]?\s*")


@dataclass(frozen=True)
class _Claim:
    mention: Mention
    firmness: Firmness


def decide(
    text: str, mentions: list[Mention], wording: Wording, least: Firmness = Firmness.NAMED
) -> int | None:
    """The candidate that is offered most firmly, and at least so firmly. `mentions` are in order."""
    claims = _claims(text, _grouped(text, mentions, wording), wording)
    claims = _after_last_correction(text, claims, wording)
    strongest = max((claim.firmness for claim in claims), default=Firmness.REJECTED)
    if strongest < least or (strongest < Firmness.CHOSEN and wording.cue("none_fits").search(text)):
        return None
    finalists = [claim.mention for claim in claims if claim.firmness == strongest]
    if strongest > Firmness.NAMED and strongest != Firmness.ANSWERED:
        # An explanation uses the options' words freely, but their labels only to point at them.
        finalists = [mention for mention in finalists if mention.labelled] or finalists
    last = finalists[-1]
    if any(
        claim.mention.candidates != last.candidates
        and wording.cue("also_right").match(text, claim.mention.end)
        for claim in claims
    ):
        return None
    rivals = [mention for mention in finalists if mention.candidates != last.candidates]
    if rivals and not (
        strongest >= Firmness.CHOSEN and wording.cue("sums_up").search(text, rivals[-1].end, last.start)
    ):
        return None
    taken_back = any(
        claim.firmness == Firmness.REJECTED
        and claim.mention.start > last.start
        and claim.mention.candidates == last.candidates
        and (
            strongest < Firmness.CHOSEN or wording.cue("retracts").search(text, last.end, claim.mention.start)
        )
        for claim in claims
    )
    return next(iter(last.candidates)) if len(last.candidates) == 1 and not taken_back else None


def _grouped(text: str, mentions: list[Mention], wording: Wording) -> list[Mention]:
    """`A or B` is one mention of two candidates, so that a cue or a denial reaches both."""
    groups: list[Mention] = []
    for index, mention in enumerate(mentions):
        if groups and wording.cue("joins").fullmatch(text, groups[-1].end, mention.start):
            group = groups[-1]
            # In "B, A and C are wrong", the comma ends the answer.
            splits = (
                len(group.candidates) == 1
                and "," in text[group.end : mention.start]
                and wording.cue("announces").search(text, max(0, group.start - _CONTEXT), group.start)
                and any(
                    wording.follows("denies_after", text[later.end : later.end + _CONTEXT])
                    for later in mentions[index : index + 3]
                )
            )
            if not splits:
                both = group.candidates | mention.candidates
                groups[-1] = Mention(group.start, mention.end, both, group.labelled or mention.labelled)
                continue
        groups.append(mention)
    return groups


def _claims(text: str, groups: list[Mention], wording: Wording) -> list[_Claim]:
    edges = [0, *(edge for group in groups for edge in (group.start, group.end)), len(text)]
    gaps = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    # A reply that goes through the options one by one does not choose the one that it begins with.
    headings = [
        min(group.candidates)
        for index, group in enumerate(groups)
        if group.labelled and (index == 0 or wording.cue("line_starts").search(gaps[index][-40:]))
    ]
    goes_through = len(headings) > 1 and headings[1] == headings[0] + 1 and headings[0] not in headings[1:-1]
    entries = _entries(groups, gaps)
    if len(set(entries)) == 1:
        return []  # "A. Yes C. Yes" says the same of both
    goes_through = goes_through or bool(entries)
    claims = []
    for index, group in enumerate(groups):
        before, after = gaps[index][-_CONTEXT:], gaps[index + 1][:_CONTEXT]
        if index and (wording.cue("praises").match(before) or wording.cue("is_answer").match(before)):
            # "C - correct answer" does not announce the line below it.
            before = before[max(0, before.find("\n")) :]
        leads = (
            index == 0
            and len(before) < 40
            and bool(wording.cue("starts").fullmatch(before))
            and not goes_through
        )
        closes = index == len(groups) - 1 and not re.search(
            r"\w", wording.cue("is_it").sub("", after, count=1)
        )
        has_the_line = group.labelled and len(headings) == 1 and before.endswith("\n") and after[:1] == "\n"
        alone = has_the_line or (
            closes
            and wording.cue("line_starts").search(before[-40:])
            and (not goes_through or headings[-1] in headings[:-1])
        )
        firmness = _firmness(before, after, group.labelled, wording, stands_out=bool(leads or alone))
        if firmness == Firmness.NAMED and leads and group.labelled and text[group.end - 1] in ".):":
            firmness = Firmness.CHOSEN
        if firmness > Firmness.REJECTED and _is_hedged(text, group, firmness, wording):
            firmness = Firmness.NAMED if firmness >= Firmness.CHOSEN else Firmness.REJECTED
        claims.append(_Claim(group, firmness))
    return claims


def _entries(groups: list[Mention], gaps: list[str]) -> list[str]:
    """What is said of each label, if the reply is only a list of two or more, in order."""
    in_order = all(min(one.candidates) < min(following.candidates) for one, following in pairwise(groups))
    if len(groups) < 2 or not in_order or not all(group.labelled for group in groups):
        return []
    said = [found[1].casefold() for gap in gaps[1:] if (found := _ENTRY.fullmatch(gap[:_CONTEXT]))]
    return said if len(said) == len(groups) else []


def _firmness(before: str, after: str, labelled: bool, wording: Wording, stands_out: bool) -> Firmness:
    if wording.cue("denies_before").search(before[-60:]):
        return Firmness.REJECTED
    cued = wording.cue("announces").search(before)
    # "Answer: B - wrong, because" answers a question that asks for the wrong statement.
    if not (cued and re.match(r"\W*[-:–(,]", after)) and wording.follows("denies_after", after):
        return Firmness.REJECTED
    if wording.cue("maybe_after").match(after) or wording.cue("maybe_before").search(before[-40:]):
        return Firmness.NAMED
    if cued or wording.cue("is_answer").match(after):
        return Firmness.ANSWERED
    ends = wording.cue("ends").match(after)
    if wording.cue("praises").match(after) or (
        ends and (stands_out or wording.cue("concludes").search(before[-80:]))
    ):
        return Firmness.CHOSEN
    is_named_as_it = wording.cue("states").search(before[-80:]) and (ends or labelled)
    if is_named_as_it or wording.cue("is_it").match(after) or wording.cue("holds").match(after):
        return Firmness.STATED
    return Firmness.NAMED


def _is_hedged(text: str, mention: Mention, firmness: Firmness, wording: Wording) -> bool:
    """Whether the mention's own sentence is a doubt, a question or a supposition."""
    opening = wording.cue("sentence_break").split(text[max(0, mention.start - _CONTEXT) : mention.start])[-1]
    if firmness >= Firmness.CHOSEN:
        return bool(wording.cue("supposes").search(opening)) and not wording.cue("forced").search(opening)
    stop = wording.cue("sentence_break").search(text, mention.end, mention.end + _CONTEXT)
    rest = text[mention.end : stop.end() if stop else mention.end + _CONTEXT]
    is_question = rest.rstrip().endswith("?") and len(opening) > 0
    return bool(is_question or wording.cue("doubts").search(opening) or wording.cue("doubts").search(rest))


def _after_last_correction(text: str, claims: list[_Claim], wording: Wording) -> list[_Claim]:
    for index in range(len(claims) - 1, 0, -1):
        start, end = claims[index - 1].mention.end, claims[index].mention.start
        corrections = list(wording.cue("retracts").finditer(text, start, end))
        if not corrections:
            continue
        mention = claims[index].mention
        follows_at_once = wording.cue("starts").fullmatch(text[corrections[-1].end() : end].lstrip(",."))
        if (
            claims[index].firmness == Firmness.NAMED
            and follows_at_once
            and wording.cue("ends").match(text, mention.end)
        ):
            return [_Claim(mention, Firmness.CHOSEN), *claims[index + 1 :]]
        if any(
            claim.firmness >= (Firmness.STATED if claim.mention.labelled else Firmness.CHOSEN)
            for claim in claims[index:]
        ):
            return claims[index:]
    return claims
