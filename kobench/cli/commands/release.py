from pathlib import Path
from typing import Annotated

import typer

from kobench.cli import options, output


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.BUILDING)(release)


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
    from kobench.core.releases import Release
    from kobench.curation.release.pushing import check_repository, push_release
    from kobench.curation.release.writing import ReleaseOptions, write_release

    opened = open_build(build)
    # kobench 0.1 left no sign that an import was cut off, so the saved decisions are always applied.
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
