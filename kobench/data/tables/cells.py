"""One cell's value: cleaned, as text, or as the list that it spells."""

import ast
import datetime
import json
import math
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import Any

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
