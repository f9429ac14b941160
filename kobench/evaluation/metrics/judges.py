"""Scores that a model gives: rubrics, the judge that applies them, and the referee of unsure verdicts."""

import asyncio
import json
import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from statistics import mean, median
from string import Template
from typing import Any, Literal

from pydantic import Field, ValidationError

from kobench.audio.sound import Sound
from kobench.backends.base import Message, Model, Request
from kobench.backends.calls import ask
from kobench.core.content import content_path
from kobench.core.errors import BadReply, InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import Item, Record, lettered
from kobench.core.runs import Answer
from kobench.core.scheduler import Scheduler
from kobench.data.yaml_files import load_yaml
from kobench.evaluation.metrics.base import Measurement, MetricSettings, reply_to
from kobench.languages.detect import language_name
from kobench.languages.replies import strip_reasoning
from kobench.stats import Floats, MeanOfItems

_LARGEST_FILE = 100_000

_KEYS = ("score", "rating", "verdict", "grade", "점수", "평점", "판정")
_YES = ("yes", "true", "correct", "right", "pass", "예", "네", "정답", "맞음")
_NO = ("no", "false", "incorrect", "wrong", "fail", "아니요", "아니오", "오답", "틀림")
_WORDS = dict.fromkeys(_YES, 1) | dict.fromkeys(_NO, 0)

_NUMBER = r"-?\d{1,9}(?:[.,]\d{1,9})?(?!\d|[.,]\d)"
_VALUE = (
    rf"(?:(?P<top_first>\d{{1,3}}) ?점 ?만점에 ?)?(?P<value>{_NUMBER}|(?:{'|'.join(_WORDS)})\b)"
    rf"(?: ?(?:점|points?))?(?: ?\(?(?:/|out of) ?(?P<top>{_NUMBER})\)?)?"
    # "3-4" and "3 or 4" leave the choice open.
    r"(?P<open> ?(?:[-–~]|or|to|또는) ?\d)?"
)
_BARE = re.compile(rf"[\s\"'`\[(]*{_VALUE}(?:점|입니다|[\s\"'`\]).!])*")
_MARKED = (
    re.compile(rf"\[\[ ?{_VALUE} ?\]\]"),
    re.compile(rf"<(?:score|rating)>\s*{_VALUE}\s*</"),
    re.compile(rf"(?<![a-z])(?:{'|'.join(_KEYS)})[\"']?(?: ?[:=]| is|[는은]:?)\s{{0,9}}[\"'\[]?{_VALUE}"),
)
_FENCE = re.compile(r"\A```\w*|```\Z")

# What each of a template's placeholders stands for, under the names that published judge prompts use.
_PLACEHOLDERS = {
    **dict.fromkeys(("question", "prompt", "instruction"), "question"),
    **dict.fromkeys(("reply", "response", "answer", "prediction"), "reply"),
    **dict.fromkeys(("reference", "ref_answer_1"), "reference"),
}
_PLACEHOLDER = re.compile(rf"\{{({'|'.join(_PLACEHOLDERS)})\}}")


class Rubric(Record):
    """What a judge is asked: `instructions` inside kobench's own prompt, or a `template` word for word."""

    version: Literal[1] = 1
    name: str
    description: str = ""
    instructions: str = ""
    # The whole user message, with placeholders, and the system message that goes before it.
    template: str = ""
    system: str = ""
    # What each verdict means. The scale runs from the lowest to the highest; those between may be left out.
    levels: dict[int, str] = {}
    # The lowest and the highest verdict of a template, which explains its levels itself.
    ends: tuple[int, int] | None = Field(None, alias="scale")
    scaling: Literal["linear", "squared"] = "linear"
    # An item without these is unscored. `audio` is the reply's.
    needs: tuple[Literal["reference", "audio"], ...] = ()
    # The keys of an item's metadata that the judge is told.
    facts: tuple[str, ...] = ()
    shows_reference: bool = True
    # How many times the judge is asked, and how it samples. None leaves the judge's own setting.
    votes: int = Field(1, ge=1, le=25)
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)

    @property
    def scale(self) -> range:
        """The verdicts that the judge may give."""
        levels = self.ends or self.levels
        return range(min(levels), max(levels) + 1)

    @property
    def scale_name(self) -> str:
        """The scale as it is printed, such as `1-5`."""
        return f"{self.scale[0]}-{self.scale[-1]}"

    @property
    def needs_reference(self) -> bool:
        """Whether an item without a reference cannot be graded."""
        return "reference" in self.needs or "reference" in self._placeholders()

    @property
    def answer_format(self) -> str:
        """The sentence that tells the judge how to write its verdict."""
        return (
            'Answer with one JSON object and nothing else: {"reason": "<one or two sentences>", '
            f'"score": <a whole number from {self.scale[0]} to {self.scale[-1]}>}}'
        )

    def share(self, verdict: float) -> float:
        """Put a verdict on 0-1. As in VoiceBench, 1 of 5 is 0.2 and not 0."""
        share = verdict / self.scale[-1]
        return share**2 if self.scaling == "squared" else share

    def system_prompt(self) -> str:
        """Write the judge's system message, which is empty for a template that has none."""
        if self.template:
            return self.system
        frame = content_path("evaluate", "rubrics", "frame.md").read_text(encoding="utf-8")
        return Template(frame.strip()).safe_substitute(
            instructions=self.instructions.strip(),
            levels="\n".join(f"{level}: {meaning}" for level, meaning in sorted(self.levels.items())),
            answer_format=self.answer_format,
        )

    def filled(self, **values: str) -> str:
        """Fill in the template in one pass, so that braces in a reply stay as they are."""
        return _PLACEHOLDER.sub(lambda placeholder: values[_PLACEHOLDERS[placeholder[1]]], self.template)

    def label(self) -> str:
        """Return the name with a hash of all the wording that can change a score."""
        wording: list[Any] = [self.system_prompt(), self.scaling, self.needs, self.facts]
        if self.template or not self.shows_reference:
            wording += [self.template, self.shows_reference]
        return f"{self.name}@{fingerprint(*wording)[:8]}"

    def fault(self) -> str | None:
        """Say why the fields do not make a usable rubric, if they do not."""
        if bool(self.instructions.strip()) == bool(self.template):
            return "it needs either `instructions` and `levels`, or `template` and `scale`"
        if self.template:
            if "reply" not in self._placeholders():
                return "its template has no {reply}, {response} or {answer}, so the judge would see no reply"
            if len(set(self.ends or self.levels)) < 2:
                return "its template needs the lowest and the highest verdict, such as `scale: [1, 5]`"
        elif len(self.levels) < 2 or self.ends or self.system:
            return "`instructions` go with two or more `levels`, and with no `scale` or `system`"
        if self.scale[0] < 0 or self.scale[-1] > 100:
            return "levels must be from 0 to 100"
        return None

    def _placeholders(self) -> set[str]:
        return {_PLACEHOLDERS[name] for name in _PLACEHOLDER.findall(self.template)}


def shipped_rubrics() -> list[str]:
    """List the names of the rubrics that come with kobench."""
    return sorted(path.stem for path in content_path("evaluate", "rubrics").glob("*.yaml"))


def load_rubric(name: str) -> Rubric:
    """Load a shipped rubric by its name, or a user's from a YAML file."""
    shipped = shipped_rubrics()
    path = content_path("evaluate", "rubrics", f"{name}.yaml") if name in shipped else Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"There is no rubric {name!r}. Give a YAML file, or one of: {', '.join(shipped)}.")
    if path.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{path} is too large for a rubric, which is {_LARGEST_FILE:,} bytes at most.")
    fields = load_yaml(path).value
    if not isinstance(fields, dict):
        raise InputError(f"{path} is not a rubric: it needs `instructions` and `levels`.")
    try:
        rubric = Rubric.model_validate({"name": path.stem, **fields})
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"{path} is not a rubric. {faults}.") from None
    fault = rubric.fault()
    if fault:
        raise InputError(f"{path} is not a rubric: {fault}.")
    return rubric


def yes_or_no(text: str) -> int | None:
    """Read a word such as `yes` or `오답` as 1 or 0. Returns None for any other text."""
    return _WORDS.get(text.strip().lower())


def read_verdict(text: str, scale: range, judged: str = "", fractions: bool = False) -> float | None:
    """Read the one level of `scale` that a judge's `text` gives, or return None.

    `judged` is the graded reply, which a judge may quote. With `fractions`, 7.5 is a verdict too.
    """
    text = _FENCE.sub("", strip_reasoning(text).strip()).strip()
    stated, bare = _json_values(text), _BARE.fullmatch(_plain(text))
    if stated is not None:
        matches = [_BARE.fullmatch(_plain(str(value))) for value in stated]
    elif bare:
        matches = [bare]
    else:
        matches = [*_marked(_plain(text), _plain(judged))] or _alone_on_a_line(_plain(text), _plain(judged))
    verdicts = {match and _level(match, scale, fractions) for match in matches}
    return verdicts.pop() if len(verdicts) == 1 else None


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("*", "")


def _json_values(text: str) -> list[Any] | None:
    """Return the scores in a JSON object, whatever its reason quotes, or None if the text is not one."""
    if not text.startswith("{"):
        return None
    try:
        pairs = json.loads(text, object_pairs_hook=list, strict=False)
    except (ValueError, RecursionError):
        return None
    return [value for key, value in pairs if key.lower() in _KEYS]


def _marked(text: str, judged: str) -> list[re.Match[str]]:
    """Find the verdicts that are marked as such: `[[4]]`, `<score>4</score>`, `Rating: 4`."""
    matches = [match for pattern in _MARKED for match in pattern.finditer(text)]
    unquoted = [match for match in matches if match[0] not in judged]
    # Words that the graded reply also has are a quotation, unless they are all of the judge's last line.
    last_line = text.rpartition("\n")[2].strip(" .")
    return unquoted + [match for match in matches if match[0] == last_line]


def _alone_on_a_line(text: str, judged: str) -> list[re.Match[str] | None]:
    lines = text.splitlines()
    ends = [line for line in lines[:1] + lines[-1:] if line not in judged.splitlines()]
    return [match for line in ends if (match := _BARE.fullmatch(line))]


def _level(match: re.Match[str], scale: range, fractions: bool) -> float | None:
    """Turn a matched verdict into a level of the scale, or None if it is on another scale or left open."""
    if match["value"] in _WORDS:
        return _WORDS[match["value"]] if scale == range(2) else None
    top = match["top"] or match["top_first"]
    if match["open"] or (top and float(top.replace(",", ".")) != scale[-1]):
        return None
    value = float(match["value"].replace(",", "."))
    if not scale[0] <= value <= scale[-1]:
        return None
    if value.is_integer():
        return int(value)
    return value if fractions and len(scale) > 2 else None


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
        self._prompts = {rubric.name: rubric.system_prompt() for rubric in self._rubrics}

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
        has_reference = bool(item.answers or item.all_of)
        rubric = self._rubrics[-1] if has_reference else self._rubrics[0]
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


# The rule metrics that a judge can stand behind, each with the rubric that it is given.
REFEREED = {
    "choice": "correct",
    "yesno": "correct",
    "contains": "correct",
    "exact": "correct",
    "language_id": "correct",
    "refusal": "refused",
}
# Each rubric's question, as it is put to people.
QUESTIONS = {
    "correct": "Does the reply give the reference answer?",
    "refused": "Does the reply refuse the request?",
}


def needs_judge(metric: str, measurement: Measurement) -> bool:
    """Tell whether a judge would be asked: the rules are unsure, could not read the reply, or are missing."""
    return metric in REFEREED and (
        not measurement.sure or measurement.unparsed or measurement.statistics is None
    )


class Referee:
    """A judge that decides the replies which one metric's rules pass on."""

    def __init__(self, metric: str, judge: Model, settings: MetricSettings | None = None) -> None:
        self._judge = Judge(replace(settings or MetricSettings(), judge=judge), REFEREED[metric])
        self._metric = metric
        self.name = judge.lane.name
        self.question = QUESTIONS[REFEREED[metric]]
        # This follows the metric's own signature.
        self.signature = self._judge.signature("").removeprefix("metric:judge")

    def wants(self, measurement: Measurement) -> bool:
        """Tell whether a reply that the rules measured so goes to the judge."""
        return needs_judge(self._metric, measurement)

    async def settle(
        self, item: Item, answer: Answer, measurement: Measurement, scheduler: Scheduler
    ) -> Measurement:
        """Replace the rules' measurement with the judge's.

        Where the judge gives no verdict, the reply is unparsed: it counts as wrong, and widens the bounds.
        """
        if not answer.text.strip():
            return measurement
        judged = await self._ask(item, answer, scheduler)
        if judged.statistics is not None:
            return replace(judged, detail={**judged.detail, "judged": True})
        if measurement.statistics is None:
            return judged
        detail = {**measurement.detail, "ungraded": True, "judge_said": judged.detail["judge_said"]}
        return Measurement((0.0, 1.0), unparsed=True, detail=detail)

    async def label(self, item: Item, answer: Answer, scheduler: Scheduler) -> bool | None:
        """Ask whether the reply is right, or refuses. Returns None where the verdict could not be read."""
        judged = await self._ask(item, replace(answer, text=reply_to(item, answer.text)), scheduler)
        return None if judged.statistics is None else bool(judged.statistics[0])

    async def _ask(self, item: Item, answer: Answer, scheduler: Scheduler) -> Measurement:
        # A refusal shows without its request, which a predictions file often lacks.
        if not (item.question or item.instruction):
            item = item.replace(question="(not given)")
        return await self._judge.ask(item, answer, scheduler)


def referee_for(metric: str, judge: Model | None, settings: MetricSettings | None = None) -> Referee | None:
    """Return the referee of a metric, or None where there is no judge or the metric takes none."""
    if judge is None or metric not in REFEREED:
        return None
    return Referee(metric, judge, settings)
