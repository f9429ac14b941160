"""The manual against the product: links, commands, flags and the generated pages."""

import re
import runpy

import pytest
import typer

from kobench.cli.app import JOBS, app
from tests.docs.pages import DOCS, blocks, commands_in
from tests.support import ROOT, kobench

MANUAL = sorted(DOCS.glob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]
COMMANDS = typer.main.get_command(app)
GENERATOR = runpy.run_path(DOCS / "generate.py")


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def leads_somewhere(folder, link):
    path, _, anchor = link.partition("#")
    if not (folder / path).exists():
        return False
    headings = re.findall(r"(?m)^#+ (.*)", prose(folder / path)) if anchor else []
    return not anchor or anchor in [
        re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
    ]


def flags_of(command):
    return {"--help"} | {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}


def test_links_and_anchors_lead_somewhere():
    found = [(page, page.name + link if link[0] == "#" else link) for page in PAGES for link in links(page)]
    assert [(page.name, link) for page, link in found if not leads_somewhere(page.parent, link)] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in MANUAL} <= set(links(ROOT / "README.md"))


def test_pages_that_the_source_names_exist():
    folders = ("kobench", "curation", "evaluate", "annotations", "benchmarks", "tests")
    named = [
        (str(path.relative_to(ROOT)), link)
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".yaml", ".md", ".html") and "compatibility" not in path.parts
        for link in re.findall(r"(?<![\w/])docs/[\w.-]+\.md(?:#[\w-]+)?", path.read_text(encoding="utf-8"))
    ]
    assert named and [each for each in named if not leads_somewhere(ROOT, each[1])] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_flags_exist(page):
    for words in (words for _, kind, text in blocks(page) if kind == "sh" for words in commands_in(text)):
        command, rest = COMMANDS, iter(words)
        while hasattr(command, "commands"):
            command = command.commands[next(rest)]
        assert {word for word in rest if word.startswith("--")} <= flags_of(command), words
    known = set().union(*(flags_of(command) for _, command in GENERATOR["leaves"]("kobench", COMMANDS)))
    assert set(re.findall(r"`(--[a-z-]+)", prose(page))) <= known


def test_the_generated_pages_are_current():
    for name, text in GENERATOR["pages"]().items():
        assert (DOCS / name).read_text(encoding="utf-8") == text, "Run: python docs/generate.py"


def test_the_help_groups_every_command_by_job_with_the_main_ones_first():
    listed = re.findall(r"(?m)^│ ([a-z]+) ", kobench("--help").stdout)
    assert listed[:3] == ["curate", "eval", "report"]
    assert listed == [name for names in JOBS.values() for name in names] == list(COMMANDS.commands)
