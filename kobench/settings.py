"""The settings that several commands share: inputs, servers, sampling, comparing runs and `--config`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from kobench.core.errors import InputError, warn
from kobench.core.secrets import MASK
from kobench.core.settings import Declaration, Settings, setting
from kobench.data import ReadOptions

if TYPE_CHECKING:
    from kobench.backends.base import ModelSettings
    from kobench.core.scheduler import Limits

# Headings in `--help`.
READING = "What is read"
SERVERS = "Models and servers"
REPEATING = "Repeating and recording"

_FILE_IN_SPEC = re.compile(r"(?<=python:)[^:]+\.py(?=:)|(?<=^replies:).+")


def role_arguments(whose: str, group: str = SERVERS) -> Any:
    """Declare a `ROLE_arg` field, which holds the settings of one role such as the judge."""
    return setting({}, f"A setting of {whose} alone, such as base_url, api_key_env or temperature.", group)


class InputSettings(Settings):
    """How a file is read."""

    column: Mapping[str, str] = setting(
        {}, "Map a column, such as question=prompt.", READING, metavar="OURS=THEIRS"
    )
    encoding: str | None = setting(None, "A text file's encoding, such as cp949.", READING)
    sheet: tuple[str, ...] = setting((), "A workbook's sheet to read; repeat it for more.", READING)

    def reading(self) -> ReadOptions:
        return ReadOptions(self.column, self.encoding, self.sheet)


class DatasetSettings(InputSettings):
    """How a file or a published dataset is read."""

    data: Path | None = setting(None, "A downloaded copy to read instead of the Hub.", READING)
    revision: str | None = setting(None, "The Hub dataset's commit, tag or branch.", READING)
    subset: tuple[str, ...] = setting((), "Only these subsets, or Hub configurations.", READING, commas=True)
    split: str | None = setting(None, "The dataset's split.", READING)

    def reading(self) -> ReadOptions:
        of_files = super().reading()
        return replace(
            of_files, data=self.data, revision=self.revision, subsets=self.subset, split=self.split
        )


class ServerSettings(Settings):
    """Where models are served, and how hard they are driven."""

    base_url: tuple[str, ...] = setting(
        (),
        "An OpenAI-compatible server; repeat it to share the load. Default: $OPENAI_BASE_URL.",
        metavar="URL",
    )
    concurrency: int = setting(8, "Requests in flight to each server.", SERVERS, minimum=1)
    timeout: float = setting(120.0, "Seconds to wait for a reply before asking again.", SERVERS, minimum=0.01)
    max_calls: int | None = setting(
        None, "Stop after this many requests. The same command resumes.", SERVERS, minimum=0, stored=False
    )
    # `core.trust` reads this from what was typed, and never from a record.
    trust_code: bool = setting(
        False, "Run python: code that a config, benchmark, run or build names.", SERVERS, stored=False
    )

    def limits(self) -> "Limits":
        """Give the scheduler's limits on concurrency, waiting and calls."""
        from kobench.core.scheduler import Limits

        return Limits(self.concurrency, self.timeout, self.max_calls)

    def server_settings(self) -> "ModelSettings":
        """Give the model settings that every role starts from."""
        from kobench.backends.base import ModelSettings

        return ModelSettings(self.base_url)

    def role_settings(self, role: str) -> "ModelSettings":
        """Give the settings of one role, such as `judge`, with the record's `ROLE_arg` laid over the rest."""
        return self.server_settings().for_role(role.replace("_", "-"), dict(getattr(self, f"{role}_arg")))


class SamplingSettings(ServerSettings):
    """How the command's main model is sampled, and where it runs."""

    temperature: float | None = setting(None, "Default: 0, where the server takes it.", SERVERS, minimum=0)
    max_tokens: int | None = setting(None, "The longest reply.", SERVERS, minimum=1)
    model_arg: Mapping[str, str] = setting({}, "A backend's own setting.", SERVERS)
    ray: str | None = setting(
        None, "Run local models on this Ray cluster, or on a new one here.", SERVERS, metavar="[ADDRESS]"
    )

    def model_settings(self) -> "ModelSettings":
        """Give the main model's settings. With `ray`, each call makes a cluster of its own."""
        settings = self.server_settings().sampling(self.temperature, self.max_tokens)
        if self.ray:
            from kobench.backends.cluster import Cluster

            settings = replace(settings, cluster=Cluster(self.ray))
        return settings.for_role("model", dict(self.model_arg))


class ComparingSettings(Settings):
    """The settings of `kobench leaderboard`, which every command that compares runs takes."""

    seed: int = setting(0, "Seed for every random choice.")


class GapSettings(ComparingSettings):
    """The settings of `kobench gap` and `kobench.gap`."""

    include_changed: bool = setting(False, "Keep the pairs whose meaning changed in translation.")


class CompareSettings(ComparingSettings):
    """The settings of `kobench compare` and `kobench.compare`."""

    fail_if_worse: float | None = setting(
        None, "Fail if a score or a subset is clearly worse by more than this.", minimum=0, metavar="POINTS"
    )
    allow_unlike: bool = setting(False, "Let the gate compare scores whose signatures differ.")


class ConfigSettings(Settings):
    """Lets a YAML file give any of a record's settings. What the user typed wins over the file."""

    config: Path | None = setting(
        None, "A YAML file of `flag: value` lines.", REPEATING, metavar="FILE", stored=False
    )

    @classmethod
    def given(cls, typed: Mapping[str, Any], stored: Mapping[str, Any] | None = None) -> Self:
        """Make the record from what was typed, laid over the config that it names and any stored values."""
        if typed.get("config") is not None:
            path = Path(typed["config"])
            from_file = cls._not_typed_over(cls.read_config(path), typed)
            stored = {**(stored or {}), **cls._without_masked_keys(from_file, path)}
        return super().given(typed, stored)

    @classmethod
    def read_config(cls, path: Path) -> dict[str, Any]:
        """Read and check the settings in a config file. Its paths start at its `directory`, if it has one."""
        from kobench.core.configs import VERSION
        from kobench.data.yaml_files import load_yaml

        document = load_yaml(path)
        if not isinstance(document.value, dict):
            raise InputError(f"{path} holds no settings. Write them as `flag: value` lines.")
        lines = dict(document.value)
        version = lines.pop("version", VERSION)
        if version not in range(1, VERSION + 1):
            raise InputError(f"{path} has a version that this kobench cannot read. Upgrade kobench.")
        directory = Path.cwd()
        if "directory" in lines:
            directory = (path.parent / str(lines.pop("directory"))).resolve()

        declarations = cls.declarations()
        values: dict[str, Any] = {}
        for key, value in lines.items():
            place = f"{path}, line {document.line_of([key])}"
            name = str(key).lstrip("-").replace("-", "_")
            if name not in declarations or name in ("config", "trust_code"):
                raise InputError(f"{place}: this command has no setting {key!r}.{cls.suggestion(name)}")
            if name in values:
                raise InputError(f"{place}: {name} is given twice. Delete one.")
            if value is None:
                continue
            try:
                values[name] = declarations[name].parse(value)
            except InputError as error:
                raise InputError(f"{place}: {cls.in_keywords(str(error))}") from None
            if directory != Path.cwd():
                values[name] = _starting_at(directory, declarations[name], values[name])
        if version == 1 and "include_flagged" in declarations:
            # A config of version 1 repeats a run or an export that had the flagged items in it.
            values.setdefault("include_flagged", True)
        return values

    @classmethod
    def _not_typed_over(cls, values: dict[str, Any], typed: Mapping[str, Any]) -> dict[str, Any]:
        """Keep those of a config's settings and NAME=VALUE pairs that the user did not also type."""
        kept = {}
        for name, value in values.items():
            if typed.get(name) is None:
                kept[name] = value
            elif isinstance(value, dict):
                typed_pairs = cls.declarations()[name].parse(typed[name])
                kept[name] = {key: entry for key, entry in value.items() if key not in typed_pairs}
        return kept

    @classmethod
    def _without_masked_keys(cls, values: dict[str, Any], path: Path) -> dict[str, Any]:
        """Leave out the arguments that were stored as a mask. One inside an address or JSON is an error."""
        kept = {}
        for name, value in values.items():
            flag = cls.declarations()[name].flag
            if isinstance(value, dict):
                for key in [key for key in value if value[key] == MASK]:
                    warn(f"warning: {path}: {key} was not stored, as it may be a key. Give it with {flag}.")
                value = {key: entry for key, entry in value.items() if entry != MASK}
            if name != "system_prompt" and MASK in str(value):
                raise InputError(f"{path}: a key in {name} was not stored. Give {flag} again, with the key.")
            kept[name] = value
        return kept


def _starting_at(directory: Path, declaration: Declaration, value: Any) -> Any:
    """Make the relative paths in a setting's value start at `directory`."""
    if isinstance(value, tuple):
        return tuple(_starting_at(directory, declaration, entry) for entry in value)
    if isinstance(value, dict):
        return {name: _starting_at(directory, declaration, entry) for name, entry in value.items()}
    if isinstance(value, Path):
        return directory / value
    if not isinstance(value, str):
        return value
    if declaration.option.may_be_path and (directory / value).exists():
        return str(directory / value)
    return _FILE_IN_SPEC.sub(lambda file: str(directory / file[0]), value)
