"""The settings of a build: one record for the command line, the Python API, `--config` and `build.json`.

`kobench --help` imports this module, so it imports nothing slow at its top.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from kobench.core.errors import InputError, warn
from kobench.core.secrets import MASK, masked
from kobench.core.settings import Settings, setting
from kobench.settings import (
    ConfigSettings,
    DatasetSettings,
    InputSettings,
    SamplingSettings,
    ServerSettings,
    role_arguments,
)

if TYPE_CHECKING:
    from kobench.core.builds import Build
    from kobench.core.usage import Prices
    from kobench.data.sources import SourceSpec

DEFAULT_LANGUAGE = "ko"
DEFAULT_LLM = "openai:gpt-5.4-mini"
# Its list price in US dollars for a million input and output tokens, as of mid-2026.
_DEFAULT_LLM_PRICE = (0.75, 4.5)
NO_RECOGNIZER = "none"
# Starts the stored name of a model that was a Python object, which no spec can name again.
_OBJECT = "object:"

_AGENTS, _AUDIO, _NATIVE, _COST = "Agents", "Audio", "Native speech", "Cost"
_SCRIPT_IN_SPEC = re.compile(r"(?<=^python:)[^:~]+\.py(?=:)")
# The names under which `build.json` stores some settings.
_STORED_NAMES = {
    "capability": "capabilities",
    "subset": "subsets",
    "column": "columns",
    "sheet": "sheets",
    "lexicon": "lexicon_file",
    "voice": "voices",
    "base_url": "base_urls",
    "model_arg": "arguments",
}
_FLAG_NAMES = {stored: flag for flag, stored in _STORED_NAMES.items()}
# These are set by `kobench compose`, and are no flags of `kobench curate`.
_OF_COMPOSE = ("compose", "pad_to")


class RowSettings(Settings):
    """Which rows are built, and in which language."""

    language: str | None = setting(None, "The build's language. Default: ko, or that of the passages.")
    limit: int | None = setting(None, "Build only a seeded sample of N rows.", minimum=1)
    seed: int = setting(0, "Seed for every random choice.")


class AgentSettings(Settings):
    """The model that does the agents' work."""

    llm: Any = setting(
        None, f"The agents' model. To translate, the default with $OPENAI_API_KEY is {DEFAULT_LLM}.", _AGENTS
    )
    llm_arg: Mapping[str, str] = role_arguments("the agents' model", _AGENTS)


class TranslationSettings(AgentSettings):
    """How items are translated and criticized."""

    critic_llm: Any = setting(None, "Another model to meta-review and criticize.", _AGENTS)
    critic_llm_arg: Mapping[str, str] = role_arguments("the critic", _AGENTS)
    rules: Path | None = setting(None, "A rulebook in place of the language's own.", _AGENTS)
    glossary: Path | None = setting(None, "A table of terms, with the columns term and translation.", _AGENTS)
    source_language: str | None = setting(
        None, "The source's language. Default: en, or ko with --language en.", _AGENTS
    )


class AudioSettings(Settings):
    """How items are voiced, and how each clip is checked."""

    tts: str = setting("edge", "edge, piper:VOICE, espeak, openai:NAME, hf:ORG/NAME or python:.", _AUDIO)
    tts_arg: Mapping[str, str] = role_arguments("the voice", _AUDIO)
    english_tts: str | None = setting(None, "Another synthesizer for the English side.", _AUDIO)
    english_tts_arg: Mapping[str, str] = role_arguments("that synthesizer", _AUDIO)
    voice: tuple[str, ...] = setting(
        (), "A voice to use, such as ko=ko-KR-SunHiNeural:female.", _AUDIO, commas=True
    )
    lexicon: Path | None = setting(
        None, "A table of your own readings, with the columns written and spoken.", _AUDIO
    )
    asr: str = setting("whisper:small", "The recognizer that checks each clip, or none.", _AUDIO)
    asr_arg: Mapping[str, str] = role_arguments("the recognizer", _AUDIO)
    max_error_rate: float = setting(20.0, "A clip with a higher CER fails.", _AUDIO, minimum=0)
    takes: int = setting(3, "Tries for a clip before it is flagged.", _AUDIO, minimum=1)


class BuildSettings(
    RowSettings, DatasetSettings, TranslationSettings, AudioSettings, SamplingSettings, ConfigSettings
):
    """Everything that `kobench curate` can be told. `compose` and `measure` fill in a part of it."""

    source: str | None = setting(
        None, "A benchmark to translate: a name, a file, a YAML or a Hub dataset.", may_be_path=True
    )
    corpus: str | None = setting(None, "Native speech to write questions about.", may_be_path=True)
    # `given` always fills it in.
    out: Path = setting(
        None, "The build's folder; the same command resumes it. Default: builds/NAME-LANGUAGE."
    )
    recipe: str = setting("kmmau", "kmmau, or a YAML file of your own.", _NATIVE, may_be_path=True)
    capability: tuple[str, ...] = setting(
        (), "Ask only these. Any labelled column is one.", _NATIVE, commas=True
    )
    dry_run: bool = setting(False, "Estimate calls and cost, and stop.", _COST, stored=False)
    yes: bool = setting(False, "Start a large paid build without asking.", _COST, stored=False)
    price: tuple[float, ...] = setting(
        (),
        "Of a million tokens, and of a million characters spoken.",
        _COST,
        commas=True,
        metavar="IN,OUT[,AUDIO_IN,AUDIO_OUT][,TTS]",
    )
    skip: tuple[Literal["audit", "critic"], ...] = setting(
        (), "Stages to leave out: audit, critic.", _AGENTS, commas=True
    )
    check_provided: bool = setting(False, "Also audit and criticize rows that came translated.", _AGENTS)
    labeller: str | None = setting(None, "An audio model to label age, gender and dialect.", _AGENTS)
    labeller_arg: Mapping[str, str] = role_arguments("the labeller", _AGENTS)
    keep_recordings: bool = setting(
        False, "Keep the source's recordings, even beside a synthesized translation.", _AUDIO
    )

    compose: Literal["altered", "position", "memory"] | None = None
    pad_to: float | None = None

    @classmethod
    def given(cls, typed: Mapping[str, Any], stored: Mapping[str, Any] | None = None) -> Self:
        """Make the settings from what a user typed. Those that name no input repeat the build in `out`."""
        from kobench.core.builds import Build

        named = {name: value for name, value in typed.items() if value is not None}
        if "config" in named:
            named = cls.read_config(Path(named["config"])) | named
        if not any(named.get(name) for name in ("source", "corpus", "compose")):
            return cls._repeating(typed, named)
        settings = cls.of(typed, stored)
        if "out" not in named:
            settings = replace(settings, out=settings._default_folder())
        if Build(settings.out).has_drafts() and "keep_recordings" not in named:
            earlier = _stored_flags(Build(settings.out))
            settings = replace(settings, keep_recordings=earlier["keep_recordings"])
        return settings

    @classmethod
    def of(cls, flags: Mapping[str, Any], stored: Mapping[str, Any] | None = None) -> Self:
        """Make and check the settings from these flags alone, laid over any stored ones."""
        from kobench.languages.detect import language_code

        flags = {_FLAG_NAMES.get(name, name): value for name, value in flags.items()}
        stored = dict(stored or {})
        changes = {name: flags.pop(name, stored.pop(name, None)) for name in _OF_COMPOSE}
        settings = super().given(flags, stored)
        for name in ("language", "source_language"):
            if language := getattr(settings, name):
                changes[name] = language_code(language)
        settings = replace(settings, **changes)
        settings._check_agreement()
        return settings

    @classmethod
    def of_build(cls, build: "Build", **flags: Any) -> Self:
        """Read the settings that made a build, with these flags in place of its own. None unsets one."""
        unset = {name for name, value in flags.items() if value is None}
        stored = {name: value for name, value in _stored_flags(build).items() if name not in unset}
        for name, arguments in stored.items():
            if isinstance(arguments, dict):
                stored[name] = _without_masked(arguments, name)
        return cls.of({"out": build.folder, **flags}, stored).with_kept_inputs()

    @classmethod
    def _repeating(cls, typed: Mapping[str, Any], named: Mapping[str, Any]) -> Self:
        from kobench.core.builds import Build

        message = "Name either a --source to translate or a --corpus of native speech."
        if "out" not in named or not Build.is_at(Path(named["out"])):
            cls.of(typed)  # A misspelt keyword is the likelier mistake, and is reported first.
            raise InputError(message)
        flags = {name: value for name, value in typed.items() if value is not None}
        settings = cls.of_build(Build(Path(named["out"])), **flags)
        if not (settings.source or settings.corpus or settings.compose):
            raise InputError(f"{message} This build's version did not store its own.")
        for flag, model in (("--llm", settings.llm), ("--critic-llm", settings.critic_llm)):
            if isinstance(model, str) and model.startswith(_OBJECT):
                name = model.removeprefix(_OBJECT)
                raise InputError(
                    f"{settings.out} was built with the Python object {name}. Pass {flag} again."
                )
        return settings

    def _default_folder(self) -> Path:
        """A folder under `builds/`, named for the input and the language."""
        from kobench.core.builds import Build

        origin = str(self.source or self.corpus)
        path = Path(origin).expanduser()
        name = path.resolve().stem if path.exists() else re.sub(r"[^\w.]+", "-", origin).strip("-.")
        folder = Path("builds", f"{name}-{self.target}")
        if Build(folder).has_drafts():
            earlier = _stored_flags(Build(folder))
            other = earlier.get("source") or earlier.get("corpus")
            if other and other != _lasting_path(origin) and Path(other).exists():
                raise InputError(f"{folder} holds a build of {other}. Choose another --out.")
        return folder

    def _check_agreement(self) -> None:
        if self.source and self.corpus:
            raise InputError("Name either a --source to translate or a --corpus of native speech.")
        if self.source_language not in (None, "en") and self.language != "en":
            raise InputError("A source that is not in English is translated into it. Add --language en.")
        if self.pad_to is not None and self.compose != "position":
            raise InputError("--pad-to is only for `kobench compose position`.")
        if self.column and self.compose == "memory":
            raise InputError("--column maps a table of passages, and memory reads a recipe.")
        self.prices()

    @property
    def target(self) -> str:
        """The language that is built."""
        return self.language or DEFAULT_LANGUAGE

    @property
    def translated_from(self) -> str:
        """The source's language: English, or Korean where the build is in English."""
        return self.source_language or (DEFAULT_LANGUAGE if self.target == "en" else "en")

    def source_spec(self) -> "SourceSpec":
        """Say which rows of the source are read, and how."""
        from kobench.data.sources import SourceSpec

        return SourceSpec(str(self.source or ""), self.limit, self.reading(), self.translated_from, self.seed)

    def prices(self) -> "Prices | None":
        """The prices that the user gave, or else the list price of the default model."""
        from kobench.core.usage import Prices

        if not self.price and self.llm == DEFAULT_LLM and self.critic_llm is None and not self.labeller:
            return Prices.parse(_DEFAULT_LLM_PRICE)
        return Prices.parse(self.price)

    def stored(self) -> dict[str, Any]:
        """The settings as `build.json` holds them: with secrets masked, and paths that hold from anywhere."""
        unused = {"out", "ray", "recipe"}
        if self.corpus:
            unused = {"out", "ray", "tts", "voice", "takes", "max_error_rate", "keep_recordings"}
        names = [name for name, declared in self.declarations().items() if declared.option.stored]
        values: dict[str, Any] = {}
        for name in (*names, *_OF_COMPOSE):
            value = getattr(self, name)
            if value is None or name in unused:
                continue
            if name in ("source", "corpus", "data", *self._small_files):
                value = _lasting_path(str(value))
            elif isinstance(value, str):
                value = _SCRIPT_IN_SPEC.sub(lambda script: str(Path(script[0]).absolute()), value)
            elif name in ("llm", "critic_llm"):
                value = _OBJECT + getattr(value, "__name__", type(value).__name__)
            values[_STORED_NAMES.get(name, name)] = masked(value)
        return values

    @property
    def _small_files(self) -> tuple[str, ...]:
        """The settings that may name a small file, which the build keeps a copy of."""
        names = ("rules", "glossary", "lexicon", "recipe")
        return (*names, "source") if self.compose else names

    def kept_copy(self, name: str) -> Path | None:
        """Where the build keeps its copy of the file that a setting names, such as `glossary`."""
        from kobench.core.builds import INPUTS

        value = getattr(self, name)
        return self.out / INPUTS / _STORED_NAMES.get(name, name) / Path(value).name if value else None

    def keep_inputs(self) -> None:
        """Copy the rulebook, glossary, lexicon and recipe into the build."""
        from kobench.core import storage

        for name in self._small_files:
            copy = self.kept_copy(name)
            path = Path(getattr(self, name) or "").expanduser()
            if copy and path.is_file():
                storage.write_bytes(copy, path.read_bytes())

    def with_kept_inputs(self) -> Self:
        """Put the build's own copy in place of each file that is gone."""
        changes: dict[str, Any] = {}
        for name in self._small_files:
            copy, value = self.kept_copy(name), getattr(self, name)
            if copy and copy.is_file() and not Path(value).exists():
                changes[name] = str(copy) if isinstance(value, str) else copy
        return replace(self, **changes)


class ComposeSettings(
    RowSettings, InputSettings, AgentSettings, AudioSettings, ServerSettings, ConfigSettings
):
    """The flags of `kobench compose`."""

    out: Path | None = setting(None, "The build's folder. The same command resumes it.")
    pad_to: float | None = setting(
        None, "For position: lengthen with other passages.", minimum=0, maximum=3600, metavar="SECONDS"
    )


class MeasureSettings(RowSettings, InputSettings, TranslationSettings, AudioSettings, ServerSettings):
    """The flags of `kobench measure` that a build has too."""


class ProposalSettings(ServerSettings):
    """The flags of `kobench rules propose`."""

    llm: Any = setting(None, "A model that finds the causes and tries the rules, such as openai:NAME.")
    llm_arg: Mapping[str, str] = role_arguments("that model")


def as_flags(settings: Settings) -> dict[str, Any]:
    """The settings of a smaller record that were named, to make a `BuildSettings` from."""
    return {name: getattr(settings, name) for name in settings.named - {"config"}}


def _stored_flags(build: "Build") -> dict[str, Any]:
    stored = {_FLAG_NAMES.get(name, name): value for name, value in build.manifest().settings.items()}
    # Version 0.1 kept the source's recordings, and so do its builds.
    stored.setdefault("keep_recordings", True)
    known = {*BuildSettings.declarations(), *_OF_COMPOSE}
    return {name: value for name, value in stored.items() if name in known}


def _without_masked(arguments: dict[str, str], setting_name: str) -> dict[str, str]:
    secret = [name for name, value in arguments.items() if MASK in value]
    for name in secret:
        flag = "--" + setting_name.replace("_", "-")
        warn(f"warning: {name} was not stored, as it may be a key. Give it again with {flag}.")
    return {name: value for name, value in arguments.items() if name not in secret}


def _lasting_path(name: str) -> str:
    """The absolute path of a file or folder. Anything else, such as a benchmark's name, stays as it is."""
    path = Path(name).expanduser()
    return str(path.absolute()) if path.exists() else name
