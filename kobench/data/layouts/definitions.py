"""The YAML files of benchmarks and suites: where the data is, and how it is read, prompted and scored."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pydantic import ConfigDict, ValidationError, field_validator

from kobench.core import storage
from kobench.core.content import content_path
from kobench.core.errors import InputError
from kobench.core.items import Mode, Record
from kobench.core.runs import PaperProtocol
from kobench.data.hub import HUB_ID
from kobench.data.layouts import TASKS
from kobench.data.yaml_files import load_yaml, read_yaml

ALL_SPLITS = "*"
# The layout of a table in kobench's own columns.
PLAIN = "plain"
NOT_STATED = "not stated"
# Of these keys a subset overrides single entries. Of any other it replaces the whole value.
_MERGED_KEYS = ("protocol", "prompt_file", "checked", "published")


class AuthorsPrompts(Record):
    """Where the authors' prompts are in the user's copy of a benchmark, and how each becomes a prompt.

    The file's `section` is a list with an object for each prompt. In a template, `{name}` stands for that
    object's field of the name.
    """

    path: str
    section: str
    template: str
    # Templates that take its place under some conditions.
    under: dict[Mode, str] = {}


class Checked(Record):
    """What each part of a shipped benchmark was checked against."""

    prompt: str = "nothing"
    scorer: str = "nothing"
    data: str = "nothing"


class Published(Record):
    """Scores that others published for a benchmark, on its authors' scale."""

    source: str
    scale: str = "0-100"
    note: str = ""
    # By the name of the model.
    scores: dict[str, float] = {}


@dataclass(frozen=True)
class PublishedScore:
    """One model's published score on one benchmark."""

    model: str
    score: float
    source: str
    scale: str = "0-100"
    condition: str = "speech"
    note: str = ""
    # How many rows the whole set has, where that is known.
    rows: int | None = None


class Definition(Record):
    """A benchmark's YAML file. A subset may override any key."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    version: Literal[1] = 1
    name: str = ""
    title: str = ""
    licence: str = NOT_STATED
    citation: str = NOT_STATED
    # What has been run on the published data, if anything.
    tested: str = ""
    checked: Checked = Checked()
    published: Published | None = None
    notes: tuple[str, ...] = ()

    # A Hub id, a path relative to the YAML file, or the address from which users fetch their own copy.
    source: str = ""
    # Of a dataset. The split `*` reads all, and `{subset}` stands for the subset's name.
    config: str | None = None
    split: str | None = None
    revision: str | None = None
    # A path or pattern inside the dataset. Of several, the first that matches is read.
    files: tuple[str, ...] = ()
    # A tar archive beside those files that holds the clips.
    archive: str | None = None
    # What to tell a user whose copy lacks the files.
    if_missing: str = ""
    # For files that have no header line.
    header: tuple[str, ...] = ()
    separator: str | None = None
    # How rows become items: by kobench's own columns, or as in a shipped benchmark with the same schema.
    layout: str = PLAIN
    # From kobench's column names to the source's.
    columns: dict[str, str] = {}
    encoding: str | None = None
    sheets: tuple[str, ...] = ()
    # For KoALa-Bench, the folder of its Hub dataset that holds the clips.
    clips: str | None = None
    # For KoALa-Bench, whether a clip's file name starts with its speaker and an underscore.
    named_by_speaker: bool = False
    # How many rows the published dataset has.
    rows: int | None = None

    # Values for every item.
    language: str | None = None
    task: str | None = None
    instruction: str = ""
    options: tuple[str, ...] = ()
    # The option that a misspelt label in the data stands for.
    misspellings: dict[str, str] = {}
    answer_language: str | None = None
    # The config whose transcripts are the reference translations.
    answer_config: str | None = None
    metadata: dict[str, Any] = {}

    # Without these, each item's task decides the prompt and the metric.
    prompts: tuple[str, ...] = ()
    prompt_file: AuthorsPrompts | None = None
    protocol: PaperProtocol | None = None
    metric: str | None = None
    # Benchmarks of one family are compared in a gap: by ids, by ids once the keys confirm them, or unpaired.
    family: str | None = None
    pairing: Literal["ids", "verify", "none"] = "ids"
    # The means that this benchmark counts towards.
    overall: tuple[str, ...] = ()

    subsets: dict[str, dict[str, Any] | None] = {}
    # The subsets are one benchmark, with a score for each inside it.
    combined: bool = False
    # A subset that is left out when the whole benchmark is named.
    only_if_named: bool = False

    @field_validator("task")
    @classmethod
    def _known_task(cls, task: str | None) -> str | None:
        if task is not None and task not in TASKS:
            raise ValueError(f"{task!r} is not a task. Use one of: {', '.join(TASKS)}")
        return task

    @field_validator("prompts", "notes", "overall", "sheets", "files", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value

    @property
    def group(self) -> str:
        """The name without its subset: `voicebench` for `voicebench/bbh`."""
        return self.name.partition("/")[0]

    @property
    def subset(self) -> str:
        return self.name.partition("/")[2]

    def parts(self) -> list["Definition"]:
        """Make a whole definition for each subset, named `group/subset`. Without subsets, give this one."""
        shared = self.model_dump(exclude={"subsets"})
        parts = []
        for subset, changes in self.subsets.items():
            keys = shared | (changes or {}) | {"name": f"{self.name}/{subset}"}
            for key in _MERGED_KEYS:
                if shared[key] and isinstance(keys[key], dict):
                    keys[key] = shared[key] | keys[key]
            parts.append(Definition.model_validate(keys)._expanded())
        return parts or [self]

    def part(self, subset: str) -> "Definition":
        """Find a subset by its name here or in the published dataset."""
        for part in self.parts():
            if subset.lower() in (part.subset.lower(), (part.config or "").lower()):
                return part
        choices = f"Choose from: {', '.join(self.subsets)}." if self.subsets else "Leave the subset out."
        raise InputError(f"{self.name} has no subset {subset!r}. {choices}")

    def _expanded(self) -> "Definition":
        texts = {key: getattr(self, key) for key in ("config", "split", "family")}
        return self.replace(
            files=tuple(pattern.replace("{subset}", self.subset) for pattern in self.files),
            **{key: text.replace("{subset}", self.subset) for key, text in texts.items() if text},
        )


def with_authors_prompts(definition: Definition, manifest: Path) -> Definition:
    """Replace a definition's prompts with its authors', if the copy that holds `manifest` has them."""
    recipe = definition.prompt_file
    if recipe is None:
        return definition
    # The file is at the top of the published tree, which is above the folder that each pattern starts with.
    tops = {PurePosixPath(pattern).parts[0] for pattern in definition.files}
    manifest = manifest.absolute()
    folders = [*(step.parent for step in manifest.parents if step.name in tops), manifest.parent]
    path = next(filter(Path.is_file, (folder / recipe.path for folder in folders)), None)
    if path is None:
        return definition
    document = load_yaml(path).value
    if isinstance(document, dict) and recipe.section not in document:
        return definition
    variants = document[recipe.section] if isinstance(document, dict) else None
    if not variants or not isinstance(variants, list):
        raise InputError(
            f"{path} has no list of prompts under {recipe.section!r}. Restore the authors' file."
        )

    def filled(template: str) -> tuple[str, ...]:
        return tuple(_prompt(template, variant, path) for variant in variants)

    under = {mode: filled(template) for mode, template in recipe.under.items()}
    protocol = (definition.protocol or PaperProtocol()).replace(prompts_under=under)
    # A definition that knowingly departs from the authors' script says `changed`, whoever's words it uses.
    if protocol.wording != "changed":
        protocol = protocol.replace(wording="authors")
    return definition.replace(prompts=filled(recipe.template), protocol=protocol)


def _prompt(template: str, variant: object, path: Path) -> str:
    """Fill a template with one variant's fields, leaving the places that each item fills."""

    def fill(place: re.Match[str]) -> str:
        if place[1] in ("question", "instruction", "options"):
            return place[0]
        text = variant.get(place[1]) if isinstance(variant, dict) else None
        if not isinstance(text, str):
            raise InputError(f"{path}: a prompt has no text for {place[1]!r}. Restore the authors' file.")
        return text

    return re.sub(r"\{(\w+)\}", fill, template)


def read_definition(path: Path) -> Definition:
    """Read and check a benchmark's YAML file."""
    definition = read_yaml(path, Definition)
    definition = definition.replace(name=(definition.name or path.stem).replace("/", "-"))
    try:
        parts = definition.parts()
    except ValidationError as error:
        raise InputError(f"{path}: in a subset, {storage.describe(error)}") from None
    if not all(part.source for part in parts):
        raise InputError(f"{path} has no 'source'. Give a file's path or a Hub dataset id.")
    return definition


def shipped_names() -> list[str]:
    """List the benchmarks that come with kobench."""
    return sorted(path.stem for path in content_path("evaluate", "benchmarks").glob("*.yaml"))


@cache
def shipped(name: str) -> Definition:
    """Read the definition of a benchmark that comes with kobench."""
    return read_definition(content_path("evaluate", "benchmarks", f"{name}.yaml"))


def published_scores(name: str) -> tuple[PublishedScore, ...]:
    """List the scores that others published for a shipped benchmark, such as `voicebench/bbh`."""
    group = name.partition("/")[0]
    if group not in shipped_names():
        return ()
    for definition in (*shipped(group).parts(), shipped(group)):
        published = definition.published
        if definition.name == name and published:
            return tuple(
                PublishedScore(
                    model, score, published.source, published.scale, note=published.note, rows=definition.rows
                )
                for model, score in published.scores.items()
            )
    return ()


def describe_benchmarks(name: str | None = None) -> list[dict[str, Any]]:
    """Describe one shipped benchmark or all of them, as `kobench list` shows them."""
    names = [name.partition("/")[0].lower()] if name else shipped_names()
    if names[0] not in shipped_names():
        raise InputError(f"There is no benchmark {name!r}. `kobench list` shows the names.")
    return [
        {
            **definition.model_dump(
                include={"name", "title", "source", "licence", "citation", "tested", "checked"}
            ),
            "needs_copy": not HUB_ID.fullmatch(definition.source),
            "subsets": [
                part.model_dump(include={"name", "language", "metric", "rows"}) for part in definition.parts()
            ],
        }
        for definition in map(shipped, names)
    ]


class Suite(Record):
    """A suite's YAML file: benchmarks that are run together."""

    version: Literal[1] = 1
    title: str = ""
    benchmarks: tuple[str, ...]


def suite_names() -> list[str]:
    """List the suites that come with kobench."""
    return sorted(path.stem for path in content_path("evaluate", "suites").glob("*.yaml"))


def read_suite(name: str) -> Suite:
    """Read a shipped suite, or a YAML file that lists shipped benchmarks."""
    if name.lower() in suite_names():
        return read_yaml(content_path("evaluate", "suites", f"{name.lower()}.yaml"), Suite)
    if Path(name).is_file():
        return read_yaml(Path(name), Suite)
    raise InputError(f"There is no suite {name!r}. Choose from: {', '.join(suite_names())}.")


def describe_suites() -> list[dict[str, Any]]:
    """Describe the shipped suites, as `kobench list` shows them."""
    return [{"name": name, **read_suite(name).model_dump(exclude={"version"})} for name in suite_names()]
