"""What a judge is asked, and how its verdict is read. Where there is doubt, there is no verdict."""

import json
import re
import unicodedata
from pathlib import Path
from string import Template
from typing import Any, Literal

from pydantic import Field, ValidationError

from kobench.core.content import content_path
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import Record
from kobench.data.yaml_files import load_yaml
from kobench.languages.replies import strip_reasoning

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
        faults = "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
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
