"""One passage in four versions, with its evidence wholly inside each quarter of the clip's time."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from kobench.core.hashing import fingerprint
from kobench.core.items import Item
from kobench.curation.driver import Builder, Plan
from kobench.curation.faithfulness.narration import PAUSE, Narration, narrate
from kobench.curation.faithfulness.passages import (
    STAGE,
    Passage,
    Unusable,
    plan_for,
    read_passages,
    split_sentences,
)
from kobench.curation.quality.findings import squeezed
from kobench.languages.matching import contains

QUARTERS = (1, 2, 3, 4)
_NOTE = "The passages are synthesized. Each has four versions, with its evidence moved into each quarter."
_EVIDENCE = ("evidence", "evidence_sentence", "근거")


def place(others: Sequence[float], evidence: float) -> list[int] | None:
    """Find, for each quarter of the clip, how many of the other sentences must come before the evidence.

    Lengths are in seconds. The evidence goes nearest the quarter's middle. The result is None unless it can
    lie wholly inside every quarter.
    """
    starts = list(accumulate((seconds + PAUSE for seconds in others), initial=0.0))
    quarter = (starts[-1] + evidence) / len(QUARTERS)
    places = []
    for number in QUARTERS:
        off_centre = [abs(start + evidence / 2 - (number - 0.5) * quarter) for start in starts]
        if min(off_centre) > (quarter - evidence) / 2 + 1e-9:
            return None
        places.append(off_centre.index(min(off_centre)))
    return places


async def plan(builder: Builder) -> Plan[Passage]:
    """Read and check the passages, and plan their four versions."""
    passages = read_passages(builder.settings)
    for passage in passages:
        if squeezed(passage.row.text(*_EVIDENCE)) not in squeezed(passage.item.question):
            raise passage.row.error("the evidence is not in the passage. Copy it from there word for word.")
    return plan_for(builder, _NOTE, passages, _four_versions)


async def _four_versions(builder: Builder, passage: Passage, passages: list[Passage]) -> list[Item]:
    """Make all four versions of a passage or none, so that every quarter holds the same questions."""
    item, pad_to = passage.item, builder.settings.pad_to
    donors = _padding(passage, [] if pad_to is None else passages, builder.settings.seed)
    borrowed: list[str] = []
    evidence, others = _divide(passage)
    while True:
        narration = await narrate(builder, item, (*others, *evidence))
        lasts, whole = (narration.spans(part)[-1][1] for part in (evidence, [*others, *evidence]))
        places = place([narration.clips[sentence].seconds for sentence in others], lasts)
        if places and whole >= (pad_to or 0):
            break
        donor, sentences = next(donors, (None, []))
        if donor is None:
            raise Unusable("too_short", _too_short(lasts, whole, pad_to))
        borrowed.append(donor)
        others += [sentence for sentence in sentences if sentence not in others]
    detail: dict[str, object] = {"evidence": " ".join(evidence)}
    if borrowed:
        detail["padding"] = borrowed
    item = item.evolve(STAGE, detail)
    return [
        await _version(narration, item, [*others[:at], *evidence, *others[at:]], at, lasts, quarter)
        for quarter, at in zip(QUARTERS, places, strict=True)
    ]


def _padding(passage: Passage, passages: list[Passage], seed: int) -> Iterator[tuple[str, list[str]]]:
    """Yield the other passages in a seeded order, less the sentences that name an answer or an option."""
    item, names = passage.item, (*passage.answers, *passage.item.options)
    donors = [other.item for other in passages if other.item.language == item.language]
    for donor in sorted(donors, key=lambda donor: fingerprint(seed, item.source_id, donor.source_id)):
        sentences = split_sentences(donor.question)
        # A passage that shares a sentence is about the same thing, and could answer the question too.
        if set(sentences).isdisjoint(split_sentences(item.question)):
            yield donor.source_id, [text for text in sentences if not _says(text, names, item.language)]


def _too_short(evidence: float, whole: float, pad_to: float | None) -> str:
    if pad_to is not None:
        return f"Even with every other passage, the clip is too short at {whole:.0f} s. Add more rows."
    return (
        f"Its evidence of {evidence:.1f} s cannot lie inside each quarter of {whole:.1f} s. "
        "Lengthen the passage, or pass --pad-to SECONDS."
    )


async def _version(
    narration: Narration, item: Item, sentences: list[str], at: int, lasts: float, quarter: int
) -> Item:
    start = narration.spans(sentences)[at][0]
    metadata = {"evidence_quartile": quarter, "evidence_seconds": [round(start, 3), round(start + lasts, 3)]}
    item = item.replace(id=f"{item.source_id}-q{quarter}-{item.language}", metadata=metadata)
    return await narration.speaking(item, sentences)


def _says(sentence: str, names: Sequence[str], language: str) -> bool:
    return any(contains(sentence, name, language) for name in names)


def _divide(passage: Passage) -> tuple[list[str], list[str]]:
    """Split a passage into the sentences of its evidence and the others."""
    item, fact = passage.item, passage.answers[0]
    sentences = split_sentences(item.question)
    telling = [index for index, text in enumerate(sentences) if _says(text, passage.answers, item.language)]
    chosen = telling
    if quoted := squeezed(passage.row.text(*_EVIDENCE)):
        forms = list(map(squeezed, sentences))
        if "".join(forms).count(quoted) != 1:
            raise Unusable("evidence_repeated", "The passage does not say its evidence exactly once.")
        start, ends = "".join(forms).index(quoted), list(accumulate(map(len, forms)))
        chosen = [
            index
            for index, end in enumerate(ends)
            if end > start and end - len(forms[index]) < start + len(quoted)
        ]
    if not chosen:
        raise Unusable("no_evidence", f"No sentence says {fact!r}. Quote the evidence in `evidence`.")
    if {*telling} - {*chosen} or chosen[-1] - chosen[0] >= len(chosen):
        reason = f"{fact!r} is said in more than one place, so the evidence has no one position. Say it once."
        raise Unusable("evidence_repeated", reason)
    return sentences[chosen[0] : chosen[-1] + 1], sentences[: chosen[0]] + sentences[chosen[-1] + 1 :]
