"""Reads a verdict out of whatever a judge wrote. Where there is doubt, there is no verdict."""

import json
import re
import unicodedata
from typing import Any

from kobench.languages.replies import strip_reasoning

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


def yes_or_no(text: str) -> int | None:
    return _WORDS.get(text.strip().lower())


def read_verdict(text: str, scale: range, judged: str = "") -> int | None:
    """The one level of `scale` that `text` gives. `judged` is the graded reply, which a judge may quote."""
    text = _FENCE.sub("", strip_reasoning(text).strip()).strip()
    if (stated := _json_values(text)) is not None:
        matches = [_BARE.fullmatch(_plain(str(value))) for value in stated]
    elif bare := _BARE.fullmatch(_plain(text)):
        matches = [bare]
    else:
        matches = [*_marked(_plain(text), _plain(judged))] or _alone_on_a_line(_plain(text), _plain(judged))
    verdicts = {match and _level(match, scale) for match in matches}
    return verdicts.pop() if len(verdicts) == 1 else None


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("*", "")


def _json_values(text: str) -> list[Any] | None:
    """In a JSON object only the score's own key counts, whatever the reason quotes."""
    if not text.startswith("{"):
        return None
    try:
        pairs = json.loads(text, object_pairs_hook=list, strict=False)
    except (ValueError, RecursionError):
        return None
    return [value for key, value in pairs if key.lower() in _KEYS]


def _marked(text: str, judged: str) -> list[re.Match[str]]:
    found = [match for pattern in _MARKED for match in pattern.finditer(text)]
    own = [match for match in found if match[0] not in judged]
    # Words that the graded reply also has are a quotation, unless they are all of the judge's last line.
    last_line = text.rpartition("\n")[2].strip(" .")
    return own + [match for match in found if match[0] == last_line]


def _alone_on_a_line(text: str, judged: str) -> list[re.Match[str] | None]:
    lines = text.splitlines()
    ends = [line for line in lines[:1] + lines[-1:] if line not in judged.splitlines()]
    return [match for line in ends if (match := _BARE.fullmatch(line))]


def _level(match: re.Match[str], scale: range) -> int | None:
    if match["value"] in _WORDS:
        return _WORDS[match["value"]] if scale == range(2) else None
    top = match["top"] or match["top_first"]
    if match["open"] or (top and float(top.replace(",", ".")) != scale[-1]):
        return None
    value = float(match["value"].replace(",", "."))
    return int(value) if value.is_integer() and int(value) in scale else None
