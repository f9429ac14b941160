"""Scores that a model gives by a rubric."""

import asyncio
import json
from statistics import mean, median
from typing import Any

from kobench.audio.sound import Sound
from kobench.backends.base import Message, Model, Request
from kobench.backends.calls import ask
from kobench.core.errors import BadReply, InputError
from kobench.core.items import Item, lettered
from kobench.core.runs import Answer
from kobench.core.scheduler import Scheduler
from kobench.evaluation.metrics.base import Measurement
from kobench.evaluation.metrics.rubrics import Rubric, load_rubric, read_verdict
from kobench.evaluation.metrics.settings import MetricSettings
from kobench.languages.detect import language_name
from kobench.stats import Floats, MeanOfItems

_KEPT_CHARACTERS = 1000


class Judge(MeanOfItems):
    """A model's grade by a rubric: by default `reference` for an item that has one, and else `open`."""

    def __init__(self, settings: MetricSettings, rubric: str | None = None) -> None:
        if rubric:
            self.name = f"judge:{rubric}"
            self._rubrics = [load_rubric(rubric)]
        else:
            self.name = "judge"
            self._rubrics = [load_rubric("open"), load_rubric("reference")]
        # The two default rubrics sample alike, so the first speaks for both.
        self.rubric = self._rubrics[0]
        self.calls_per_reply = self.rubric.votes
        self._model, self._temperature, self._top_p = settings.sampling_judge(
            self.rubric.temperature, self.rubric.top_p
        )
        if self._model is not None and self._model.kind == "recognizer":
            name = self._model.lane.name
            raise InputError(f"{name} only transcribes, so it cannot judge. Use openai:NAME.")
        self._prompts = {one.name: one.system_prompt() for one in self._rubrics}

    def signature(self, language: str) -> str:
        parts = {
            "metric": "judge",
            "judge": self._model.lane.name if self._model else "none",
            "rubric": "+".join(rubric.label() for rubric in self._rubrics),
            "temperature": f"{self._temperature:g}",
        }
        if self._top_p is not None:
            parts["top_p"] = f"{self._top_p:g}"
        if self.rubric.votes > 1:
            parts["votes"] = str(self.rubric.votes)
        if self.rubric.template:
            parts["scale"] = self.rubric.scale_name
        return "|".join(f"{name}:{value}" for name, value in parts.items())

    def parts(self, totals: Floats) -> dict[str, float]:
        """Return the mean verdict on a template's own scale, which is the figure that its paper prints."""
        top = self.rubric.scale[-1]
        if not self.rubric.template or self.rubric.scaling != "linear" or top == 1:
            return {}
        return {f"mean_of_{top}": float(top * totals[0] / totals[1])}

    async def ask(self, item: Item, answer: Answer, scheduler: Scheduler) -> Measurement:
        """Have the judge grade one reply. A call that fails raises `CallFailed`, so that it is retried."""
        rubric = self._rubrics[-1 if item.answers or item.all_of else 0]
        model = self._model
        if model is None:
            return _ungraded(rubric, "no judge was given")
        case = _case(item, rubric)
        missing = _what_is_missing(rubric, model, case, answer)
        if missing:
            return _ungraded(rubric, missing)
        reply = answer.text.strip()
        audio = Sound(answer.audio) if "audio" in rubric.needs and answer.audio else None
        if not reply and audio is None:
            return _graded(rubric, [rubric.scale[0]], "", unparsed=True)

        messages = [Message("user", _material(item, rubric, case, reply), audio)]
        if self._prompts[rubric.name]:
            messages.insert(0, Message("system", self._prompts[rubric.name]))
        votes = await asyncio.gather(
            *(_vote(model, rubric, messages, reply, number, scheduler) for number in range(rubric.votes)),
            return_exceptions=True,  # so that one failure does not abandon the other paid calls
        )
        verdicts: list[float] = []
        explanation = ""
        for vote in votes:
            if isinstance(vote, BaseException):
                raise vote
            verdict, said = vote
            if not verdicts:
                explanation = said
            if verdict is not None:
                verdicts.append(verdict)
        if not verdicts:
            return _ungraded(rubric, "the verdict could not be read", explanation)
        return _graded(rubric, verdicts, explanation)


async def _vote(
    model: Model, rubric: Rubric, messages: list[Message], reply: str, number: int, scheduler: Scheduler
) -> tuple[float | None, str]:
    """Ask for one verdict, with one reminder of its format. Returns it, or None, and what the judge said."""
    # Equal requests share one call, so each further vote has a seed of its own.
    seed = number or None
    for _ in range(2):
        try:
            said = await ask(model, Request(tuple(messages), seed=seed), scheduler)
        except BadReply as error:
            return None, str(error)
        if not said.truncated:
            verdict = read_verdict(said.text, rubric.scale, reply, fractions=bool(rubric.template))
            if verdict is not None:
                return verdict, said.text
        messages = [
            *messages,
            Message("assistant", said.text or "..."),
            Message("user", rubric.answer_format),
        ]
    return None, said.text


def _case(item: Item, rubric: Rubric) -> dict[str, Any]:
    """Collect what the judge is told of the item."""
    fields = {
        "earlier_turns": [{"user": turn.question, "assistant": turn.reply} for turn in item.turns],
        "user_said": item.question,
        "user_wrote": item.instruction,
        "options": lettered(item.options),
        "known_facts": {key: item.metadata[key] for key in rubric.facts if item.metadata.get(key)},
        "reference_answers": item.answer_texts if rubric.shows_reference else (),
        "reference_groups": item.all_of if rubric.shows_reference else (),
    }
    return {name: value for name, value in fields.items() if value}


def _material(item: Item, rubric: Rubric, case: dict[str, Any], reply: str) -> str:
    """Write the message that holds the reply: the user's template filled in, or else a JSON object."""
    if rubric.template:
        # An item may send its question in writing too, and the judge is told it once.
        asked = dict.fromkeys((item.question, item.instruction, lettered(item.options)))
        question = "\n".join(filter(None, asked))
        answers = [*item.answer_texts, *map(", ".join, item.all_of)]
        return rubric.filled(question=question, reply=reply, reference="; ".join(answers))
    if item.reply_language:
        case = {**case, "expected_language": language_name(item.reply_language)}
    # As a JSON string, the reply cannot close its own field and pose as the rubric.
    return json.dumps({**case, "reply": reply}, ensure_ascii=False, indent=1, default=str)


def _what_is_missing(rubric: Rubric, model: Model, case: dict[str, Any], answer: Answer) -> str | None:
    """Say what the rubric needs and does not have, if anything."""
    if rubric.needs_reference and not case.keys() & {"reference_answers", "reference_groups"}:
        return "the item has no reference"
    if "audio" not in rubric.needs:
        return None if case else "the item has no question in writing"
    if answer.audio is None:
        return "the reply has no audio"
    return None if model.kind == "chat" else "the judge takes no audio"


def _graded(rubric: Rubric, verdicts: list[float], said: str, unparsed: bool = False) -> Measurement:
    # Between two levels the majority wins, and a tie earns half. On a longer scale the votes are averaged.
    verdict = median(verdicts) if len(rubric.scale) == 2 else mean(verdicts)
    detail: dict[str, Any] = {
        "rubric": rubric.name,
        "verdict": verdict,
        "judge_said": said[:_KEPT_CHARACTERS],
    }
    if rubric.votes > 1:
        detail["votes"] = verdicts
    return Measurement((rubric.share(verdict), 1.0), unparsed, detail)


def _ungraded(rubric: Rubric, reason: str, said: str = "") -> Measurement:
    detail = {"rubric": rubric.name, "unscored": reason, "judge_said": said[:_KEPT_CHARACTERS]}
    return Measurement(None, detail=detail)
