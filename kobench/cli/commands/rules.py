"""`kobench rules`: start a rulebook, and learn rules from a build's review."""

from dataclasses import asdict
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kobench.cli import options
from kobench.cli.curating import build_and_print
from kobench.cli.groups import grouped
from kobench.cli.output import note, print_json, say
from kobench.core.errors import InputError
from kobench.curation.settings import BuildSettings, ProposalSettings, as_flags
from kobench.settings import ServerSettings

if TYPE_CHECKING:
    from kobench.curation.rules.proposals import Proposal

_ROWS_SHOWN = 10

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
    """Propose a rule for each cause that reviewers' edits and failed checks share, and try it.

    The model that translated the build is asked if it is free. --llm names another, or allows a paid one.
    """
    from kobench.annotations.builds import open_build
    from kobench.core.concurrency import run_sync
    from kobench.curation.rules.proposals import PROPOSED, propose_rules

    result = run_sync(propose_rules(open_build(build), as_flags(flags)))
    unexplained = [case.source.source_id for case in result.unexplained]
    if json:
        proposals = list(map(_as_json, result.proposals))
        print_json({"file": str(build / PROPOSED), "proposals": proposals, "unexplained": unexplained})
        return
    for proposal in result.proposals:
        _print(proposal)
    if unexplained:
        say(f"{len(unexplained)} edit(s) or failure(s) have no cause in common that a rule could name.")
    if result.proposals:
        note(f"Edit them in {build / PROPOSED}, then run `kobench rules accept {build} ID...`.")
    else:
        say("Nothing to propose.")


def _as_json(proposal: "Proposal") -> dict[str, Any]:
    return {
        **proposal.rule.model_dump(mode="json"),
        "cases": len(proposal.cases),
        "affected": len(proposal.rows),
        "rows": [row.source.source_id for row in proposal.rows],
        "trial": asdict(proposal.trial) | {"failed": proposal.trial.failed},
    }


def _print(proposal: "Proposal") -> None:
    rule, rows = proposal.rule, proposal.rows
    conditions = []
    for name, value in rule.when.model_dump(exclude_defaults=True).items():
        conditions.append(
            f"the source matches {value}" if name == "pattern" else f"{name}: {', '.join(value)}"
        )
    say(f"{rule.id}, from {len(proposal.cases)} cases: {rule.guidance}")
    say(f"  When:  {' and '.join(conditions) or 'always'}")
    say(f"  Trial: {proposal.trial}")
    if proposal.trial.failed:
        say("         It failed, so `accept --all` leaves it out.")
    say(f"  It would redo {len(rows)} unreviewed row(s){':' if rows else '.'}")
    for row in rows[:_ROWS_SHOWN]:
        say(f"    {row.source.source_id}: {shorten(row.draft.question or row.draft.instruction, 80)}")
    if len(rows) > _ROWS_SHOWN:
        say(f"    ... and {len(rows) - _ROWS_SHOWN} more, which --json lists.")


@rules.command()
@grouped
def accept(
    build: BuildFolder,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Proposals to accept.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Accept all that did not fail their trial.")] = False,
    *,
    server: ServerSettings,
) -> None:
    """Add proposed rules to a build, and redo the unreviewed rows that they apply to.

    Paid calls are left to the next `kobench curate`, unless --max-calls allows them.
    """
    from kobench.annotations.builds import open_build
    from kobench.core.concurrency import run_sync
    from kobench.curation.rules.proposals import accept_rules, check_redo, rows_to_redo

    if bool(ids) == every:
        raise InputError("Name the rules to accept, or pass --all.")
    opened = open_build(build)
    accepted = accept_rules(opened, tuple(ids) if ids else None)
    say(f"Accepted {', '.join(rule.id for rule in accepted)} into {build / 'rules.yaml'}.")
    rows = len(rows_to_redo(opened, accepted))
    if not rows:
        return
    try:
        settings = BuildSettings.given(as_flags(server) | {"out": build})
        run_sync(check_redo(settings, rows))
        build_and_print(settings, as_json=False)
    except InputError as error:
        note(f"{rows} row(s) are not redone yet. {error}\nTo redo them, run `kobench curate --out {build}`.")


def register(app: typer.Typer) -> None:
    app.add_typer(rules, name="rules")
