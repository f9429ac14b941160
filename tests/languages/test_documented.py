"""The examples in docs/languages.md are what the rules do."""

import re

import pytest

from kobench.languages.choices import parse_choice
from kobench.languages.cldr import spells_numbers
from kobench.languages.matching import contains
from kobench.languages.packs import Pack
from kobench.languages.verbalize import verbalize
from tests.support import ROOT

PAGE = (ROOT / "docs/languages.md").read_text("utf-8")


def table(heading):
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| ")]
    assert len(rows) > 1
    return [[cell.strip("`") for cell in row] for row in rows[1:]]


def language_of(text):
    return "ko" if re.search("[가-힣]", text) else "en"


@pytest.mark.parametrize(("kind", "reply", "reading"), table("Choices, yes and no"))
def test_choices(kind, reply, reading):
    assert (
        parse_choice(reply, ["cat", "dog", "owl"], language_of(reply)) == {"B": 1, "Unparsed": None}[reading]
    )


@pytest.mark.parametrize(("reply", "whole", "other"), table("Numbers in replies"))
def test_numbers(reply, whole, other):
    assert contains(reply, whole, language_of(reply))
    assert not contains(reply, other, language_of(reply))


@pytest.mark.parametrize(("written", "spoken"), table("Format examples"))
def test_format_examples(written, spoken):
    assert verbalize(written, language_of(written)).text == spoken


def test_the_listed_languages_have_number_rules():
    count, codes = re.search(r"These (\d+) languages have such rules:\n\n([a-z \n]+)", PAGE).groups()
    assert sum(map(spells_numbers, codes.split())) == int(count)


def test_every_key_of_a_pack_is_listed():
    keys = {key for row in table("Language packs") for key in re.findall(r"\w+", row[0])}
    assert keys == set(Pack.model_fields)
