"""A choice question as people write it: where its options are, and which of them its key names."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from itertools import takewhile
from string import ascii_lowercase
from string import ascii_uppercase as LETTERS

from kobench.data.tables import Row
from kobench.data.tables.rows import OPTIONS, QUESTION, BadCell, as_text
from kobench.data.tables.text import notice

HANGUL_LABELS = "가나다라마"
_LETTER = re.compile(r"(?:option\s+|choice\s+)?[(\[]?([A-Z])[)\].:]?", re.IGNORECASE)
_LABELLED = re.compile(
    r"(?:[(\[]?(?P<letter>[A-Za-z])[)\].:]|[(\[]?(?P<number>\d{1,2})(?:[)\]]|\.(?=\s)|\s?번)"
    r"|(?P<circled>[①-⑩⑴-⑽❶-➓])번?"
    rf"|\(?(?P<hangul>[{HANGUL_LABELS}])(?:[).]|$))\s*(?P<text>.*)",
    re.DOTALL,
)
_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?", re.ASCII)
_BY_NAME = frozenset({"letter", "text"})
_KEY_STYLES = ("letter", "text", "from 0", "from 1")

_NUMBERS = [str(number) for number in range(1, 27)]
_CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩"
# Each style is its labels and how one is written. A bare `A.` must stand apart, unlike the end of `U.S.A.`.
_STYLES: tuple[tuple[Sequence[str], str], ...] = (
    (LETTERS, r"\({}\)"),
    (LETTERS, r"(?<![^\s?:,;？：，；。]){}[.):、．：](?![A-Z]\.)"),
    (ascii_lowercase, r"(?<!\S)\(?{}[.)](?=\s)"),
    (_NUMBERS, r"\({}\)"),
    (_NUMBERS, r"(?<!\S){}(?:\)|\.(?=\s))"),
    (_CIRCLED, "{}"),
    (("에이", "비", "[씨시]", "디", "이"), r"(?<!\S)\(?{}(?:\s?번)?[.,):]"),
)
# In a question these name its passages and its people. Only among options are they labels.
_CELL_STYLES = (*_STYLES, (_NUMBERS, r"(?<!\S){}번[.:)]?(?=\s)"), (HANGUL_LABELS, r"(?<!\S){}[.)](?=\s)"))
_LEAD_IN = re.compile(
    r"(?:^|(?<=[\s.?!]))(?:options|choices|answer choices|보기|선택지)\s*:\s*$", re.IGNORECASE
)
# In the order of preference: beside 선택지1, a column 보기1 is a statement.
_OPTION_NOUNS = "option choice opt op 선택지 선지 답지 선택 選択肢 选项 보기"
_COLUMN_STYLES = [
    [form.format(label) for label in labels]
    for noun in (*_OPTION_NOUNS.split(), "")
    for form in (f"{noun}{{}}", f"{noun}{{}}번", f"{{}}번{noun}", f"{noun}({{}})", f"{noun}{{}})")
    for labels in (ascii_lowercase, _NUMBERS, ["0", *_NUMBERS], HANGUL_LABELS)
]
_STATEMENTS = re.compile(r"\s*(?:\(?ㄱ[.)]|\(가\)|㉠)")
_FIRST_OF_NUMBERED = re.compile(r"[\s\['\"]*(?:①|\(1\)|1\)|1\.\s|1번)")
# What follows the options and says how to answer. kobench's own prompt takes its place.
_CLOSING = re.compile(
    r"\s(?:What is the answer to the above|Select one of the following"
    r"|(?:Please )?[Aa]nswer (?:with|the question|\(?A\b)"
    r"|위의? (?:객관식|사지선다|문제|질문)|다음 중 하나를)"
)
# In other words, a closing is known by asking or ordering, where the other options do neither.
_ASKS = re.compile(r"\?|(?:세요|시오|나요|니까)(?:[.!]|$)")


def resolve_key(reference: str, options: Sequence[str]) -> int | None:
    """Find the option that a letter or a text names. Returns None if it names none, or two.

    `AnswerKeys` settles more cases, by looking at the other rows.
    """
    return _agreed(_readings(reference, options), _BY_NAME)


@dataclass
class AnswerKeys:
    """Learns how one file writes its keys. Let it `observe` every row, then `resolve` each."""

    _styles: set[str] = field(default_factory=lambda: set(_KEY_STYLES))
    # Where all options are bare numbers, a number that is none of them is a wrong key, not a position.
    _has_positions: bool = False
    _from_one: bool = False

    def observe(self, reference: str, options: Sequence[str], from_one: bool = False) -> None:
        """Learn from one row's key. `from_one` says that the file numbers its options, as an exam does."""
        readings = _readings(reference, options)
        if readings:
            self._styles &= readings.keys()
        self._has_positions |= from_one or not any(option[:1].isdigit() for option in options)
        self._from_one |= from_one

    def resolve(self, reference: str, options: Sequence[str]) -> int | None:
        """Find the option that a key names in this file's way of writing keys, or return None."""
        styles = self._styles & _BY_NAME or (self._styles if self._has_positions else set())
        if self._from_one and "from 1" in self._styles:
            styles = self._styles - {"from 0"}
        readings = _readings(reference, options)
        key = _agreed(readings, styles or _BY_NAME)
        if styles == {"text"} and any(readings.get(style, key) != key for style in self._styles):
            notice("Keys that are numbers were read as an option's text. For a position, write its letter.")
        return key

    def problem(self, reference: str, options: Sequence[str]) -> str:
        """Explain why `resolve` gave None, and how to fix the key."""
        readings = _readings(reference, options)
        answer = f"the answer {reference[:80]!r}"
        if readings.keys() >= _BY_NAME:
            other = LETTERS[readings["text"]]
            return (
                f"{answer} is both one option's letter and the text of option {other}, and the other rows "
                f"do not show which is meant. Write it with both, such as '{other}. {reference}'."
            )
        if self._from_one and readings.keys() >= {"text", "from 1"}:
            return (
                f"{answer} is ambiguous: it is both one option's number and another's text. "
                f"Write '{reference}번' or '({reference})' for the number, or give the option's letter."
            )
        if readings.keys() >= {"from 0", "from 1"} and len(self._styles) > 1 and self._has_positions:
            return f"{answer} could count the options from 0 or from 1. Give the option's letter or text."
        return f"{answer} is none of the options {list(options)!s:.300}. Give an option's letter or text."


def _agreed(readings: dict[str, int], styles: set[str] | frozenset[str]) -> int | None:
    """Give the option that these ways of reading a key agree on, or None."""
    meant = {index for style, index in readings.items() if style in styles}
    return meant.pop() if len(meant) == 1 else None


def _readings(reference: str, options: Sequence[str]) -> dict[str, int]:
    """Find the option that the reference names in each way of writing keys."""
    reference = reference.strip()
    indexes = {"text": _by_text(reference, options)}
    match = _LETTER.fullmatch(unicodedata.normalize("NFKC", reference))
    if match:
        indexes["letter"] = LETTERS.find(match[1].upper())
    elif indexes["text"] is None:
        # A label with its text is certain, so it fits a file of any style.
        indexes = dict.fromkeys(_KEY_STYLES, _by_label(reference, options))
    if _NUMBER.fullmatch(reference) and float(reference).is_integer():
        number = int(float(reference))
        indexes |= {"from 0": number, "from 1": number - 1}
    return {
        style: index for style, index in indexes.items() if index is not None and 0 <= index < len(options)
    }


def _by_text(reference: str, options: Sequence[str]) -> int | None:
    if reference in options:
        return options.index(reference)
    wanted = _folded(reference)
    matches = [index for index, option in enumerate(options) if _folded(option) == wanted]
    # An option that is repeated word for word is one answer. Options that differ only in case are two.
    return matches[0] if len({options[index] for index in matches}) == 1 else None


def labelled_index(reference: str) -> int | None:
    """Find the position that a key such as `B`, `(2) Seoul`, `②` or `2번` names, whatever the options are."""
    match = _LABELLED.fullmatch(reference)
    if match is None and reference.isalpha():
        match = _LABELLED.fullmatch(f"{reference})")
    if match is None or match["number"] in ("0", "00"):
        return None
    if match["letter"]:
        return LETTERS.index(match["letter"].upper())
    if match["hangul"]:
        return HANGUL_LABELS.index(match["hangul"])
    return int(match["number"] or unicodedata.numeric(match["circled"])) - 1


def _by_label(reference: str, options: Sequence[str]) -> int | None:
    match, index = _LABELLED.fullmatch(reference), labelled_index(reference)
    if match is None or index is None or index >= len(options):
        return None
    return index if not match["text"] or _folded(match["text"]) == _folded(options[index]) else None


def _folded(text: str) -> str | Decimal:
    text = "".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
    return Decimal(text) if _NUMBER.fullmatch(text) else text


def split_inline(text: str, *, in_cell: bool = False) -> tuple[str, tuple[str, ...]] | None:
    """Split a question from the labelled options that follow it. Returns None without at least two."""
    styles = _CELL_STYLES if in_cell else _STYLES
    # Labels that start their lines are surer than labels anywhere, such as the end of "vitamin A."
    for anchor in (r"(?m)^[ \t]*", ""):
        runs = [_label_run(text, labels, anchor + form) for labels, form in styles]
        run = max(runs, key=lambda marks: (len(marks), marks[0].start() if marks else 0))
        if len(run) < 2:
            continue
        ends = [mark.start() for mark in run[1:]] + [len(text)]
        options = tuple(
            text[mark.end() : end].strip(" \t\n,;，；") for mark, end in zip(run, ends, strict=True)
        )
        if all(options) and not (anchor and _has_more_labels(text, len(run))):
            return _LEAD_IN.sub("", text[: run[0].start()]).strip(), options
    return None


def split_question(text: str) -> tuple[str, tuple[str, ...]] | None:
    """Split a question from its options, and drop any instruction on how to answer that follows them."""
    cuts = [closing.start() for closing in _CLOSING.finditer(text)][:5]
    for end in (*cuts, len(text)):
        split = split_inline(text[:end])
        if split:
            question, (*earlier, last) = split
            if not any("\n" in option for option in earlier):
                last = last.split("\n")[0].strip()
            said, stop, after = last.partition(". ")
            if _ASKS.search(after) and not any(map(_ASKS.search, earlier)):
                last = said + stop.strip()
            return question, (*earlier, last)
    return None


def with_inline_options(row: Row, *keys: str) -> Row:
    """Move an exam's numbered options out of its question into a column, if its key is such a number."""
    column, key = row.filled(*QUESTION), row.get(*keys)
    number = re.fullmatch(r"(\d)(?:\.0)?|[①-⑩].*|\d ?번|\(\d\)", str(key).strip())
    if not (column and number) or row.filled("task", "question_ko", *OPTIONS[:-1], *option_columns(row)):
        return row
    text, box = row.text(column), row.get(OPTIONS[-1])
    split = split_question(text)
    if not split or (box and not _STATEMENTS.match(str(box))):
        return row
    question, options = split
    position = int(number[1]) - 1 if number[1] else labelled_index(number[0])
    # A sum that comes to 2 may have numbered steps, but then it asks after them.
    is_exam = not number[1] or (_ASKS.search(question) and not _ASKS.search(options[-1]))
    if not is_exam or position is None or not 0 <= position < len(options):
        return row
    numbered = [f"({place}) {option}" for place, option in enumerate(options, start=1)]
    return row.with_values(**{column: question}, options=numbered, options_spoken="true")


def _has_more_labels(text: str, count: int) -> bool:
    """Say whether some options share a line, as in a grid of two by two."""
    return any(len(_label_run(text, labels, form)) > count + 1 for labels, form in _STYLES[:2])


def _label_run(text: str, labels: Sequence[str], form: str) -> list[re.Match[str]]:
    """Find the longest run of labels in order. Of equally long runs, take the one that starts last."""
    best: list[re.Match[str]] = []
    for first in list(re.finditer(form.format(labels[0]), text))[-20:]:
        run = [first]
        for label in labels[1:]:
            pattern = re.compile(form.format(label))
            mark = pattern.search(text, run[-1].end())
            # In "A. B. B. C.", the first "B." is option A's text.
            if mark and not text[run[-1].end() : mark.start()].strip():
                mark = pattern.search(text, mark.end())
            if mark is None:
                break
            # In "A. Vitamin B. B. Iron", so is the first of two in a row.
            again = pattern.search(text, mark.end())
            run.append(again if again and not text[mark.end() : again.start()].strip() else mark)
        if len(run) >= len(best):
            best = run
    return best


def option_columns(row: Row, suffix: str = "") -> list[str]:
    """Find the columns that hold an option each, such as `A, B, C`, `선지1, 선지2` or `①, ②`."""
    return _option_columns(tuple(row.values), suffix)


@lru_cache(maxsize=256)
def _option_columns(columns: tuple[str, ...], suffix: str) -> list[str]:
    """Find the longest run of a header's columns that are named like options."""
    row = Row("", dict.fromkeys(columns))
    runs = [
        [column for column in takewhile(bool, (row.column(name + suffix) for name in names)) if column]
        for names in _COLUMN_STYLES
    ]
    # Two or three columns named by bare digits are more often ratings.
    runs = [run for run in runs if len(run) >= (4 if run and run[0].isdecimal() else 2)]
    return max(runs, key=lambda run: ("보기" not in run[0], len(run)), default=[])


def unread_options(row: Row, key: str) -> list[str]:
    """Find unknown columns, such as `답안1, 답안2, 답안3`, among which the key could be a position."""
    index = labelled_index(f"{key})" if key in _NUMBERS else key)
    if index is None or len(key) > 3:
        return []
    runs: dict[str, list[str]] = {}
    for column in row.values:
        if column[-1:] in "123456789abcde" and row.filled(column):
            runs.setdefault(column[:-1], []).append(column)
    return next((run for run in runs.values() if len(run) > max(2, index)), [])


def statement_columns(row: Row) -> list[str]:
    """Find an exam's box of statements that the question refers to: a 보기 column beside other options."""
    boxes = [column for column in row.values if re.fullmatch(r"<?보기>?\s*\d*", column)]
    others = [row.filled(*OPTIONS[:-1]), *filter(row.filled, option_columns(row))] if boxes else []
    return [column for column in boxes if any(others) and column not in others and row.filled(column)]


def counts_from_one(row: Row) -> bool:
    """Say whether the options bear the numbers 1, 2, 3, which a key that is a number would then name."""
    columns = option_columns(row)
    if columns:
        return bool(re.search("[1①]", columns[0]))
    return bool(_FIRST_OF_NUMBERED.match(str(row.get(*OPTIONS))))


def read_options(row: Row, suffix: str = "") -> tuple[str, ...]:
    """Read a row's options without their labels. `suffix` picks a translation's columns, such as `_ko`."""
    names = OPTIONS[:-1] if not suffix and statement_columns(row) else OPTIONS
    value = row.structured(*(name + suffix for name in names))
    if value is None:
        value = [row.values[column] for column in option_columns(row, suffix)]
    elif isinstance(value, dict):
        by_label = [member for _, member in sorted(value.items(), key=lambda pair: (len(pair[0]), pair[0]))]
        value = value["text"] if isinstance(value.get("text"), list) else by_label
    if value == []:
        return ()
    try:
        options = (
            [as_text(option) for option in value] if isinstance(value, list) else _in_cell(as_text(value))
        )
    except BadCell:
        raise row.error('the options should be a list of texts, such as ["Seoul", "Busan"].') from None
    while options and not options[-1]:
        options.pop()
    if "" in options:
        raise row.error(
            f"option {options.index('') + 1} is blank, which would shift the letters. Fill it in."
        )
    if len(options) == 1 or len(options) > len(LETTERS):
        raise row.error(
            f'there should be 2 to 26 options, not {len(options)}. Write them like ["Seoul", "Busan"].'
        )
    return _unlabelled(options)


def _in_cell(text: str) -> list[str]:
    """Split one cell into options, at the most telling separator that it has."""
    if text.startswith("["):
        raise BadCell
    for separator in (r"\n", r"\|"):
        parts = re.split(separator, text)
        if len(parts) > 1 and not split_inline(parts[0], in_cell=True):
            return [part.strip() for part in parts if part.strip() or separator != r"\n"]
    inline = split_inline(text, in_cell=True)
    if inline and not inline[0]:
        return list(inline[1])
    # A comma between digits may be a thousands separator.
    for separator in (";", r",\s|,(?!\d{3})|(?<!\d),", " / "):
        parts = re.split(separator, text)
        if len(parts) > 1:
            return [part.strip() for part in parts]
    return [text]


def _unlabelled(options: list[str]) -> tuple[str, ...]:
    """Take the labels off the options, if all of them bear labels of one style in order."""
    for labels, form in (*_STYLES, _CELL_STYLES[-1]):
        marks = [re.match(form.format(label), option) for label, option in zip(labels, options, strict=False)]
        texts = tuple(mark.string[mark.end() :].strip() for mark in marks if mark)
        if len(texts) == len(options) and all(texts):
            return texts
    return tuple(options)
