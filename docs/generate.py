"""Writes the reference pages that come from the code. Run `python docs/generate.py` after changing it."""

import inspect
from collections import defaultdict
from itertools import chain
from pathlib import Path

import typer
import yaml

from kobench.audio.degrade import KINDS
from kobench.cli.app import JOBS, app
from kobench.core.content import content_path
from kobench.data.layouts.definitions import describe_benchmarks, describe_suites
from kobench.evaluation.metrics import registry
from kobench.languages.instructions import ARGUMENTS

NOTICE = "<!-- Written by docs/generate.py from the code. Do not edit. -->"


def row(cells):
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def table(headings, rows):
    return "\n".join([row(headings), "|---" * len(headings) + "|", *map(row, rows)])


def code(names):
    return ", ".join(f"`{name}`" for name in names)


def leaves(name, command):
    if not hasattr(command, "commands"):
        return [(name, command)]
    return [leaf for inner, each in command.commands.items() for leaf in leaves(f"{name} {inner}", each)]


def flag_row(flag):
    plain = flag.default is None or isinstance(flag.default, bool) or flag.default in ((), "", "default")
    default = "" if plain else f" Default: {flag.default}."
    return code([*flag.opts, *flag.secondary_opts]), f"{flag.help or ''}{default}"


def usage(name, command):
    words = ["kobench", name]
    for each in command.params:
        if each.param_type_name == "argument":
            word = each.name.upper() + ("..." if each.nargs == -1 else "")
            words.append(word if each.required else f"[{word}]")
    return " ".join(words)


def commands():
    root = typer.main.get_command(app)
    jobs = {job: [leaf for name in JOBS[job] for leaf in leaves(name, root.commands[name])] for job in JOBS}
    users = defaultdict(list)
    for name, command in chain(*jobs.values()):
        for flag in command.params:
            if flag.param_type_name == "option" and not flag.hidden:
                users[flag_row(flag)].append(name)
    yield "# Commands"
    yield (
        "Each command lists its own flags, and those that several take are [at the end](#shared-flags). "
        "The exit code is 0 when done, 2 for bad input, and 1 when the work failed or left failed items."
    )
    for job, members in jobs.items():
        yield f"## {job}"
        for name, command in members:
            yield f"**`{usage(name, command)}`** {' '.join(command.help.split())}"
            if own := [flag for flag, names in users.items() if names == [name]]:
                yield table(("Flag", "Meaning"), own)
    shared = defaultdict(list)
    for flag, names in users.items():
        if len(names) > 1:
            shared[tuple(names)].append(flag)
    yield "## Shared flags"
    yield table(
        ("Flag", "Meaning", "Commands"),
        [
            (*flag, "as above" if place else ", ".join(names))
            for names, flags in sorted(shared.items(), key=lambda group: -len(group[0]))
            for place, flag in enumerate(flags)
        ],
    )


def catalog():
    yield "# Catalog"
    yield "## Benchmarks"
    yield "`kobench list NAME` adds subsets and citations. See [getting the data](benchmarks.md)."
    yield table(
        ("Name", "What it is", "Data", "Licence", "Run on real data"),
        [
            (
                code([b["name"]]),
                b["title"],
                "`--data`" if b["needs_copy"] else "Hub",
                b["licence"],
                b["tested"] or "no",
            )
            for b in describe_benchmarks()
        ],
    )
    yield table(("`--suite`", "What it is"), [(code([s["name"]]), s["title"]) for s in describe_suites()])
    yield "## Metrics"
    yield "See [scoring](scoring.md). The task `asr` gets `wer`, or `cer` where spacing is free or absent."
    tasks = {metric: code([task]) for task, metric in registry._BY_TASK.items()}
    yield table(
        ("`--metric`", "Default for the task", "Measures"),
        [
            (
                code([name]),
                tasks.get(name, ""),
                (inspect.getdoc(registry._class_of(name)) or "").partition("\n")[0],
            )
            for name in registry.METRICS
        ],
    )
    yield "## Rubrics"
    yield "A verdict `s` scores `100·s/highest`, or that share squared."
    paths = sorted(content_path("evaluate", "rubrics").glob("*.yaml"), key=lambda path: path.stem)
    rubrics = {path.stem: yaml.safe_load(path.read_bytes()) for path in paths}
    yield table(
        ("`--metric`", "Grades", "Scaling"),
        [(f"`judge:{name}`", r["description"], r.get("scaling", "linear")) for name, r in rubrics.items()],
    )
    yield "## Degradations"
    yield table(
        ("`--degrade`", "Its level is", "Standard levels, mildest first"),
        [(code([name]), kind.unit, ", ".join(map(str, kind.levels))) for name, kind in KINDS.items()],
    )
    yield "## IFEval instructions"
    yield "A relation is `at least` or `less than`. `responses` is optional, and replaces the fixed answers."
    yield table(("Type", "`kwargs`"), [(code([name]), code(names)) for name, names in ARGUMENTS.items()])


def pages():
    made = {"commands.md": commands(), "catalog.md": catalog()}
    return {name: "\n\n".join([NOTICE, *blocks]) + "\n" for name, blocks in made.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
