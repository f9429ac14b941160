"""`kobench verbalize`: show how text is read aloud."""

import re
import sys
from typing import Annotated

import typer

from kobench.cli import options
from kobench.cli.output import note, print_json, say


def register(app: typer.Typer) -> None:
    # Unknown options are text: "-5도" is a temperature.
    settings = {"ignore_unknown_options": True}
    app.command(context_settings=settings)(verbalize)


def verbalize(
    text: Annotated[
        list[str] | None, typer.Argument(help="The text. Without it, a line out for each line of stdin.")
    ] = None,
    language: Annotated[str, typer.Option(help="The text's language.")] = "ko",
    as_json: options.Json = False,
    lexicon: options.Lexicon = None,
) -> None:
    """Write numbers, units and symbols as they are spoken: 3개 becomes 세 개."""
    from kobench.core.errors import InputError
    from kobench.data.item_files import read_lexicon
    from kobench.languages import verbalize as rules
    from kobench.languages.detect import language_name

    for word in text or ():
        if re.fullmatch(r"--[a-z][a-z-]*(=.*)?", word):
            raise InputError(f"No such option: {word}. See kobench verbalize --help.")
    if not rules.has_verbalizer(language):
        note(f"{language_name(language)} has no rules for reading aloud, so the text is unchanged.")

    entries = read_lexicon(lexicon, language) if lexicon else None
    lines = [" ".join(text)] if text else (line.rstrip("\r\n").lstrip("\ufeff") for line in sys.stdin)
    readings = []
    for line in lines:
        spoken = rules.verbalize(line, language, entries)
        if as_json:
            readings.append({"written": line, "spoken": spoken.text, "ambiguous": spoken.ambiguous})
        else:
            say(spoken.text)
            if spoken.ambiguous:
                note(f"Unsure how to read {', '.join(spoken.ambiguous)}. A --lexicon can say.")
    if as_json:
        print_json({"lines": readings})
