"""Reads the word lists that stand in `words.yaml`, here and in each language's folder."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import yaml


@cache
def _file(folder: str) -> Any:
    # This loader keeps every value as text: `no` is Norwegian, not false.
    return yaml.load((Path(__file__).parent / folder / "words.yaml").read_bytes(), yaml.CBaseLoader)


def word_list(folder: str, name: str) -> tuple[str, ...]:
    """Get a list of words."""
    return tuple(_file(folder)[name].split())


def word_table(folder: str, name: str) -> dict[str, list[str]]:
    """Get a table that gives each key a list of words."""
    return {key: words.split() for key, words in _file(folder)[name].items()}


def readings(folder: str, name: str) -> dict[str, str]:
    """Get a table the other way round, so that each spelling gives its reading."""
    table = word_table(folder, name)
    return {spelling: reading for reading, spellings in table.items() for spelling in spellings}


def any_of(words: Iterable[str]) -> str:
    """Make a pattern for any of the words, in which the longest wins."""
    return "(?:" + "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word)))) + ")"
