"""Readings that reviewers corrected, offered as a lexicon so that each is fixed wherever it occurs."""

import csv
import io
import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from kobench.core import storage
from kobench.core.builds import Build
from kobench.core.items import Item
from kobench.core.verdicts import edits_of
from kobench.languages import get_language

OFFERED = "lexicon-offered.csv"
_PUNCTUATION = ".,?!:;\"'“”‘’()"
# How much longer than before a reading may be, in letters: 일일구 for 백십구, or 공공칠 for 칠.
_MOST_LETTERS_GAINED = 2


def offer(build: Build) -> list[str]:
    """Write the corrected readings as a lexicon. Returns a note for the user if there are any."""
    language = build.manifest().language
    offered: dict[str, str] = {}
    for item in build.items():
        if item.language == language and item.review and not item.review.stale:
            offered.update(_corrected_readings(item))
    path = build.folder / OFFERED
    if not offered:
        return []
    text = io.StringIO()
    csv.writer(text).writerows([("written", "spoken"), *offered.items()])
    storage.write_bytes(path, text.getvalue().encode("utf-8-sig"))
    return [
        f"{len(offered)} corrected reading(s) are offered in {path}. Add the rows that hold everywhere "
        f"to your lexicon, then run `kobench curate --out {build.folder} --lexicon FILE`."
    ]


def _corrected_readings(item: Item) -> Iterator[tuple[str, str]]:
    """Yield each written form of an item that a reviewer had read in another way, with that reading."""
    problems = [problem for event in item.history for problem in event.detail.get("problems", ())]
    codes = {flag.code for flag in item.flags} | {one["code"] for one in problems if isinstance(one, dict)}
    # A reviewer may accept a spoken form with another number in it, but it must not spread to other items.
    if "reading_differs" in codes:
        return
    for edit in edits_of(item):
        if edit["after"].get("spoken"):
            old = dict(_readings(item.transcript, edit["before"]["spoken"], item.language))
            for form, reading in _readings(item.transcript, edit["after"]["spoken"], item.language):
                if reading != old.get(form) and _keeps_the_words(form, reading, old.get(form, form)):
                    yield form, reading


def _keeps_the_words(form: str, reading: str, old_reading: str) -> bool:
    """Say whether a reading only says the form's digits, signs and abbreviations in another way.

    Every ordinary letter must still be there, and the reading must not have grown by a word.
    """
    abbreviation = "[A-Z]{2,}" if re.search("[a-z]", reading) else "[A-Za-z]"
    parts = re.split(rf"(?:[\d_]|[^\w\s]|{abbreviation})+", "".join(form.split()))
    said = "".join(reading.split())
    longest = max(len("".join(old_reading.split())), len(form)) + _MOST_LETTERS_GAINED
    return (
        len(parts) > 1 and len(said) <= longest and bool(re.fullmatch(".+".join(map(re.escape, parts)), said))
    )


def _readings(written: str, spoken: str, language: str) -> Iterator[tuple[str, str]]:
    """Yield each stretch of words that is said otherwise than it is written, without its particles."""
    words, said = ([word.strip(_PUNCTUATION) for word in text.split()] for text in (written, spoken))
    stem_of = get_language(language).without_particles
    for kind, start, end, said_start, said_end in SequenceMatcher(None, words, said, False).get_opcodes():
        form, reading = " ".join(words[start:end]), " ".join(said[said_start:said_end])
        # A spreadsheet would run such a cell as a formula.
        if kind != "replace" or not (form[:1].isalnum() and reading[:1].isalnum()):
            continue
        particle = form.removeprefix(stem_of(form)) if stem_of else ""
        if particle != form and reading.endswith(particle):
            form, reading = form.removesuffix(particle), reading.removesuffix(particle)
        yield form, reading
