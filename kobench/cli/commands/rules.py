"""`kobench rules`"""

from pathlib import Path
from typing import Annotated

import typer

from kobench.cli import options
from kobench.cli.groups import grouped
from kobench.cli.output import note, print_json, say
from kobench.core.errors import InputError
from kobench.curation.settings import BuildSettings, ProposalSettings, as_flags

rules = typer.Typer(
    no_args_is_help=True, help="Start a translation rulebook, or grow one from a build's failures."
)
BuildFolder = Annotated[Path, typer.Argument(metavar="BUILD")]


@rules.command()
def new(
    language: Annotated[str, typer.Argument(help="Such as vi or German.")],
    out: Annotated[Path | None, typer.Option(help="Default: curation/rulebooks/LANGUAGE/rules.yaml.")] = None,
) -> None:
    """Write a rulebook to edit: a copy of the shipped one, or a template for a new language."""
    from kobench.curation.rules.rulebook import own_rulebook_path, start_rulebook
    from kobench.languages.detect import language_code

    code = language_code(language)
    path = out or own_rulebook_path(code)
    start_rulebook(code, path)
    say(path)
    how = f"with --rules {path}" if out else "from this folder"
    note(f"Edit it, then run `kobench curate --language {code}` {how}.")


@rules.command()
@grouped
def propose(build: BuildFolder, flags: ProposalSettings, json: options.Json = False) -> None:
    """Group a build's failed checks and reviewers' edits into suggested rules."""
    from kobench.core.concurrency import run_sync
    from kobench.curation.rules.proposals import PROPOSED, propose_rules

    settings = BuildSettings.of(as_flags(flags) | {"out": build})
    proposals = run_sync(propose_rules(settings))
    if json:
        rows = [
            {**each.rule.model_dump(mode="json"), "cases": len(each.cases), "affected": each.affected}
            for each in proposals
        ]
        print_json({"file": str(build / PROPOSED), "proposals": rows})
        return
    for each in proposals:
        say(f"{each.rule.id}: {len(each.cases)} cases, would redo {each.affected}\n  {each.rule.guidance}")
        for example in each.rule.examples:
            say(
                f"  - {example.source!r}: {example.wrong!r}"
                + (f" -> {example.target!r}" if example.target else "")
            )
    if proposals:
        note(f"Edit them in {build / PROPOSED}, then run `kobench rules accept {build} ID...`.")
    else:
        say("Nothing to propose: there are no failed checks or edits that a rule does not cover.")


@rules.command()
def accept(
    build: BuildFolder,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Proposals to accept.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Accept every proposal.")] = False,
) -> None:
    """Add proposed rules to a build's own rules."""
    from kobench.core.builds import Build
    from kobench.curation.rules.proposals import accept_rules

    if bool(ids) == every:
        raise InputError("Name the rules to accept, or pass --all.")
    accepted = accept_rules(Build.open(build), tuple(ids) if ids else None)
    say(f"Accepted {len(accepted)} rules into {build / 'rules.yaml'}.")
    note(f"`kobench curate --out {build}` redoes only the items that they fire for.")


def register(app: typer.Typer) -> None:
    app.add_typer(rules, name="rules", rich_help_panel=options.BUILDING)
