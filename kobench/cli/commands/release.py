"""`kobench check`, `release` and `diff`: the last steps of a benchmark."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kobench.cli import options, output
from kobench.cli.groups import grouped
from kobench.settings import DatasetSettings

if TYPE_CHECKING:
    from kobench.curation.quality.findings import CheckFinding, CheckReport

_IDS_SHOWN = 8
_WARNINGS_SHOWN = 20


def check(
    build: Annotated[Path, typer.Argument(help="A build, a release, a benchmark file or its YAML.")],
    reading: DatasetSettings,
    as_json: options.Json = False,
) -> None:
    """Find bad keys, duplicates, leaks, silent audio and guessable answers. Exits 1 on a fault."""
    from kobench.annotations.builds import open_build
    from kobench.core.builds import Build
    from kobench.curation.quality.checking import check_path

    if Build.is_at(build):
        # What is checked must be what `release` would write.
        open_build(build)
    with output.progress("Checking") as on_progress:
        report = check_path(build, reading.reading(), on_progress)
    if as_json:
        output.print_json(report.to_json())
    else:
        _print(report)
    if report.faults:
        raise typer.Exit(1)


def _print(report: "CheckReport") -> None:
    output.print_table("What is scored without listening", [row.cells() for row in report.guessing])
    for finding in report.warnings[:_WARNINGS_SHOWN]:
        output.say(_line("warning", finding))
    if len(report.warnings) > _WARNINGS_SHOWN:
        output.say(f"{len(report.warnings) - _WARNINGS_SHOWN:,} more warnings: --json lists them all.")
    for finding in _merged(report.faults):
        output.say(_line("fault", finding))
    output.say(
        f"Items: {report.items:,}. Faults: {len(report.faults):,}. Warnings: {len(report.warnings):,}."
    )


def _merged(faults: "Iterable[CheckFinding]") -> "Iterator[CheckFinding]":
    """Join the faults of missing audio, so that a file with no audio does not bury its other faults."""
    alike: dict[object, list[CheckFinding]] = {}
    for fault in faults:
        alike.setdefault(fault.message if fault.code == "missing_audio" else id(fault), []).append(fault)
    for same in alike.values():
        yield replace(same[0], items=tuple(name for fault in same for name in fault.items))


def _line(kind: str, finding: "CheckFinding") -> str:
    more = len(finding.items) - _IDS_SHOWN
    names = ", ".join(finding.items[:_IDS_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
    return f"{kind} {finding.code}: {names}: {finding.message}"


def release(
    build: Annotated[Path, typer.Argument(help="The build to release.")],
    out: Annotated[Path, typer.Option(help="An empty folder, or one that holds an earlier release.")],
    version: Annotated[
        str | None, typer.Option(help="Such as 1.2.0. Default: 1.0.0, or the one after the release in --out.")
    ] = None,
    include_flagged: Annotated[
        bool, typer.Option("--include-flagged", help="Also release flagged items that nobody has reviewed.")
    ] = False,
    licence: Annotated[
        str | None, typer.Option("--licence", "--license", help="The licence of a source that states none.")
    ] = None,
    push: Annotated[
        str | None, typer.Option(metavar="ORG/NAME", help="Upload it to this Hub dataset, private if new.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write a build as a versioned Hugging Face dataset, with a card and checksums."""
    from kobench.annotations.builds import apply_saved, open_build
    from kobench.annotations.status import review_status
    from kobench.core.builds import Release
    from kobench.curation.release.writing import ReleaseOptions, check_repository, push_release, write_release

    opened = open_build(build)
    # What is published must follow the ledger, even if the build's other files were restored from elsewhere.
    apply_saved(opened)
    if push:
        check_repository(push)
    wanted = ReleaseOptions(out, version, include_flagged, licence, str(review_status(opened).defects))
    with output.progress("Releasing") as on_progress:
        released = write_release(opened, wanted, on_progress)
    output.warn(released.warnings)
    url = push_release(Release(out), push) if push else None
    manifest = released.manifest
    items = manifest.rows.get(manifest.language, 0)
    if as_json:
        output.print_json(
            {
                "release": str(out),
                "version": manifest.release,
                "items": items,
                "held_back": released.held_back,
                "url": url,
            }
        )
    else:
        output.say(
            f"Released {manifest.name} {manifest.release} with {items:,} items in {out}"
            + (f" and at {url}" if url else "")
        )


def diff(
    before: Annotated[Path, typer.Argument(help="The earlier release or build.")],
    after: Annotated[Path, typer.Argument(help="The later one.")],
    as_json: options.Json = False,
) -> None:
    """Show the items that were added, removed or changed between two versions."""
    from kobench.curation.release.differences import compare

    differences = compare(before, after)
    if as_json:
        output.print_json(vars(differences))
        return
    for mark, items in (("-", differences.removed), ("+", differences.added)):
        for item in items:
            output.say(f"{mark} {item['id']} ({item['language']})")
    for change in differences.changed:
        output.say(f"~ {change['id']} ({change['language']})")
        for name, values in change["fields"].items():
            output.say(
                f"    {name}: "
                + " -> ".join(json.dumps(value, ensure_ascii=False) for value in values.values())
            )
    output.say(
        f"{len(differences.added):,} added, {len(differences.removed):,} removed, "
        f"{len(differences.changed):,} changed, {differences.unchanged:,} unchanged."
    )


def register(app: typer.Typer) -> None:
    for command in (grouped(check), release, diff):
        app.command()(command)
