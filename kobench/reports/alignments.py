"""Where transcripts went wrong: each one's edits, their totals and the commonest confusions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from kobench.evaluation.metrics.error_rates import ErrorRate
from kobench.reports.tables import Table

_KINDS = {"substitute": "Substitutions", "delete": "Deletions", "insert": "Insertions"}
_NOTHING = "∅"
_CONFUSIONS_IN_A_ROW = 5
_CONFUSIONS_LISTED = 20
_UNITS_NOTE = (
    "Edits are counted after normalization, in words for wer and in characters for cer. In a confusion, what "
    f"was said is on the left and what was written is on the right; {_NOTHING} is nothing."
)


def align(metric: ErrorRate, references: Sequence[str], transcript: str, language: str) -> dict[str, Any]:
    """Align a transcript for the page. A span is its kind, what was said and what was written.

    A transcript with no edits gets no spans.
    """
    spans = metric.align(references, transcript, language)
    if all(span.kind == "equal" for span in spans):
        return {"spans": []}
    between = "" if metric.name == "cer" else " "
    written = [
        [
            span.kind,
            between.join(span.reference),
            "" if span.kind == "equal" else between.join(span.transcript),
        ]
        for span in spans
    ]
    return {"spans": written, "between": between}


@dataclass
class _Edits:
    transcripts: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    # By what was said and what was written.
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)

    def commonest(self, count: int) -> list[tuple[tuple[str, str], int]]:
        return sorted(self.confusions.items(), key=lambda entry: (-entry[1], entry[0]))[:count]


class EditTotals:
    """Adds up alignments by group, such as a model on a benchmark in a language."""

    def __init__(self, name: str, title: str, columns: Sequence[str]) -> None:
        """`columns` name the parts of a group."""
        self._name, self._title, self._columns = name, title, columns
        self._groups: dict[tuple[str, ...], _Edits] = defaultdict(_Edits)

    def __bool__(self) -> bool:
        return bool(self._groups)

    def add(self, group: tuple[str, ...], alignment: dict[str, Any]) -> None:
        """Count one result of `align`."""
        edits = self._groups[group]
        edits.transcripts += 1
        for kind, *texts in alignment["spans"]:
            if kind != "equal":
                said, written = (_units(text, alignment["between"]) for text in texts)
                size = max(len(said), len(written))
                edits.kinds[kind] += size
                edits.confusions.update(
                    zip(said or [_NOTHING] * size, written or [_NOTHING] * size, strict=True)
                )

    def totals_table(self) -> Table:
        """Tabulate each group's substitutions, deletions and insertions, and its commonest confusions."""
        rows = [
            {
                **dict(zip(self._columns, group, strict=True)),
                "Transcripts": edits.transcripts,
                **{column: edits.kinds[kind] for kind, column in _KINDS.items()},
                "Commonest confusions": ", ".join(
                    f"{said}→{written} ({count:,})"
                    for (said, written), count in edits.commonest(_CONFUSIONS_IN_A_ROW)
                ),
            }
            for group, edits in sorted(self._groups.items())
        ]
        return Table.of(self._name, self._title, rows, [_UNITS_NOTE], keys=len(self._columns))

    def confusions_table(self) -> Table:
        """Tabulate more of each group's confusions, one to a row."""
        rows = [
            {**dict(zip(self._columns, group, strict=True)), "Said": said, "Written": written, "Count": count}
            for group, edits in sorted(self._groups.items())
            for (said, written), count in edits.commonest(_CONFUSIONS_LISTED)
        ]
        return Table.of(
            f"{self._name}-confusions", f"{self._title}, by confusion", rows, keys=len(self._columns)
        )


def _units(text: str, between: str) -> list[str]:
    return text.split() if between else list(text.replace(" ", "␣"))
