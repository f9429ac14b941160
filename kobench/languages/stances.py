"""Which of the candidates that a reply mentions is its answer. Where that is unclear, none is."""

import re
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

from kobench.languages import answer_cues as cues


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    # More than one where the words fit several candidates, or a label and its text disagree.
    candidates: frozenset[int]
    labelled: bool = False


class Stance(IntEnum):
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
    stance: Stance


def decide(text: str, mentions: list[Mention]) -> int | None:
    """`mentions` are in order and do not overlap."""
    claims = _claims(text, _grouped(text, mentions))
    claims = _after_last_correction(text, claims)
    strongest = max((claim.stance for claim in claims), default=Stance.REJECTED)
    if strongest == Stance.REJECTED or (strongest < Stance.CHOSEN and cues.NONE_FITS.search(text)):
        return None
    finalists = [claim.mention for claim in claims if claim.stance == strongest]
    if strongest > Stance.NAMED and strongest != Stance.ANSWERED:
        # An explanation uses the options' words freely, but their labels only to point at them.
        finalists = [mention for mention in finalists if mention.labelled] or finalists
    last = finalists[-1]
    if any(
        claim.mention.candidates != last.candidates and cues.ALSO_RIGHT.match(text, claim.mention.end)
        for claim in claims
    ):
        return None
    rivals = [mention for mention in finalists if mention.candidates != last.candidates]
    if rivals and not (
        strongest >= Stance.CHOSEN and cues.SUMMING_UP.search(text, rivals[-1].end, last.start)
    ):
        return None
    taken_back = any(
        claim.stance == Stance.REJECTED
        and claim.mention.start > last.start
        and claim.mention.candidates == last.candidates
        and (strongest < Stance.CHOSEN or cues.CORRECTION.search(text, last.end, claim.mention.start))
        for claim in claims
    )
    return next(iter(last.candidates)) if len(last.candidates) == 1 and not taken_back else None


def _grouped(text: str, mentions: list[Mention]) -> list[Mention]:
    """`A or B` is one mention of two candidates, so that a cue or a denial reaches both."""
    groups: list[Mention] = []
    for index, mention in enumerate(mentions):
        if groups and cues.JOINS.fullmatch(text, groups[-1].end, mention.start):
            group = groups[-1]
            # In "B, A and C are wrong", the comma ends the answer.
            splits = (
                len(group.candidates) == 1
                and "," in text[group.end : mention.start]
                and cues.ANSWER_CUE.search(text, max(0, group.start - _CONTEXT), group.start)
                and any(cues.DENIED_AFTER.match(text, later.end) for later in mentions[index : index + 3])
            )
            if not splits:
                both = group.candidates | mention.candidates
                groups[-1] = Mention(group.start, mention.end, both, group.labelled or mention.labelled)
                continue
        groups.append(mention)
    return groups


def _claims(text: str, groups: list[Mention]) -> list[_Claim]:
    edges = [0, *(edge for group in groups for edge in (group.start, group.end)), len(text)]
    gaps = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    # A reply that goes through the options one by one does not choose the one that it begins with.
    headings = [
        min(group.candidates)
        for index, group in enumerate(groups)
        if group.labelled and (index == 0 or cues.LINE_STARTS.search(gaps[index][-40:]))
    ]
    goes_through = len(headings) > 1 and headings[1] == headings[0] + 1 and headings[0] not in headings[1:-1]
    entries = _entries(groups, gaps)
    if len(set(entries)) == 1:
        return []  # "A. Yes C. Yes" says the same of both
    goes_through = goes_through or bool(entries)
    claims = []
    for index, group in enumerate(groups):
        before, after = gaps[index][-_CONTEXT:], gaps[index + 1][:_CONTEXT]
        leads = index == 0 and len(before) < 40 and bool(cues.STARTS.fullmatch(before)) and not goes_through
        closes = index == len(groups) - 1 and not re.search(r"\w", cues.IS_IT.sub("", after, count=1))
        alone = (
            closes
            and cues.LINE_STARTS.search(before[-40:])
            and (not goes_through or headings[-1] in headings[:-1])
        )
        stance = _stance(before, after, group.labelled, stands_out=bool(leads or alone))
        if stance == Stance.NAMED and leads and group.labelled and text[group.end - 1] in ".):":
            stance = Stance.CHOSEN
        if stance > Stance.REJECTED and _is_hedged(text, group, stance):
            stance = Stance.NAMED if stance >= Stance.CHOSEN else Stance.REJECTED
        claims.append(_Claim(group, stance))
    return claims


def _entries(groups: list[Mention], gaps: list[str]) -> list[str]:
    """What is said of each label, if the reply is only a list of two or more, in order."""
    in_order = all(min(one.candidates) < min(following.candidates) for one, following in pairwise(groups))
    if len(groups) < 2 or not in_order or not all(group.labelled for group in groups):
        return []
    said = [found[1].casefold() for gap in gaps[1:] if (found := _ENTRY.fullmatch(gap[:_CONTEXT]))]
    return said if len(said) == len(groups) else []


def _stance(before: str, after: str, labelled: bool, stands_out: bool) -> Stance:
    if cues.DENIED_BEFORE.search(before[-60:]):
        return Stance.REJECTED
    cued = cues.ANSWER_CUE.search(before)
    # "Answer: B - wrong, because" answers a question that asks for the wrong statement.
    if cues.DENIED_AFTER.match(after) and not (cued and re.match(r"\W*[-:–(,]", after)):
        return Stance.REJECTED
    if cues.MAYBE_AFTER.match(after) or cues.MAYBE_BEFORE.search(before[-40:]):
        return Stance.NAMED
    if cued or cues.ANSWER_AFTER.match(after):
        return Stance.ANSWERED
    ends = cues.ENDS.match(after)
    if cues.PRAISE.match(after) or (ends and (stands_out or cues.CONCLUDES.search(before[-80:]))):
        return Stance.CHOSEN
    is_named_as_it = cues.STATES.search(before[-80:]) and (ends or labelled)
    if is_named_as_it or cues.IS_IT.match(after) or cues.HOLDS.match(after):
        return Stance.STATED
    return Stance.NAMED


def _is_hedged(text: str, mention: Mention, stance: Stance) -> bool:
    """Whether the mention's own sentence is a doubt, a question or a supposition."""
    opening = cues.SENTENCE_BREAK.split(text[max(0, mention.start - _CONTEXT) : mention.start])[-1]
    if stance >= Stance.CHOSEN:
        return bool(cues.CONDITION.search(opening)) and not re.search("had to|굳이", opening)
    stop = cues.SENTENCE_BREAK.search(text, mention.end, mention.end + _CONTEXT)
    rest = text[mention.end : stop.end() if stop else mention.end + _CONTEXT]
    is_question = rest.rstrip().endswith("?") and len(opening) > 0
    return bool(is_question or cues.DOUBT.search(opening) or cues.DOUBT.search(rest))


def _after_last_correction(text: str, claims: list[_Claim]) -> list[_Claim]:
    for index in range(len(claims) - 1, 0, -1):
        start, end = claims[index - 1].mention.end, claims[index].mention.start
        corrections = list(cues.CORRECTION.finditer(text, start, end))
        if not corrections:
            continue
        mention = claims[index].mention
        follows_at_once = cues.STARTS.fullmatch(text[corrections[-1].end() : end].lstrip(",."))
        if claims[index].stance == Stance.NAMED and follows_at_once and cues.ENDS.match(text, mention.end):
            return [_Claim(mention, Stance.CHOSEN), *claims[index + 1 :]]
        if any(
            claim.stance >= (Stance.STATED if claim.mention.labelled else Stance.CHOSEN)
            for claim in claims[index:]
        ):
            return claims[index:]
    return claims
