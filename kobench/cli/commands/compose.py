"""`kobench compose`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from kobench.cli import options
from kobench.core.errors import InputError


def compose(
    kind: Annotated[
        Literal["altered", "position", "memory"],
        typer.Argument(help="Alter a fact, place the evidence in each quarter, or recall an early turn."),
    ],
    out: Annotated[Path, typer.Option(help="The build's folder. The same command resumes it.")],
    file: Annotated[
        Path | None, typer.Argument(help="A table of passages; for memory, a recipe of your own.")
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="Default: that of the passages; for memory, ko.")
    ] = None,
    column: options.Columns = None,
    limit: options.Limit = None,
    seed: options.Seed = 0,
    llm: Annotated[
        str | None, typer.Option(help="Proposes missing replacements and settles readings, as openai:NAME.")
    ] = None,
    pad_to: Annotated[
        float | None,
        typer.Option(min=0, max=3600, metavar="SECONDS", help="For position: lengthen with other passages."),
    ] = None,
    tts: options.Tts = "edge",
    voice: options.Voices = None,
    asr: options.CheckingAsr = "whisper:small",
    max_error_rate: options.MaxErrorRate = 20.0,
    takes: options.Takes = 3,
    base_url: options.BaseUrls = None,
    concurrency: options.Concurrency = 8,
    timeout: options.Timeout = 120.0,
    max_calls: options.MaxCalls = None,
    json: options.Json = False,
) -> None:
    """Build a set that tests listening: altered facts, placed evidence or context memory."""
    from kobench.cli.curating import compose_and_print
    from kobench.core.scheduler import Limits
    from kobench.curation.faithfulness.building import ComposeOptions
    from kobench.curation.voicing import VoiceSettings
    from kobench.languages.detect import language_code

    if pad_to is not None and kind != "position":
        raise InputError("--pad-to is only for `kobench compose position`.")
    if column and kind == "memory":
        raise InputError("--column maps a table of passages, and memory reads a recipe.")
    voicing = VoiceSettings(
        tts=tts,
        asr=asr,
        voices=options.listed(voice),
        seed=seed,
        max_error_rate=max_error_rate,
        takes=takes,
        base_urls=tuple(base_url or ()),
    )
    wanted = ComposeOptions(
        out=out,
        source=file,
        language=language_code(language) if language else None,
        columns=options.named_values("--column", column),
        limit=limit,
        llm=llm,
        pad_to=pad_to,
        voicing=voicing,
        limits=Limits(concurrency, timeout, max_calls),
    )
    compose_and_print(kind, wanted, as_json=json)


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.BUILDING)(compose)
