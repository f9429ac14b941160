"""A table's rows: the values of their cells, and the one list of column names that every reader knows.

In each list of names the first is kobench's own, and an earlier name wins over a later one. Case, spaces,
hyphens and underscores make no difference.
"""

import ast
import datetime
import json
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from kobench.core.errors import InputError
from kobench.data.audio_paths import MissingAudio, find_audio, wav_of_samples
from kobench.data.tables import limits

# What `str.strip` leaves, and pasted text or fixed-width exports bring along.
_INVISIBLE = "\0\ufeff\u200b\u200e\u200f\u2060"
_SURROGATE = re.compile("[\ud800-\udfff]")
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
# Python's `['a', 'b']` and NumPy's `['a' 'b']`, which pandas writes into CSV cells.
_PRINTED_LIST = re.compile(rf"\[\s*+(?:(?:{_QUOTED}|-?[\d.]++)[\s,]*+)++\]", re.DOTALL)
_PRINTED_MEMBER = re.compile(rf"{_QUOTED}|-?[\d.]+", re.DOTALL)


class BadCell(ValueError):
    """Says what is wrong with a value, in words that follow its column's name."""


def clean(value: Any, depth: int = 0) -> Any:
    """Normalize a cell: text becomes NFC, and any value but bytes becomes one that JSON can hold."""
    if isinstance(value, str):
        if len(value) > limits.FIELD_CHARACTERS:
            raise BadCell(f"is longer than the limit of {limits.FIELD_CHARACTERS:,} characters")
        return value if value.isascii() else unicodedata.normalize("NFC", _SURROGATE.sub("\ufffd", value))
    if value is None or isinstance(value, int | bytes):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple | dict):
        if depth >= limits.NESTING:
            raise BadCell(f"is nested deeper than the limit of {limits.NESTING} levels")
        if isinstance(value, dict):
            return {clean(str(key)): clean(member, depth + 1) for key, member in value.items()}
        return [clean(member, depth + 1) for member in value]
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)


def trimmed(text: str) -> str:
    """Strip spaces and invisible characters from both ends."""
    return text.strip().strip(_INVISIBLE).strip()


@lru_cache(maxsize=4096)
def column_name(header: str) -> str:
    """Give the name under which a row keeps a column: trimmed and in lower case."""
    return trimmed(unicodedata.normalize("NFC", header)).lower()


@lru_cache(maxsize=4096)
def loose_name(header: str) -> str:
    """Reduce a name for comparing, so that `Source ID`, `source-id` and `sourceId` are the same."""
    return re.sub(r"[\s_.*:-]+", "", unicodedata.normalize("NFKC", column_name(header)))


def is_blank(value: Any) -> bool:
    """Say whether a cell holds nothing."""
    return value is None or value == [] or (isinstance(value, str) and not trimmed(value))


def as_text(value: Any) -> str:
    """Turn a cell into text. A number reads as it was typed, though spreadsheets store 7 as 7.0."""
    if isinstance(value, str):
        return trimmed(value).replace("\u00a0", " ")
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else format(Decimal(f"{value:.15g}"), "f")
    if isinstance(value, int):
        return str(value)
    raise BadCell("should be text or a number")


def structured(value: Any) -> Any:
    """Parse a list or object that a cell spells in JSON or as Python prints it. Other values pass."""
    if not isinstance(value, str):
        return value
    text = trimmed(value)
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return value
    try:
        return clean(_parse(text))
    except BadCell:
        raise
    except (RecursionError, MemoryError):
        raise BadCell(f"is nested deeper than the limit of {limits.NESTING} levels") from None
    except (ValueError, SyntaxError, TypeError):
        return value


def _parse(text: str) -> Any:
    """Parse a list or an object that is written as JSON, Python or NumPy writes it."""
    try:
        return json.loads(text, strict=False)
    except ValueError:
        if '"' not in text and "'" not in text:
            # Word processors curl the quotes of a typed list.
            text = text.translate(str.maketrans("“”‘’", "\"\"''"))
    if _PRINTED_LIST.fullmatch(text):
        return [ast.literal_eval(member) for member in _PRINTED_MEMBER.findall(text)]
    return ast.literal_eval(text)


def as_texts(value: Any) -> tuple[str, ...]:
    """Turn a cell into its texts: those of a list, or its one value."""
    parsed = structured(value)
    if not isinstance(parsed, list):
        parsed = [value]
    return tuple(text for text in map(as_text, parsed) if text)


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


ID = _names("id key item_id question_id utt_id utterance_id index doc_id 번호 문항번호 문제번호 아이디")
# These name what a question is about, so they are its id only in a table where they do not repeat.
SUBJECT_ID = _names("utt_id utterance_id doc_id")
# 문항 comes late, since beside one of the others it holds the number.
QUESTION = _names(
    "question questions prompt query 질문 문제 발문 질문내용 문제내용 문항내용 문항 問題 質問 问题 题目"
)
TRANSCRIPT = _names("text transcript sentence transcription 전사 전사문 텍스트 문장 대본")
ANSWER = _names(
    "answer answers reference ref references ground_truth gold correct_answer "
    "정답 답 답안 모범답안 정답번호 참조 참조문 正解 答案"
)
# Beside a reply, `answer` may be that reply, so a column that can only be the key wins over it.
REFERENCE = ("reference", "ref", *ANSWER, "answer_ko", "target")
OPTIONS = _names("options choices 선택지 선지 보기")
LANGUAGE = _names("language lang 언어")
SPEAKER = _names("speaker speaker_id spk_id spk client_id 화자 화자id 화자번호 발화자")
RECORDING = _names("recording recording_id dialogue_id original_sample_id")
# These give a file's name rather than its path.
AUDIO_NAME = _names("wav_filename audio_filename")
AUDIO = (
    *_names("audio audio_path audio_file audio_filepath file_name path wav 오디오"),
    *AUDIO_NAME,
    *_names("오디오파일 오디오경로 음성파일 음성파일명 음성경로 음성 녹음파일 파일 파일명 파일경로"),
)
PREDICTION = _names(
    "prediction pred response model_prediction answer_prediction model_output hypothesis hyp "
    "filtered_resps resps pred_text 예측 예측값 예측결과 응답 모델응답 모델답변 모델출력 인식결과"
)

_SYNONYMS = (ID, QUESTION, TRANSCRIPT, ANSWER, OPTIONS, LANGUAGE, SPEAKER, AUDIO, PREDICTION)
_SINGLE_NAMES = _names("source_id question_ko answer_ko task instruction gender decision")
_MEANINGS = {loose_name(name): names[0] for names in _SYNONYMS for name in names}
_MEANINGS |= {loose_name(name): name for name in _SINGLE_NAMES}


def meanings(header: Iterable[object]) -> list[str]:
    """Give kobench's name for each different known column among these cells."""
    names = {loose_name(cell) for cell in header if isinstance(cell, str) and len(cell) < 40}
    return [_MEANINGS[name] for name in names if name in _MEANINGS]


Value = TypeVar("Value")
# A row's split, and its index in that split.
Position = tuple[str | None, int]
# What a skimmed row gives for its audio, which was neither downloaded nor looked for.
UNREAD_AUDIO = Path("unread")


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a table. A method that takes several names reads the first such column that is not blank."""

    # The file and row, as an error message names them.
    place: str
    values: dict[str, Any]
    # What audio paths are relative to.
    folder: Path = Path()
    # For a downloaded dataset, the folder that its paths may not leave.
    root: Path | None = None
    # Where only text will be used, a clip that is not there is no error.
    needs_audio: bool = True
    # The rest is set for the rows of a dataset. A skimmed row is read only to decide on a sample.
    position: Position = (None, 0)
    is_skimmed: bool = False
    # For a streamed row, the name of the part of the file that must be downloaded to get its audio.
    block: str = ""

    @classmethod
    def of(cls, place: str, fields: Iterable[tuple[str, Any]], folder: Path) -> "Row":
        """Make a row from a file's headers and cells, with both cleaned."""
        values: dict[str, Any] = {}
        for header, value in fields:
            name = column_name(header)
            if name in values:
                raise InputError(f"{place}: two columns are named {name!r}. Rename or delete one.")
            try:
                values[name] = clean(value)
            except BadCell as problem:
                raise InputError(f"{place}: {name!r} {problem}. Shorten or simplify it.") from None
        return cls(place, values, folder)

    def column(self, *names: str) -> str | None:
        """Name the first of these columns that the row has, even if it is blank."""
        return next(iter(_present(tuple(self.values), names)), None)

    def filled(self, *names: str) -> str | None:
        """Name the first of these columns that is not blank."""
        for name in _present(tuple(self.values), names):
            if not is_blank(self.values[name]):
                return name
        return None

    def get(self, *names: str) -> Any:
        """Read a cell as the file has it, or return None if it is blank."""
        name = self.filled(*names)
        return None if name is None else self.values[name]

    def text(self, *names: str) -> str:
        """Read a cell as trimmed text, which is empty if the cell is blank or missing."""
        return self._read(names, as_text)

    def texts(self, *names: str) -> tuple[str, ...]:
        """Read a cell as several texts: it may be a list, a list spelled out as text, or one value."""
        return self._read(names, as_texts)

    def structured(self, *names: str) -> Any:
        """Read a cell like `get`, but parse a list or an object that is spelled out as text."""
        return self._read(names, structured)

    def audio(self, *names: str) -> Path | bytes | None:
        """Read a clip: embedded audio, or the absolute path of a file that exists."""
        value = self.get(*names)
        if self.is_skimmed and value is not None:
            return UNREAD_AUDIO
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if isinstance(value, dict):
            if value.get("array") and isinstance(value.get("sampling_rate"), int):
                return wav_of_samples(value["array"], value["sampling_rate"], self.place)
            value = value.get("bytes") or value.get("path")
        if not value or isinstance(value, bytes):
            return value or None
        if not isinstance(value, str):
            raise self.error(f"{self.filled(*names)!r} should be the path of an audio file.")
        try:
            return find_audio(trimmed(value), self.folder, self.root, self.place)
        except MissingAudio:
            if self.needs_audio:
                raise
            return None

    def require(self, *names: str) -> None:
        """Refuse a row that has none of these columns."""
        if self.column(*names) is None:
            raise self.error(
                f"there is no {names[0]!r} column. The columns are: {', '.join(self.values)[:300]}. "
                "Add or rename one."
            )

    def require_each(self, *names: str) -> None:
        """Refuse a row that lacks any of these columns."""
        for name in names:
            self.require(name)

    def with_values(self, **values: Any) -> "Row":
        """Give a copy of the row with these cells added or replaced."""
        return replace(self, values=self.values | values)

    def renamed(self, columns: Mapping[str, str]) -> "Row":
        """Rename columns: `{"question": "query"}` turns `query` into `question`. A blank hides a column."""
        if not columns:
            return self
        moved = {name: self.column(old) if old else None for name, old in columns.items()}
        gone = {*moved.values(), *(self.column(name) for name in columns)}
        kept = {name: value for name, value in self.values.items() if name not in gone}
        return replace(self, values=kept | {name: self.values[old] for name, old in moved.items() if old})

    def nested(self, label: str, fields: Mapping[str, Any]) -> "Row":
        """Treat an object inside this row, such as a dialogue's turn, as a row of its own."""
        inner = Row.of(f"{self.place}, {label}", fields.items(), self.folder)
        return replace(self, place=inner.place, values=inner.values)

    def error(self, message: str) -> InputError:
        """Make an error that names this row."""
        return InputError(f"{self.place}: {message}")

    def _read(self, names: tuple[str, ...], convert: Callable[[Any], Value]) -> Value:
        try:
            return convert(self.get(*names))
        except BadCell as problem:
            raise self.error(f"{self.filled(*names)!r} {problem}.") from None


def id_columns(read_rows: Callable[[], Iterable[Row]], may_repeat: Collection[str]) -> tuple[str, ...]:
    """List the columns that may hold a table's ids: those of `ID`, less any of `may_repeat` that does.

    Several questions can be about one `doc_id`, and several speakers can read one `번호`.
    """
    names = list(ID)
    first = next(iter(read_rows()), Row("", {}))
    for name in filter(first.column, ID):
        if name not in may_repeat:
            break
        values = [hash((row.text(*LANGUAGE), str(row.get(name)))) for row in read_rows()]
        if len(set(values)) == len(values):
            break
        names.remove(name)
    return tuple(names)


@lru_cache(maxsize=4096)
def _present(columns: tuple[str, ...], names: tuple[str, ...]) -> tuple[str, ...]:
    """Find the columns that bear these names, in the order of the names."""
    loose = {loose_name(column): column for column in reversed(columns)}
    matches = (name if name in columns else loose.get(loose_name(name)) for name in names)
    return tuple(column for column in matches if column is not None)
