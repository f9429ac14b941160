"""`kobench list`: the shipped benchmarks and suites."""

from typing import Annotated, Any

import typer

from kobench.cli import options
from kobench.cli.output import print_json, print_table, say


def register(app: typer.Typer) -> None:
    app.command("list")(list_benchmarks)


def list_benchmarks(
    name: Annotated[str | None, typer.Argument(help="A benchmark to show in full.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show the benchmarks and suites, and what each was checked against."""
    from kobench.data.layouts.definitions import describe_benchmarks, describe_suites

    benchmarks, suites = describe_benchmarks(name), [] if name else describe_suites()
    if as_json:
        print_json({"benchmarks": benchmarks, "suites": suites})
    elif name:
        _print_one(benchmarks[0])
    else:
        _print_all(benchmarks, suites)


def _print_all(benchmarks: list[dict[str, Any]], suites: list[dict[str, Any]]) -> None:
    rows = [
        {
            "Benchmark": benchmark["name"],
            "What it is": benchmark["title"],
            "Languages": " ".join(dict.fromkeys(part["language"] or "any" for part in benchmark["subsets"])),
            "Data": "--data" if benchmark["needs_copy"] else "Hub",
        }
        for benchmark in benchmarks
    ]
    print_table("", rows)
    checks = [row for benchmark in benchmarks for row in _checks(benchmark)]
    print_table("What was checked against what", checks)
    print_table("", [{"Suite": suite["name"], "What it is": suite["title"]} for suite in suites])
    say("`kobench list NAME` shows a benchmark's subsets, source, licence and citation.")


def _checks(benchmark: dict[str, Any]) -> list[dict[str, str]]:
    """Make a table row for each source of evidence on a benchmark, with the parts that it covers."""
    parts_by_evidence: dict[str, list[str]] = {}
    for part, evidence in benchmark["checked"].items():
        parts_by_evidence.setdefault(evidence, []).append(part)
    return [
        {"Benchmark": benchmark["name"], "Part": ", ".join(parts), "Checked against": evidence}
        for evidence, parts in parts_by_evidence.items()
    ]


def _print_one(benchmark: dict[str, Any]) -> None:
    say(f"{benchmark['name']}: {benchmark['title']}")
    for key in ("source", "licence", "citation"):
        say(f"{key.capitalize()}: {benchmark[key]}")
    for part, evidence in benchmark["checked"].items():
        say(f"{part.capitalize()} checked against: {evidence}")
    say(f"Run on real data: {benchmark['tested'] or 'no'}\n")
    headings = {"name": "Name", "language": "Language", "metric": "Metric", "rows": "Published rows"}
    print_table("", [{headings[key]: part[key] for key in headings} for part in benchmark["subsets"]])
