"""`kobench review`: people check a build, or rate a run's replies."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kobench.cli import options, output
from kobench.cli.groups import grouped
from kobench.core.errors import InputError, KobenchError
from kobench.curation.settings import as_flags
from kobench.settings import ServerSettings, role_arguments

if TYPE_CHECKING:
    from kobench.annotations.builds import Pulled
    from kobench.annotations.ledger import SampleRequest
    from kobench.annotations.status import ReviewStatus, WorkLeft
    from kobench.annotations.verdicts import Rechecking
    from kobench.core.builds import Build
    from kobench.core.runs import Run

Folders = Annotated[list[Path], typer.Argument(metavar="BUILD|RUN...", help="A build, or one or more runs.")]
Folder = Annotated[Path, typer.Argument(metavar="BUILD")]
Url = Annotated[
    str | None,
    typer.Option(
        help="A team's server, with its token in $LABEL_STUDIO_API_KEY. Default: the one from `serve`."
    ),
]
Sample = Annotated[
    str | None,
    typer.Option(
        metavar="N|all", help="The size of the random spot check. Default: the last one given, or 100."
    ),
]
Seed = Annotated[int | None, typer.Option(help="The spot check's seed. Default: the last one given, or 0.")]
Overlap = Annotated[
    int | None,
    typer.Option(min=1, max=100, help="How many people see each item. Default: the last number given, or 1."),
]
Reviewer = Annotated[str | None, typer.Option(help="Who filled in the sheet, where its rows do not say.")]

_SHOWN = 5
_OUTCOMES = ("accepted", "edited", "rejected", "pending")


class VoicingSettings(ServerSettings):
    """The flags of `curate` that voice and check an edit. They replace those that the build stored."""

    tts_arg: Mapping[str, str] = role_arguments("the voice")
    english_tts_arg: Mapping[str, str] = role_arguments("the English voice")
    asr_arg: Mapping[str, str] = role_arguments("the recognizer")


def register(app: typer.Typer) -> None:
    review = typer.Typer(no_args_is_help=True, help="Have people check a build or rate a run's replies.")
    for command in (serve, push, invite, pull, status, export, record):
        review.command()(grouped(command))
    review.command("import")(grouped(import_))
    app.add_typer(review, name="review")


def serve(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: 8080, or any free one.")
    ] = None,
    host: Annotated[
        str, typer.Option(help="This machine's address, or 0.0.0.0, to let a team in.")
    ] = "127.0.0.1",
) -> None:
    """Run a private Label Studio on this machine, installing it on first use."""
    from kobench.annotations import server

    with server.serving(port, output.note, host) as running:
        account = running.account
        output.say(f"Label Studio is at {account.url}")
        output.say(f"  Email:    {account.email}\n  Password: {account.password}")
        output.say("In another terminal, run `kobench review push BUILD`. Ctrl-C stops the server.")
        server.wait_for_end(running)


def push(
    folders: Folders,
    url: Url = None,
    sample: Sample = None,
    seed: Seed = None,
    overlap: Overlap = None,
    as_json: options.Json = False,
) -> None:
    """Send doubtful items and a random spot check to Label Studio; or runs' replies, blind and shuffled."""
    from kobench.annotations import builds, replies

    subject, selection = _open(folders), _selection(sample, seed, overlap)
    with output.progress("Sending") as progress:
        if isinstance(subject, list):
            deliveries = replies.push(subject, url, selection, progress)
        else:
            deliveries = builds.push(subject, url, selection, progress)
    if as_json:
        output.print_json({"projects": [asdict(delivery) for delivery in deliveries]})
        return
    for delivery in deliveries:
        output.say(f"{delivery.url}: {delivery.tasks} task(s), {delivery.added} of them new.")
        if delivery.withdrawn:
            output.say(
                f"  Withdrew {delivery.withdrawn} whose row has changed, or that need no decision any more."
            )
    output.say("Open the link and press Label All Tasks. `kobench review pull` then collects the decisions.")


def invite(folders: Folders, url: Url = None, as_json: options.Json = False) -> None:
    """Print a message for annotators: where to make an account, and where to begin."""
    from kobench.annotations import builds
    from kobench.annotations.forms import Phrasebook
    from kobench.annotations.replies import invite_raters

    subject = _open(folders)
    if isinstance(subject, list):
        invitation = invite_raters([run.folder for run in subject], url)
        languages = {reply.language for reply in subject[0].predictions()} - {"en"}
        words = Phrasebook.of(min(languages, default="en"))
    else:
        invitation, words = builds.invite(subject, url), Phrasebook.of(subject.manifest().language)
    if as_json:
        output.print_json(asdict(invitation))
        return
    output.say(f"{words('Make an account:')}\n  {invitation.sign_up}\n{words('Then begin at:')}")
    for project in invitation.projects:
        output.say(f"  {project['title']}\n    {project['url']}")
    output.note("Send this to each annotator, and to no one else: the first link lets anyone in.")
    if "//127." in invitation.sign_up:
        output.note("These links open only on this machine. For others, use `kobench review serve --host`.")


def record(
    folder: Folder,
    item: Annotated[str, typer.Argument(help="The item's id.")],
    file: Annotated[Path, typer.Argument(help="An audio file of a person saying the item.")],
    reviewer: Annotated[str, typer.Option(help="Who recorded it.")],
    *,
    voicing: VoicingSettings,
    as_json: options.Json = False,
) -> None:
    """Put a person's recording in place of an item's clip. It is checked like any clip."""
    from kobench.annotations import builds

    build = builds.open_build(folder)
    _show_pulled(builds.record(build, _rechecking(build, voicing), item, file, reviewer), build, as_json)


def pull(
    folders: Folders,
    url: Url = None,
    file: Annotated[
        Path | None, typer.Option(help="Read a Label Studio JSON export instead of a server.")
    ] = None,
    sample: Annotated[str | None, typer.Option(hidden=True)] = None,
    *,
    voicing: VoicingSettings,
    as_json: options.Json = False,
) -> None:
    """Apply the reviewers' decisions to a build; or collect the ratings of runs."""
    # The command contract allows `--sample` here too. A pull always reads every task.
    _selection(sample, None, None)
    if url and file:
        raise typer.BadParameter("Give --url or --file, not both.")
    _pull(_open(folders), url, file, None, voicing, as_json)


def import_(
    folder: Folder,
    file: Annotated[Path, typer.Argument(help="A filled-in sheet, or a Label Studio JSON export.")],
    reviewer: Reviewer = None,
    *,
    voicing: VoicingSettings,
    as_json: options.Json = False,
) -> None:
    """Apply the decisions in a spreadsheet from `export`."""
    _pull(_open([folder]), None, file, reviewer, voicing, as_json)


def export(
    folder: Folder,
    out: Annotated[Path, typer.Option(help="A new .xlsx or .csv file. The clips go in a folder beside it.")],
    sample: Sample = None,
    seed: Seed = None,
    overlap: Overlap = None,
    as_json: options.Json = False,
) -> None:
    """Write the items that `push` would send to a spreadsheet, for reviewers without a server."""
    from kobench.annotations import builds

    count = builds.export(builds.open_build(folder), out, _selection(sample, seed, overlap))
    if as_json:
        output.print_json({"file": str(out) if count else None, "tasks": count})
    elif count:
        output.say(f"Wrote {count} task(s) to {out}, and their clips to {out.with_suffix('')}-audio.")
        output.say("Write accept, edit or reject under `decision`, then run `kobench review import`.")
    else:
        output.say("Nothing is waiting for review. A larger --sample adds more items.")


def status(folders: Folders, as_json: options.Json = False) -> None:
    """Show progress, what is left and who can do it, agreement and the defect rate, as of the last pull."""
    from kobench.annotations.status import review_status

    subject = _open(folders)
    if isinstance(subject, list):
        _show_ratings(subject, as_json)
        return
    state = review_status(subject)
    if as_json:
        output.print_json(asdict(state))
        return
    people = ", ".join(f"{name} ({count})" for name, count in state.reviewers.items())
    alpha = "needs items that two people decided, and not all alike (--overlap)"
    if state.agreement is not None:
        alpha = f"= {state.agreement:.2f}"
    output.say(f"Items:       {state.items}, of which {state.flagged} still carry a doubt")
    output.say(f"Progress:    {_counts(state)}")
    output.say(f"Reviewers:   {people or 'none yet'}")
    output.say(f"Agreement:   Krippendorff's α {alpha}")
    output.say(f"Defect rate: {state.defects}")
    _show_left(state.left)


def _show_left(left: "list[WorkLeft]") -> None:
    output.say("Left to do:" if left else "Left to do:  nothing")
    for work in left:
        examples = ", ".join(work.items[:_SHOWN]) + (", ..." if len(work.items) > _SHOWN else "")
        output.say(f"  {len(work.items)} {work.reason} ({examples}). Who can: {work.who}.")


def _open(folders: list[Path]) -> "Build | list[Run]":
    from kobench.annotations.builds import open_build
    from kobench.core.builds import Build
    from kobench.core.runs import Run

    folders = list({folder.resolve(): folder for folder in folders}.values())
    if len(folders) == 1 and not Run.is_at(folders[0]):
        return open_build(folders[0])
    if any(map(Build.is_at, folders)):
        raise InputError("Name one build, or one or more runs.")
    return [Run.open(folder) for folder in folders]


def _selection(sample: str | None, seed: int | None, overlap: int | None) -> "SampleRequest":
    from kobench.annotations.ledger import SampleRequest

    if sample is None or sample.isdecimal():
        return SampleRequest(None if sample is None else int(sample), seed, overlap)
    if sample.lower() != "all":
        raise typer.BadParameter(f"{sample!r} is neither a number of items nor `all`.", param_hint="--sample")
    return SampleRequest("all", seed, overlap)


def _pull(
    subject: "Build | list[Run]",
    url: str | None,
    file: Path | None,
    reviewer: str | None,
    voicing: VoicingSettings,
    as_json: bool,
) -> None:
    from kobench.annotations import builds, replies

    if isinstance(subject, list):
        for note in replies.pull(subject, url, file):
            output.note(note)
        _show_ratings(subject, as_json)
        return
    pulled = builds.pull(subject, _rechecking(subject, voicing), url=url, file=file, reviewer=reviewer)
    _show_pulled(pulled, subject, as_json)


def _rechecking(build: "Build", voicing: VoicingSettings) -> "Rechecking":
    def opened() -> Any:
        from kobench.curation.edits import rechecking

        return rechecking(build, as_flags(voicing))

    return opened


def _show_pulled(pulled: "Pulled", build: "Build", as_json: bool) -> None:
    state = pulled.status
    doubts = [f"{id}: {doubt.flag.message}" for id, doubt in build.review_outcome().doubts.items()]
    for item in build.items():
        if item.review and item.review.status == "edited" and not item.review.stale and item.flags:
            doubts.append(f"{item.id} is flagged after its edit: {item.flags[0].message}")
    for note in [*pulled.notes, *doubts[:_SHOWN]]:
        output.note(note)
    if state.left:
        count = sum(len(work.items) for work in state.left)
        output.note(f"{count} item(s) wait for someone. `kobench review status` says who can do what.")
    if as_json:
        output.print_json({name: getattr(state, name) for name in _OUTCOMES})
    else:
        output.say(_counts(state))
    if pulled.unvoiced:
        id, cause = next(iter(pulled.unvoiced.items()))
        raise KobenchError(
            f"{len(pulled.unvoiced)} edit(s) are saved but have no audio or check yet; the same command "
            f"tries again. {id}: {cause}"
        )


def _counts(state: "ReviewStatus") -> str:
    counts = ", ".join(f"{getattr(state, name)} {name}" for name in _OUTCOMES)
    if state.disputed or state.stale:
        counts += f" ({state.disputed} disputed, {state.stale} stale)"
    return counts


def _show_ratings(runs: "list[Run]", as_json: bool) -> None:
    """Show the runs' ratings, and how far the labelling of their calibration samples has come."""
    from kobench.annotations.replies import Labellers, ratings_of
    from kobench.reports.tables import Number

    summary, samples = ratings_of(runs), [Labellers.of(run.folder) for run in runs]
    sent = sum(len(sample.ledger.tasks) for sample in samples)
    labelled = sum(len(sample.verdicts()) for sample in samples)
    left = [*summary.left, *(work for sample in samples for work in sample.work_left())]
    if as_json:
        calibration = {"labelled": labelled, "pending": sent - labelled}
        output.print_json(asdict(summary) | {"calibration": calibration, "left": list(map(asdict, left))})
        return
    rows = []
    for rating in summary.ratings:
        shares_its_model = any(
            other.model == rating.model and other.run != rating.run for other in summary.ratings
        )
        rows.append(
            {
                "Model": f"{rating.model} ({rating.run})" if shares_its_model else rating.model,
                "Language": rating.language,
                "Aspect": "correct (%)" if rating.aspect == "correct" else rating.aspect,
                "Mean": Number(rating.mean, rating.ci95, digits=2),
                "Questions": rating.n,
                "α": None if rating.agreement is None else Number(rating.agreement, None, digits=2),
            }
        )
    output.print_table("", rows)
    output.say(f"{summary.rated} replies rated, {summary.pending} pending, {summary.stale} stale")
    if sent:
        output.say(
            f"Calibration: {labelled} of {sent} replies labelled. `kobench calibrate --pull` collects more."
        )
    _show_left(left)
