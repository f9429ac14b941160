"""The audit: an agent checks a source's answer first, so that a correction reaches both languages."""

from typing import Any, Literal

from pydantic import BaseModel

from kobench.core.errors import BadReply, CallFailed
from kobench.core.hashing import seeded
from kobench.core.items import CALL_FAILED, Item, letter
from kobench.curation.agents import Agents, AgentTask
from kobench.data.answer_keys import resolve_key

STAGE = "audit"


class AnswerReview(BaseModel):
    """The auditor's reply."""

    reasoning: str = ""
    verdict: Literal["correct", "wrong", "doubtful"]
    correction: str = ""


class MetaReview(BaseModel):
    """The reply of the agent that chooses between the source's answer and a correction."""

    reasoning: str = ""
    right: Literal["unsure", "first", "second", "both", "neither"]


def is_auditable(item: Item) -> bool:
    """Whether the item has an answer that can be right or wrong."""
    return item.task in ("qa", "choice", "yesno") and bool(item.answers)


def audit_task(item: Item) -> AgentTask[AnswerReview]:
    """Make the auditor's task for one item."""

    def check(review: AnswerReview) -> None:
        if review.verdict == "wrong":
            _corrected(item, review.correction)

    return AgentTask("audit+material", {**_question(item), "answers": item.answer_texts}, AnswerReview, check)


async def audit(item: Item, reviewer: Agents, meta_reviewer: Agents) -> Item:
    """Check the item's answer. It is corrected only if two agents agree, and is flagged if in doubt."""
    try:
        review = await reviewer.do(audit_task(item))
        detail = {"model": reviewer.name, "verdict": review.verdict, "reasoning": review.reasoning}
        if review.verdict == "wrong":
            return await _second_opinion(item, _corrected(item, review.correction), detail, meta_reviewer)
    except CallFailed as error:
        return item.evolve(STAGE, {"error": str(error)}).flagged(STAGE, CALL_FAILED, f"Not audited: {error}")
    item = item.evolve(STAGE, detail)
    if review.verdict == "doubtful":
        return item.flagged(STAGE, "doubtful", review.reasoning)
    return item


async def _second_opinion(item: Item, corrected: Item, detail: dict[str, Any], meta_reviewer: Agents) -> Item:
    """Ask which answer is right, showing neither the auditor's reasons nor which is the source's."""
    old, new = item.answer_texts[0], corrected.answer_texts[0]
    if new.casefold() in map(str.casefold, item.answer_texts):
        return item.evolve(STAGE, detail).flagged(STAGE, "doubtful", detail["reasoning"])
    first, second = seeded("meta-review", item.source_id).sample((old, new), 2)
    payload = {**_question(item), "first": first, "second": second}
    opinion = await meta_reviewer.ask("meta-review+material", payload, MetaReview)
    upheld = {"first": first, "second": second}.get(opinion.right)
    detail |= {"was": item.answer_texts, "correction": new, "meta_review": opinion.reasoning}
    if upheld == old:
        return item.evolve(STAGE, detail | {"decision": "rejected"})
    if upheld == new:
        # A key that models changed is the first thing that a person should see.
        corrected = corrected.evolve(STAGE, detail | {"decision": "accepted"})
        return corrected.flagged(STAGE, "key_corrected", f"The answer {old!r} became {new!r}.")
    item = item.evolve(STAGE, detail | {"decision": "unsettled"})
    return item.flagged(STAGE, "doubtful", f"The answer may be {new!r}, not {old!r}.")


def _question(item: Item) -> dict[str, Any]:
    fields = {
        "dialogue": [{"user": turn.question, "assistant": turn.reply} for turn in item.turns],
        "question": item.question,
        "instruction": item.instruction,
        "options": item.options,
    }
    return {name: value for name, value in fields.items() if value}


def _corrected(item: Item, correction: str) -> Item:
    correction = correction.strip()
    if not correction:
        raise BadReply("It calls the answer wrong and gives no correction.")
    if item.task == "yesno" and correction.lower() not in ("yes", "no"):
        raise BadReply("The correction must be yes or no.")
    if not item.options:
        return item.replace(answers=(correction,), all_of=())
    key = (
        item.options.index(correction)
        if correction in item.options
        else resolve_key(correction, item.options)
    )
    if key is None:
        raise BadReply("The correction must be the exact text of one option.")
    return item.replace(answers=(letter(key),))
