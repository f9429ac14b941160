"""`kobench status` and `kobench show`"""

import json as jsonlib
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kobench.cli import options
from kobench.cli.output import note, print_json, print_table, say
from kobench.core.errors import InputError

if TYPE_CHECKING:
    from kobench.core.builds import BuildManifest
    from kobench.core.items import Item
    from kobench.curation.funnel import Funnel

BuildFolder = Annotated[Path, typer.Argument(metavar="BUILD")]


def status(folder: BuildFolder, json: options.Json = False) -> None:
    """Show a build's funnel: what each stage dropped or flagged, and why."""
    from kobench.core.builds import Build
    from kobench.curation.funnel import funnel

    build = Build.open(folder, unfinished=True)
    manifest = build.manifest()
    if not manifest.complete:
        note(f"The build is not finished. `kobench curate --out {folder}` goes on with it.")
    has_items = manifest.complete or (folder / "items.jsonl").exists()
    stages = funnel(build) if has_items else None
    if json:
        summary = {"build": str(folder), "complete": manifest.complete, **manifest.counts.model_dump()}
        if stages:
            summary |= {**vars(stages), "steps": [vars(step) for step in stages.steps]}
        print_json(summary)
    elif stages:
        _print_funnel(manifest, stages)


def show(
    folder: BuildFolder,
    name: Annotated[
        str, typer.Argument(metavar="ID", help="An item's id, or a source id for both languages.")
    ],
    json: options.Json = False,
) -> None:
    """Show one item and its whole history, also if it was dropped."""
    from kobench.core.builds import Build

    build = Build.open(folder, unfinished=True)
    items = [item for item in build.items() if name in (item.id, item.source_id)]
    drops = [drop for drop in build.dropped() if name in (drop.id, drop.source_id)]
    if not items and not drops:
        raise InputError(f"{folder} has no item {name!r}. The ids are in {folder / 'items.jsonl'}.")
    if json:
        print_json(
            {
                "items": [item.model_dump(mode="json") for item in items],
                "dropped": [drop.model_dump(mode="json") for drop in drops],
            }
        )
        return
    for item in items:
        _print_item(item)
    for drop in drops:
        say(f"{drop.id} was dropped at {drop.stage} ({drop.code}): {drop.reason}")
        if drop.item:
            _print_item(drop.item)


def _print_funnel(manifest: "BuildManifest", stages: "Funnel") -> None:
    rows = [
        {
            "Stage": step.stage,
            "In": step.entered,
            "Dropped": _counted(step.dropped),
            "Flagged": _counted(step.flagged),
        }
        for step in stages.steps
    ]
    title, counts = f"{manifest.name} in {manifest.language}", manifest.counts
    if manifest.complete:
        print_table(title, rows)
        say(f"Items: {counts.items}, of which {counts.flagged} await review; {counts.dropped} dropped")
    else:
        print_table(f"{title}, when it last finished", rows)
    totals = {
        "Meaning changed": stages.meaning_changed,
        "Reviews": _counted(stages.reviews),
        "Rules fired": _counted(stages.rules),
        "Flags on source items": _counted(stages.source_flags),
    }
    for label, value in totals.items():
        if value:
            say(f"{label}: {value}")
    for line in (*manifest.voices_by_language(), *manifest.notes):
        say(line)


def _print_item(item: "Item") -> None:
    say(f"{item.id}")
    shown = item.model_dump(mode="json", exclude={"id", "history", "flags"}, exclude_defaults=True)
    for name, value in shown.items():
        say(f"  {name}: {_plain(value)}")
    for flag in item.flags:
        say(f"  flagged at {flag.stage} ({flag.code}): {flag.message}")
    say("  history:")
    for number, event in enumerate(item.history, start=1):
        say(f"    {number}. {event.stage}")
        for name, value in event.detail.items():
            say(f"         {name}: {_plain(value)}")
    say()


def _plain(value: object) -> str:
    if isinstance(value, str) and value.isprintable():
        return value
    return jsonlib.dumps(value, ensure_ascii=False)


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common())


def register(app: typer.Typer) -> None:
    app.command()(status)
    app.command()(show)
