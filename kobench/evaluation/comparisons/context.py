"""KoALa-Bench's two tests of listening: an altered fact (SCA-QA), and where the evidence is (PA-QA)."""

from dataclasses import dataclass

from kobench.core.conditions import Mode
from kobench.core.items import letter
from kobench.evaluation.comparisons.controls import share
from kobench.evaluation.comparisons.inference import (
    Difference,
    Estimate,
    estimate,
    paired_difference,
    unpaired_difference,
)
from kobench.evaluation.comparisons.sheets import Outcome, Sheet, by_question, flatten, matrix


@dataclass(frozen=True)
class AlteredFacts:
    """Whether speech overrides memory, on the items that the model knows without audio."""

    items: int
    # The items answered rightly under silence, with any prompt.
    known: int
    # Of those: the share that follows the altered audio, and the share that keeps the remembered answer.
    follows_audio: Estimate | None
    keeps_memory: Estimate | None
    # Of those: the share that is right on the original audio.
    right_on_original: Estimate | None
    left_out: int


@dataclass(frozen=True)
class Quartile:
    quartile: int
    score: Estimate


@dataclass(frozen=True)
class EvidencePositions:
    quartiles: tuple[Quartile, ...]
    # How much worse the second half of the clip does than the first.
    late_loss: Difference | None
    # Whether both halves hold the same questions.
    paired: bool
    left_out: int


def find_altered_facts(sheet: Sheet, seed: int) -> AlteredFacts | None:
    def trials(mode: Mode) -> dict[tuple[str, int], Outcome]:
        outcomes = (outcome for outcome in flatten(sheet.under(mode)) if outcome.item.original_answers)
        return {(outcome.item.id, outcome.condition.prompt): outcome for outcome in outcomes}

    silence, altered, original = trials("silence"), trials("speech"), trials("original")
    if not sheet.is_accuracy or not silence or not altered:
        return None
    both = sorted(
        key
        for key in silence.keys() & altered.keys()
        if silence[key].status == altered[key].status == "scored"
    )
    known = [key for key in both if silence[key].is_right]
    heard = [altered[key] for key in known]
    unaltered = [original[key] for key in known if key in original and original[key].status == "scored"]

    def share_of(outcomes: list[Outcome], hits: list[bool]) -> Estimate | None:
        return share(hits, [outcome.item.source_id for outcome in outcomes], seed) if outcomes else None

    scored = {item_id for item_id, _ in both}
    return AlteredFacts(
        len(scored),
        len({item_id for item_id, _ in known}),
        share_of(heard, [outcome.is_right for outcome in heard]),
        share_of(heard, [_keeps_memory(outcome) for outcome in heard]),
        share_of(unaltered, [outcome.is_right for outcome in unaltered]),
        len({item_id for item_id, _ in (*silence, *altered)} - scored),
    )


def find_evidence_positions(sheet: Sheet, seed: int) -> EvidencePositions | None:
    placed = [outcome for outcome in flatten(sheet.under("speech")) if outcome.item.evidence_quartile]
    failed = {outcome.item.id for outcome in placed if outcome.status != "scored"}
    placed = [outcome for outcome in placed if outcome.item.id not in failed]
    if not placed:
        return None

    def within(*quartiles: int) -> dict[str, list[Outcome]]:
        return by_question(outcome for outcome in placed if outcome.item.evidence_quartile in quartiles)

    quartiles = tuple(
        Quartile(quartile, estimate(sheet.metric, matrix(group, sorted(group)), seed))
        for quartile in (1, 2, 3, 4)
        if (group := within(quartile))
    )
    early, late = within(1, 2), within(3, 4)
    common = sorted(early.keys() & late.keys())
    # A built set places each question in every quarter; a collected one has each in just one.
    paired = 2 * len(common) > max(len(early), len(late))
    loss = None
    if paired:
        loss = paired_difference(sheet.merit, matrix(early, common), matrix(late, common), seed)
    elif early and late:
        loss = unpaired_difference(
            sheet.merit, matrix(early, sorted(early)), matrix(late, sorted(late)), seed
        )
    return EvidencePositions(quartiles, loss, paired, len(failed))


def _keeps_memory(outcome: Outcome) -> bool:
    if outcome.is_right:
        return False
    if outcome.item.options:
        return outcome.chosen is not None and letter(outcome.chosen) in outcome.item.original_answers
    return outcome.reply.gives_original
