"""Opens a text file in the encoding that it was saved in."""

import codecs
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from kobench.core.errors import InputError
from kobench.core.escaping import printable
from kobench.data.tables import limits

_CHUNK = 1 << 18
_FIX = 'Name its encoding with --encoding, or save it as UTF-8 (in Excel, "CSV UTF-8").'
# What chardet chooses among: Unicode's wide forms, and the code pages of Windows and of East Asia.
_ENCODINGS = (
    "utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp949 gb18030 cp932 big5hkscs euc_jis_2004 "
    "cp874 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257"
)


def encoding_of(path: Path, given: str | None = None, peers: tuple[Path, ...] = ()) -> str:
    """Name a file's encoding: the one that is given, or UTF-8 if the file is that, or else chardet's guess.

    `peers` are files that the same tool saved. The guess then rests on all of them, and is said once.
    """
    if given:
        try:
            "a".encode(given)
        except (LookupError, ValueError):
            raise InputError(f"{given!r} is not an encoding. Give one such as utf-8, cp949 or gbk.") from None
        return given
    with path.open("rb") as file:
        head = file.read(4096)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or head.count(0) * 20 > len(head):
        return _detected(path, head)
    line, sample = _first_fault(path)
    if not line:
        return "utf-8"
    beyond_ascii = [character for character in sample.decode(errors="replace") if not character.isascii()]
    # Among a few bytes of a code page, some form a UTF-8 character by chance.
    if beyond_ascii.count("\ufffd") * 3 < len(beyond_ascii):
        raise InputError(f"{path}, line {line}: the text is UTF-8 with damaged bytes. Correct that line.")
    return _encoding_of_peers(peers) if peers else _detected(path, sample)


@lru_cache(maxsize=16)
def _encoding_of_peers(peers: tuple[Path, ...]) -> str:
    return _detected(f"Text such as {peers[0]}", b"\n".join(_first_fault(path)[1] for path in peers))


@lru_cache(maxsize=16)
def _detected(name: Path | str, sample: bytes) -> str:
    import chardet

    guess = chardet.detect(sample, include_encodings=_ENCODINGS.split(), compat_names=False)
    encoding = guess["encoding"]
    if not encoding:
        raise InputError(f"{name} is not a text file in any usual encoding. {_FIX}")
    if not encoding.startswith("utf"):
        notice(f"{name} is not UTF-8 and was read as {encoding}. If that is wrong, give --encoding.")
    return encoding


@lru_cache(maxsize=64)
def notice(message: str) -> None:
    """Say what a reader had to assume. A file is read several times, and this is said once."""
    sys.stderr.write(printable(message) + "\n")


def _first_fault(path: Path) -> tuple[int, bytes]:
    """Find the number of the first line that is not UTF-8, or 0, and the non-ASCII lines around it."""
    decoder, line, before = codecs.getincrementaldecoder("utf-8")(), 1, b""
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK) + file.readline(_CHUNK):
            try:
                decoder.decode(chunk, final=len(chunk) < _CHUNK)
            except UnicodeDecodeError as error:
                start = error.object.rfind(b"\n", 0, max(0, error.start - 4096)) + 1
                sample = (error.object[start:] if start else before + error.object) + file.read(_CHUNK)
                lines = (sample + file.readline(_CHUNK)).splitlines(keepends=True)
                telling = b"".join(text for text in lines if not text.isascii())
                return line + error.object.count(b"\n", 0, error.start), telling
            line, before = line + chunk.count(b"\n"), chunk[-4096:].partition(b"\n")[2]
    return 0, b""


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """Open a text file, so that bytes which do not fit its encoding give an error that names the fix."""
    try:
        # Every kind of line end reads as \n, inside cells too.
        with path.open(encoding=encoding) as file:
            yield file
    except UnicodeError:
        raise InputError(f"{path} is not all in {encoding}. {_FIX}") from None


def whole_text(path: Path, limit: int, given: str | None = None, peers: tuple[Path, ...] = ()) -> str:
    """Read a whole text file of at most `limit` characters."""
    # No encoding takes more than four bytes for a character.
    if path.stat().st_size <= 4 * limit:
        with open_text(path, encoding_of(path, given, peers)) as file:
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
