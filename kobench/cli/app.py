"""The `kobench` command, and how its errors reach the user."""

import atexit
import errno
import gc
import importlib
import os
import pkgutil
import signal
import sqlite3
import sys
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from kobench import __version__
from kobench.cli import commands, options, output
from kobench.core import trust
from kobench.core.errors import KobenchError
from kobench.core.secrets import redact

_RESUME = "Finished work is saved: run the same command again to resume."
# A progress bar hides the cursor.
_SHOW_CURSOR = b"\x1b[?25h"

# Every command, in the groups and order of `kobench --help` and docs/commands.md.
JOBS = {
    "The main job": ("curate", "eval", "report"),
    "Get started": ("demo", "doctor", "list"),
    "Build a benchmark": ("status", "show", "compose", "rules", "verbalize", "measure"),
    "Review and publish": ("review", "check", "release", "diff"),
    "Evaluate in other ways": ("score", "export", "retrieve", "probe"),
    "Read the results": ("gap", "compare", "calibrate", "faithfulness", "leaderboard"),
}


class _ByJob(TyperGroup):
    """Lists the commands under the headings of `JOBS`, in that order."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for job, names in JOBS.items():
            for name in names:
                command: Any = self.commands.pop(name)
                command.rich_help_panel = job
                self.commands[name] = command


app = typer.Typer(cls=_ByJob, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        output.say(f"kobench {__version__}")
        raise typer.Exit


@app.callback()
def _kobench(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Build non-English speech benchmarks, and measure what speech models lose outside English."""


for module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{module.name}").register(app)


def _interrupt(*_: object) -> NoReturn:
    # Every store survives a kill, so there is no need to wait for a model that is in mid-inference.
    if os.isatty(2):
        os.write(2, _SHOW_CURSOR)
    os.write(2, f"\nInterrupted. {_RESUME}\n".encode())
    os._exit(130)


def _fail(message: str, code: int) -> NoReturn:
    output.note(f"error: {redact(message)}")
    sys.exit(code)


def main() -> None:
    """Set the process up for the command line, and run the command that was typed."""
    signal.signal(signal.SIGINT, _interrupt)
    # Python's default looks for cycles so often, and again at exit, that it adds a fifth to start-up.
    gc.set_threshold(20_000, 100)
    atexit.register(gc.freeze)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    run(sys.argv[1:])


def run(arguments: list[str]) -> None:
    """Run one command, and end in `SystemExit` with its exit code."""
    if "--json" in arguments and "--help" not in arguments:
        output.reserve_stdout()
    # Every command takes --trust-code, which `trust` reads from the arguments themselves.
    for_typer = [word for word in options.with_ray_address(arguments) if word != "--trust-code"]
    try:
        with trust.command_line(arguments):
            app(for_typer, prog_name="kobench")
    except KobenchError as error:
        _fail(str(error), error.exit_code)
    except sqlite3.DatabaseError as error:
        _fail(f"Saved state cannot be read or written: {error}. Check the disk's free space. {_RESUME}", 1)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            _fail(f"The disk is full ({error.strerror}). Free some space. {_RESUME}", 1)
        if error.filename is None:
            raise
        _fail(f"{error.filename}: {error.strerror}.", 2)
