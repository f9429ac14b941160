"""A lexicon: an author's own readings, in a table with the columns `written` and `spoken`."""

from pathlib import Path

from kobench.data import AS_FOUND, ReadOptions
from kobench.data.tables import read_table
from kobench.languages.detect import language_code

_WRITTEN, _SPOKEN = ("written", "표기"), ("spoken", "reading", "읽기", "발음")


def read_lexicon(path: Path, language: str, reading: ReadOptions = AS_FOUND) -> dict[str, str]:
    """Read the spoken forms of one language, by their written forms. A row with no language is for all."""
    readings: dict[str, str] = {}
    for row in read_table(path, reading):
        written, spoken = row.text(*_WRITTEN), row.text(*_SPOKEN)
        if not written or not spoken:
            raise row.error("A lexicon's row needs `written` and `spoken`. Fill both in, or delete the row.")
        if row.text("language") and language_code(row.text("language")) != language_code(language):
            continue
        if readings.setdefault(written, spoken) != spoken:
            raise row.error(
                f"{written!r} is read {readings[written]!r} in an earlier row. "
                "Delete one, or add a neighbouring word to tell them apart."
            )
    return readings
