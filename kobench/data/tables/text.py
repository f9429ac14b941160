"""Text files: finding their encoding, and reading them whole, by line, or as JSON one row at a time."""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

from kobench.core.errors import InputError
from kobench.core.escaping import printable
from kobench.data.tables import limits
from kobench.data.tables.rows import BadCell, Row, clean, meanings

_SAMPLE_BYTES = 200_000
_FIX = 'Name its encoding with --encoding, or save it as UTF-8 (in Excel, "CSV UTF-8").'
# What chardet chooses among: Unicode, and the code pages of Windows and of East Asia.
_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp949 gb18030 cp932 "
    "big5hkscs euc_jis_2004 cp874 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257"
)
# Some code page can decode any bytes, such as damaged UTF-8, but chardet is then less sure than this.
_LEAST_CONFIDENCE = 0.002
# ASCII with CP949's symbols or Hangul. Among English words, chardet takes these for Western letters.
_FITS_KOREAN = re.compile(rb"(?:[\x00-\x7f]|[\xa1-\xac\xb0-\xc8][\xa1-\xfe])++")

_CHUNK = 1 << 16
# Between rows, commas are optional, and comments and the fence of pasted Markdown are skipped.
_BETWEEN_ROWS = re.compile(r"(?:[\s,\ufeff\x1a]++|```\w*|(?://|#)[^\n]*+\n)*+")
_ROW_LISTS = ("data", "rows", "items", "records", "examples", "questions", "predictions", "results")


def encoding_of(path: Path, given: str | None = None, name: str = "", context: bytes = b"") -> str:
    """Name a file's encoding: the one that is given, or else chardet's guess.

    `context` is more text that was saved in the same way, for a file that is too short to guess from.
    The user is told of a guess that is not Unicode, once for all the files that share a `name`.
    """
    if given:
        try:
            "a".encode(given)
        except (LookupError, ValueError):
            raise InputError(f"{given!r} is not an encoding. Give one such as utf-8, cp949 or gbk.") from None
        return given
    import chardet

    sample = _sample(path) + context
    guess = chardet.detect(sample, include_encodings=_ENCODINGS.split(), compat_names=False)
    encoding = guess["encoding"]
    if not encoding or guess["confidence"] < _LEAST_CONFIDENCE:
        raise InputError(f"{path} is damaged, mixes encodings or is not a text file. {_FIX}")
    if encoding == "ascii":
        return "utf-8"
    if encoding.startswith(("cp125", "cp874")) and _FITS_KOREAN.fullmatch(sample):
        raise InputError(f"{path} is not UTF-8, and could be cp949 (Korean Windows) or {encoding}. {_FIX}")
    if not encoding.startswith("utf"):
        notice(f"{name or path} is not UTF-8 and was read as {encoding}. If that is wrong, give --encoding.")
    return encoding


def _sample(path: Path) -> bytes:
    """Take a file's first line and its lines beyond ASCII. Among much English, chardet misses Korean."""
    with path.open("rb") as file:
        sample = bytearray(file.readline(4096))
        while len(sample) < _SAMPLE_BYTES and (line := file.readline(limits.ROW_CHARACTERS)):
            if not line.isascii():
                sample += line
    return bytes(sample)


@lru_cache(maxsize=64)
def notice(message: str) -> None:
    """Say what a reader had to assume. A file is read several times, and this is said once."""
    sys.stderr.write(printable(message) + "\n")


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """Open a text file, so that bytes which do not fit its encoding give an error that names the fix."""
    try:
        # Every kind of line end reads as \n, inside cells too.
        with path.open(encoding=encoding) as file:
            yield file
    except UnicodeError:
        raise InputError(f"{path} is not all in {encoding}. {_FIX}") from None


def whole_text(path: Path, limit: int, find_encoding: Callable[[Path], str] = encoding_of) -> str:
    """Read a whole text file of at most `limit` characters."""
    # No encoding takes more than four bytes for a character.
    if path.stat().st_size <= 4 * limit:
        with open_text(path, find_encoding(path)) as file:
            # Reading `limit` characters would set that much memory aside for each small file.
            text = file.read() if path.stat().st_size <= limit else file.read(limit + 1)
        if len(text) <= limit:
            return text.lstrip("\ufeff").removesuffix("\x1a")
    raise InputError(f"{path} is longer than the limit of {limit:,} characters. Split or shorten it.")


def text_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield a text file's lines, refusing one that would fill the memory."""
    with open_text(path, encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(limits.ROW_CHARACTERS + 1), ""), start=1):
            if len(line) > limits.ROW_CHARACTERS:
                raise InputError(
                    f"{path}, line {number} is over the limit of {limits.ROW_CHARACTERS:,} characters. "
                    "Put one row on each line."
                )
            # Files joined with `cat` have a byte order mark in the middle; old tools end with Ctrl-Z.
            yield line.lstrip("\ufeff").removesuffix("\x1a")


class _RepeatedKey(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _RepeatedKey(Counter(key for key, _ in pairs).most_common(1)[0][0][:80])
    return members


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_object)


class _JsonStream:
    """Reads one JSON value at a time from a file, holding little more than that value."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self._file, self._path = file, path
        self._text, self._at = "", 0
        self.line = 1

    def peek(self) -> str:
        """Give the first character of the next value, or "" at the end of the file."""
        while True:
            gap = _BETWEEN_ROWS.match(self._text, self._at)
            assert gap is not None
            self._advance(gap.end())
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def skip(self) -> None:
        """Pass over the character that `peek` gave."""
        self._advance(self._at + 1)

    def take(self, limit: int) -> Any:
        """Read the next value, which may be up to `limit` characters long."""
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if cut_short and len(self._text) - self._at > limit:
                    problem = f"this value is over the limit of {limit:,} characters. Save one row a line"
                    raise self.error(problem) from None
                if not cut_short or not self._read_more():
                    raise self._syntax_error(error) from None
            except RecursionError:
                raise self.error(f"nested deeper than the limit of {limits.NESTING} levels") from None
            except _RepeatedKey as key:
                raise self.error(f"the key {str(key)!r} appears twice. Rename or delete one") from None
            except ValueError:
                raise self.error("a number has too many digits. Put it in quotes") from None
            else:
                self._advance(end)
                return value

    def error(self, problem: str) -> InputError:
        """Make an error that names the current line."""
        return InputError(f"{self._path}, line {self.line}: {problem}.")

    def _syntax_error(self, error: json.JSONDecodeError) -> InputError:
        line = self.line + self._text.count("\n", self._at, error.pos)
        where = f" on line {line}" if line != self.line else ""
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        return self.error(f"this is not valid JSON ({reason}{where}). Correct or delete the row")

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        more = self._file.read(max(_CHUNK, (len(self._text) - self._at) // 2))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)


def read_json(path: Path, encoding: str) -> Iterator[Row]:
    """Read the rows of a JSON or JSON Lines file."""
    with open_text(path, encoding) as file:
        yield from json_rows(file, path)


def json_rows(file: TextIO, path: Path) -> Iterator[Row]:
    """Read rows from an open file. `path` names it in errors."""
    values = _JsonStream(file, path)
    if values.peek() == "[":
        values.skip()
        yield from _streamed(values, path, end="]")
        values.skip()
        if values.peek():
            raise values.error("there is more after the list's end. Make each row an object in one list")
    elif values.peek():
        line = values.line
        first = values.take(limits.JSON_OBJECT_CHARACTERS)
        alone = not values.peek() and path.suffix.lower() == ".json" and isinstance(first, dict)
        rows = _rows_inside(first) if alone else None
        if rows is not None:
            yield from (_row(fields, path, number) for number, fields in enumerate(rows, start=1))
        else:
            yield _row(first, path, line)
            yield from _streamed(values, path, end="")


def json_document(path: Path, encoding: str) -> Any:
    """Read the one JSON value that a file holds, cleaned as a cell is."""
    with open_text(path, encoding) as file:
        values = _JsonStream(file, path)
        if not values.peek():
            raise InputError(f"{path} is empty. Copy or download it again.")
        value = values.take(limits.JSON_OBJECT_CHARACTERS)
        if values.peek():
            raise values.error("there is more after the JSON value's end. Delete it")
    try:
        return clean(value)
    except BadCell as problem:
        raise InputError(f"{path}: a field {problem}. Shorten or simplify it.") from None


def _streamed(values: _JsonStream, path: Path, end: str) -> Iterator[Row]:
    """Yield rows up to `end`. A row of JSON Lines is numbered by its line, one of a list by position."""
    position = 0
    while (start := values.peek()) != end:
        if not start:
            raise values.error("the list is never closed, so the file may be cut off. Save it again")
        position += 1
        number = position if end else values.line
        yield _row(values.take(limits.ROW_CHARACTERS), path, number)


def _row(fields: Any, path: Path, number: int) -> Row:
    place = f"{path}, row {number}"
    if not isinstance(fields, dict):
        raise InputError(f'{place} is not a JSON object. Write each row like {{"id": "1", ...}}.')
    return Row.of(place, fields.items(), path.parent)


def _rows_inside(document: dict[str, Any]) -> list[Any] | None:
    """Find the rows in a file that is one object. Returns None if that object is itself the only row."""
    members = list(document.values())
    columns, data = document.get("columns"), document.get("data")
    if isinstance(columns, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
        return [dict(zip(map(str, columns), row, strict=False)) for row in data]
    if len(meanings(document)) >= 2:
        return _from_columns(document)
    if all(isinstance(member, dict) for member in members):
        return [{"id": key, **member} if "id" not in member else member for key, member in document.items()]
    lists = [key for key, member in document.items() if isinstance(member, list) and member]
    lists = [key for key in lists if isinstance(document[key][0], dict)]
    named = lists if len(lists) == 1 else [key for key in lists if key.lower() in _ROW_LISTS]
    return list(document[named[0]]) if len(named) == 1 else None


def _from_columns(document: dict[str, Any]) -> list[Any] | None:
    """Read a table that is written column by column, as pandas and `datasets` do."""
    members = list(document.values())
    if all(isinstance(member, dict) for member in members):
        indexes = dict.fromkeys(index for member in members for index in member)
        return [{name: column.get(index) for name, column in document.items()} for index in indexes]
    if all(isinstance(member, list) and len(member) == len(members[0]) for member in members):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*members, strict=True)]
    return None
