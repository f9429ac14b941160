"""`kobench measure`"""

from pathlib import Path
from typing import Annotated

import typer

from kobench.cli import options
from kobench.cli.groups import grouped
from kobench.cli.output import note, print_json, print_table, progress, say
from kobench.core.errors import KobenchError
from kobench.curation.settings import BuildSettings, MeasureSettings, as_flags


def measure(
    *,
    source: Annotated[str, typer.Option(help="A source file whose translations were made by people.")],
    clips: Annotated[int, typer.Option(min=0, help="Measure the audio check too, on this many rows.")] = 0,
    out: Annotated[Path, typer.Option(help="Where finished calls are kept.")] = Path("runs/measure"),
    flags: MeasureSettings,
    json: options.Json = False,
) -> None:
    """Measure the checks and agents: planted faults caught, false alarms, and chrF against people."""
    from kobench.core.concurrency import run_sync
    from kobench.curation.measurement import measure as take_measurements

    settings = BuildSettings.of(as_flags(flags) | {"source": source, "out": out})
    with progress("Measuring") as on_progress:
        findings = run_sync(take_measurements(settings, clips, on_progress))
    counts = sorted(findings.counts.items())
    if json:
        faults = [{"kind": kind, **vars(count)} for kind, count in counts]
        print_json({"faults": faults, "chrf": findings.chrf, "translated": findings.translated})
    else:
        rows = [
            {
                "Planted": kind,
                "Cases": count.cases,
                "Caught by checks": _share(count.by_checks, count.cases),
                "With agents": _share(count.with_agents, count.cases),
            }
            for kind, count in counts
        ]
        print_table("Faults caught", rows, ["With nothing planted, a catch is a false alarm."])
        if findings.chrf is not None:
            say(f"chrF against people's translations: {findings.chrf:.1f} on {findings.translated} rows.")
        if settings.llm is None:
            note("Pass --llm openai:NAME to measure the agents too.")
    if findings.lost_calls:
        raise KobenchError(
            f"{findings.lost_calls} cases lost a call and are left out. Run the same command again."
        )


def _share(caught: int | None, cases: int) -> str | None:
    return None if caught is None else f"{caught} ({caught / cases:.0%})"


def register(app: typer.Typer) -> None:
    app.command()(grouped(measure))
