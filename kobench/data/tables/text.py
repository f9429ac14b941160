"""Opens a text file in the encoding that it was saved in."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from kobench.core.errors import InputError
from kobench.core.escaping import printable
from kobench.data.tables import limits

_SAMPLE_BYTES = 200_000
_FIX = 'Name its encoding with --encoding, or save it as UTF-8 (in Excel, "CSV UTF-8").'
# What chardet chooses among: Unicode, and the code pages of Windows and of East Asia.
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp949 gb18030 cp932 big5hkscs "
    "euc_jis_2004 cp874 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257"
)
# Some code page can decode any bytes, such as damaged UTF-8, but chardet is then less sure than this.
_LEAST_CONFIDENCE = 0.002


def encoding_of(path: Path, given: str | None = None) -> str:
    """Name a file's encoding: the one that is given, or else chardet's guess."""
    if not given:
        return announced(guess_encoding(non_ascii_lines(path)), path)
    try:
        "a".encode(given)
    except (LookupError, ValueError):
        raise InputError(f"{given!r} is not an encoding. Give one such as utf-8, cp949 or gbk.") from None
    return given


@lru_cache(maxsize=16)
def guess_encoding(sample: bytes) -> str | None:
    """Ask chardet for the encoding of some bytes. Returns None if they are no text that it knows."""
    import chardet

    guess = chardet.detect(sample, include_encodings=_ENCODINGS.split(), compat_names=False)
    return guess["encoding"] if guess["confidence"] >= _LEAST_CONFIDENCE else None


def announced(encoding: str | None, name: object) -> str:
    """Pass a guess on, telling the user of one that is not Unicode. Having no guess is an error."""
    if not encoding:
        raise InputError(f"{name} is damaged, mixes encodings or is not a text file. {_FIX}")
    if not encoding.startswith("utf"):
        notice(f"{name} is not UTF-8 and was read as {encoding}. If that is wrong, give --encoding.")
    return encoding


def non_ascii_lines(path: Path) -> bytes:
    """Read the first lines that say something of a file's encoding, however late in the file they come."""
    sample = bytearray()
    with path.open("rb") as file:
        while len(sample) < _SAMPLE_BYTES and (line := file.readline(limits.ROW_CHARACTERS)):
            # In UTF-16, even plain English has zero bytes.
            if not line.isascii() or 0 in line:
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
