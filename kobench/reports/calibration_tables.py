"""The tables of `kobench calibrate`, from its JSON."""

from typing import Any

from kobench.analysis.diagnosis import labels_of
from kobench.reports.result_tables import shortened
from kobench.reports.tables import Cell, Number, Row, Table

_EXAMPLES = 3


def scorer_tables(report: dict[str, Any]) -> list[Table]:
    """Tabulate a scorer's errors against the labels, with examples, and the gap without them."""
    errors = [
        {
            **_about(row),
            "Replies": row["n"],
            "Misses": f"{row['misses']} of {row['right']}",
            "Missed, %": _number(row, "miss_rate", "miss_rate_ci95"),
            "False passes": f"{row['false_passes']} of {row['wrong']}",
            "Passed, %": _number(row, "false_pass_rate", "false_pass_rate_ci95"),
        }
        for row in report["languages"]
    ]
    examples = [
        {
            **_about(row),
            "Error": kind.replace("_", " "),
            "Item": example["id"],
            "Reference": shortened(" / ".join(example["reference"])),
            "Reply": shortened(example["reply"]),
        }
        for row in report["languages"]
        for kind in ("miss", "false_pass")
        for example in _examples(row, kind)
    ]
    gaps = [
        {
            **_about(row),
            "Condition": condition,
            "Gap": _number(row, f"{name}gap", f"{name}ci95", signed=True),
            "Corrected": _number(row, f"corrected_{name}gap", f"corrected_{name}ci95", signed=True),
            "Labels": row[f"corrected_{name}by"],
            "Labelled": row[f"corrected_{name}labelled"],
        }
        for row in report["gaps"]
        for condition, name in (("speech", ""), ("text", "language_"))
        if row[f"corrected_{name}gap"] is not None
    ]
    notes = ["A miss is a right reply (for refusal, a refusal) that scored 0. A false pass is the reverse."]
    if report["unlabelled"]:
        notes.append(f"{report['unlabelled']} replies of the sample have no label.")
    return [
        Table.of("scorer", f"The scorer against {labels_of(report['by'])}", errors, notes, keys=4),
        Table.of("examples", "Examples", examples, ["--json has all of them, in full."], keys=5),
        Table.of(
            "corrected", "The gap without the scorer's error", gaps, ["Brackets: 95% intervals."], keys=5
        ),
    ]


def agreement_table(report: dict[str, Any]) -> Table:
    """Tabulate how well a judge agrees with people, with a column for each language."""

    def figure(row: dict[str, Any], name: str) -> Cell:
        digits = 2 if name in ("kappa", "spearman") else 1
        return _number(row, name, f"{name}_ci95", signed=name == "bias", digits=digits)

    counts = {"Compared": "n", "Unscored": "unscored", "Errors": "errors"}
    figures = {"Same verdict, %": "agreement", "Kappa": "kappa", "Spearman": "spearman", "Bias": "bias"}
    languages = report["languages"]
    rows: list[Row] = [
        {"": title, **{row["language"]: row[name] for row in languages}} for title, name in counts.items()
    ]
    rows += [
        {"": title, **{row["language"]: figure(row, name) for row in languages}}
        for title, name in figures.items()
    ]
    notes = [
        "Brackets: 95% intervals. Bias: the judge's score minus people's, on 0-100.",
        report["signature"],
    ]
    return Table.of("calibration", "The judge against people's labels", rows, notes)


def _examples(row: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    return [example for example in row["examples"] if example["kind"] == kind][:_EXAMPLES]


def _about(row: dict[str, Any]) -> dict[str, Cell]:
    return {name.capitalize(): row[name] for name in ("model", "benchmark", "metric", "language")}


def _number(row: dict[str, Any], name: str, interval: str, **style: Any) -> Cell:
    return None if row[name] is None else Number(row[name], row[interval] and tuple(row[interval]), **style)
