"""Options that several commands share."""

from typing import Annotated

import typer

BUILDING = "Build"
EVALUATING = "Evaluate"

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object on stdout.")]
Seed = Annotated[int, typer.Option(help="Seed for every random choice.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Use only the first N items.")]
Concurrency = Annotated[int, typer.Option(min=1, help="Requests in flight to each server.")]
Timeout = Annotated[float, typer.Option(min=0.01, help="Seconds to wait for one reply before asking again.")]
BaseUrls = Annotated[
    list[str] | None,
    typer.Option(
        "--base-url",
        help="An OpenAI-compatible server; repeat it to share the load. Default: $OPENAI_BASE_URL.",
    ),
]
