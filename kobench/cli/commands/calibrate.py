"""`kobench calibrate`: a run's scorer against labels, or a judge against people's."""

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from kobench.cli import options, output
from kobench.cli.groups import grouped
from kobench.core.errors import InputError, KobenchError
from kobench.core.settings import Settings, setting
from kobench.settings import InputSettings, ServerSettings, role_arguments

if TYPE_CHECKING:
    from kobench.core.runs import Run

_Result = TypeVar("_Result")
# Headings in `--help`.
_PEOPLE = "Labels by people"
_FILE = "For a FILE of people's labels"


class JudgeSettings(ServerSettings):
    """The model that labels a sample, or that is checked against people's labels."""

    judge: str | None = setting(None, "The model that labels, such as openai:NAME.")
    judge_arg: Mapping[str, str] = role_arguments("the judge")

    def ask(self, cache_file: Path, work: Callable[..., Awaitable[_Result]]) -> tuple[str, _Result]:
        """Run `work(judge, settings, scheduler, progress=...)`. Returns the judge's name and the result."""
        from kobench.backends.specs import open_model
        from kobench.core.cache import Cache
        from kobench.core.concurrency import run_sync
        from kobench.core.scheduler import Scheduler
        from kobench.evaluation.metrics.base import MetricSettings

        async def run() -> tuple[str, _Result]:
            role = self.role_settings("judge")
            model = open_model(str(self.judge), role)
            settings = MetricSettings(judge_spec=self.judge, judge_settings=role)
            try:
                with Cache(cache_file) as cache, output.progress("Judging") as progress:
                    scheduler = Scheduler(cache, self.limits())
                    return model.lane.name, await work(model, settings, scheduler, progress=progress)
            finally:
                await settings.close()
                await model.close()

        return run_sync(run())


class SampleSettings(Settings):
    """Which sample of a run's replies is labelled, and how it goes to people and comes back."""

    sample: int | None = setting(None, "How many pairs of each benchmark to label. Default: 100.", minimum=2)
    seed: int | None = setting(None, "Seed for the sample. Default: 0.")
    export: Path | None = setting(None, "Write the sample as a .xlsx or .csv sheet.", _PEOPLE)
    push: bool = setting(False, "Send the sample to Label Studio.", _PEOPLE)
    pull: bool = setting(False, "Collect the labels from Label Studio.", _PEOPLE)
    url: str | None = setting(None, "Label Studio's address. Default: that of `review serve`.", _PEOPLE)


class LabelFileSettings(InputSettings):
    """How a file of people's labels is read, and by which rubric the judge is checked on it."""

    rubric: str | None = setting(None, "A rubric's name or YAML file. Default: the one that fits.", _FILE)
    language: str | None = setting(None, "For rows that do not name their language.", _FILE)


def register(app: typer.Typer) -> None:
    app.command()(grouped(calibrate))


def calibrate(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN...|FILE",
            help="Runs, or a table with id, language, question, prediction, label and maybe reference.",
        ),
    ],
    judging: JudgeSettings,
    sampling: SampleSettings,
    inputs: LabelFileSettings,
    # `import` cannot be the name of a setting.
    filled_in: Annotated[
        Path | None,
        typer.Option(
            "--import", help="Read a filled-in sheet, or a Label Studio export.", rich_help_panel=_PEOPLE
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Measure a scorer's errors on a labelled sample, and correct the gap for them. Or check a judge."""
    if len(paths) == 1 and not paths[0].is_dir():
        if not paths[0].exists():
            raise InputError(f"{paths[0]} does not exist. Name a run's folder, or a file of labels.")
        if not judging.judge or sampling.typed or filled_in:
            raise InputError("A file of labels checks a judge on all its rows: pass --judge, and no sample.")
        _check_judge(paths[0], judging, inputs, as_json)
    elif inputs.rubric or inputs.language:
        raise InputError("--rubric and --language are for a file of labels. A run knows its own.")
    elif sum(map(bool, (judging.judge, sampling.export, filled_in, sampling.push, sampling.pull))) > 1:
        raise InputError("Choose one of --judge, --export, --import, --push and --pull.")
    else:
        _check_scorer(
            sorted({path.resolve() for path in paths}), judging, sampling, filled_in, inputs, as_json
        )


def _check_judge(file: Path, judging: JudgeSettings, inputs: LabelFileSettings, as_json: bool) -> None:
    from kobench.analysis.calibration import check_judge
    from kobench.core.cache import FILE_NAME
    from kobench.core.content import cache_home
    from kobench.reports.gap_tables import agreement_table
    from kobench.reports.terminal import print_tables

    work = partial(
        check_judge, file, rubric_name=inputs.rubric, language=inputs.language, reading=inputs.reading()
    )
    _, report = judging.ask(cache_home("judges", FILE_NAME), work)
    if as_json:
        output.print_json(report)
    else:
        print_tables([agreement_table(report)])
    if report["unlabelled"]:
        output.note(f"Rows left out for having no label: {report['unlabelled']}.")
    for reason, count in report["left_out"].items():
        output.note(f"{count} left out: {reason}")
    if any(row["errors"] for row in report["languages"]):
        output.note("Run the same command again to retry the calls that failed.")
        raise typer.Exit(1)
    if not any(row["n"] for row in report["languages"]):
        raise typer.Exit(1)


def _check_scorer(
    folders: list[Path],
    judging: JudgeSettings,
    sampling: SampleSettings,
    filled_in: Path | None,
    inputs: InputSettings,
    as_json: bool,
) -> None:
    from kobench.analysis.gaps import find_gaps
    from kobench.core import storage
    from kobench.core.runs import Run
    from kobench.reports.gap_tables import scorer_tables
    from kobench.reports.terminal import print_tables

    runs, failures = [Run.open(folder) for folder in folders], Counter[str]()
    with ExitStack() as locks:
        for folder in folders:
            locks.enter_context(storage.locked(folder))
        if judging.judge:
            report, failures = _ask_judge(runs, judging, sampling)
        elif sampling.export or sampling.push:
            _send_to_people(runs, sampling, as_json)
            return
        else:
            report = _collect_from_people(runs, sampling, filled_in, inputs)
    gaps = find_gaps(runs).to_json()
    report |= {"gaps": gaps["gaps"], "warnings": gaps["warnings"]}
    if as_json:
        output.print_json(report)
    else:
        print_tables(scorer_tables(report))
    output.warn(report["warnings"])
    output.fail_with_reasons(failures, "Calls to the judge that failed")
    if not report["labelled"]:
        raise KobenchError("No reply of the sample has a label, so nothing was corrected.")


def _ask_judge(
    runs: "list[Run]", judging: JudgeSettings, sampling: SampleSettings
) -> tuple[dict[str, Any], Counter[str]]:
    from kobench.analysis.calibration import DEFAULT_SIZE, LabelSample
    from kobench.core.cache import FILE_NAME

    sample = LabelSample.draw(runs, sampling.sample or DEFAULT_SIZE, sampling.seed or 0)
    judge, (verdicts, failures) = judging.ask(runs[0].folder / FILE_NAME, sample.judged)
    return sample.record(judge, verdicts), failures


def _send_to_people(runs: "list[Run]", sampling: SampleSettings, as_json: bool) -> None:
    from kobench.analysis.calibration import LabelSample
    from kobench.annotations.replies import Labellers

    people = Labellers.of(runs[0].folder)
    tasks = LabelSample.draw(runs, *people.choose(sampling.sample, sampling.seed)).tasks
    result: dict[str, Any]
    if sampling.export:
        count = people.export(tasks, sampling.export)
        result = {"sheet": str(sampling.export) if count else None, "tasks": count}
        if count:
            said = (
                f"Wrote {count} replies to {sampling.export}. Put yes or no under `label`, then use --import."
            )
        else:
            said = "Every reply of this sample has a label already."
    else:
        with output.progress("Sending") as progress:
            result = vars(people.push(tasks, sampling.url, progress))
        said = "{url}: {tasks} task(s), {added} of them new. Label them, then use --pull.".format(**result)
    if as_json:
        output.print_json(result)
    else:
        output.say(said)


def _collect_from_people(
    runs: "list[Run]", sampling: SampleSettings, filled_in: Path | None, inputs: InputSettings
) -> dict[str, Any]:
    """Apply people's labels: those on record, and any new ones from a sheet or Label Studio."""
    from kobench.analysis.calibration import LabelSample
    from kobench.analysis.correction import PEOPLE
    from kobench.annotations.replies import Labellers

    people = Labellers.of(runs[0].folder)
    if not people.ledger.tasks:
        raise InputError(
            f"No sample of {runs[0].folder} has gone out to people. "
            "Pass --judge SPEC to have a model label one, or --export FILE or --push to have people do it."
        )
    if filled_in:
        output.warn(people.read(filled_in, inputs.reading()))
    elif sampling.pull:
        output.warn(people.pull(sampling.url))
    return LabelSample.draw(runs, *people.choose(sampling.sample, sampling.seed)).record(
        PEOPLE, people.verdicts()
    )
