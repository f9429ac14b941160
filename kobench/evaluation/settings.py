"""The settings of the commands that evaluate. Each field is a flag, a keyword and a config key."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from kobench.core.errors import InputError
from kobench.core.settings import Settings, setting
from kobench.settings import (
    REPEATING,
    ConfigSettings,
    DatasetSettings,
    InputSettings,
    SamplingSettings,
    ServerSettings,
    role_arguments,
)

if TYPE_CHECKING:
    from kobench.backends.base import Model, ModelSettings
    from kobench.data.benchmarks import Benchmark

# In a list of metrics, this stands for the one that the benchmark or the item's task calls for.
DEFAULT_METRIC = "default"
DEFAULT_ASR = "whisper:small"
BUILDS = Path("builds")

# Headings in `--help`.
_ASKING = "How items are asked"
_SCORING = "Scoring"
_TRAINING = "Training"


class LanguageSettings(Settings):
    """The language and the seed, which every command here takes."""

    language: str | None = setting(None, "Only this language, or that of a file that names none.")
    seed: int = setting(0, "Seed for every random choice.", REPEATING)


class BenchmarkSettings(DatasetSettings, LanguageSettings):
    """Which items are asked."""

    benchmark: tuple[str, ...] = setting(
        (),
        "A name from `kobench list`, a build, a file or a YAML. Default: the one build under builds/.",
        may_be_path=True,
    )
    suite: str | None = setting(None, "A group of benchmarks, such as korean.", may_be_path=True)
    limit: int | None = setting(None, "Use a seeded sample of N questions.", minimum=1)
    include_flagged: bool = setting(False, "Also score flagged items that nobody has reviewed.")

    def with_default_benchmark(self) -> Self:
        """Give these settings with the one build under `builds/`, where they name nothing to ask."""
        from kobench.core.builds import Build

        if self.benchmark or self.suite:
            return self
        builds = sorted(str(folder) for folder in BUILDS.glob("*") if Build.is_at(folder))
        if len(builds) == 1 and not self.data:
            return replace(self, benchmark=tuple(builds), named=self.named | {"benchmark"})
        raise InputError(_what_can_be_named(builds))

    def load_benchmarks(self, *, needs_audio: bool) -> "list[Benchmark]":
        """Read and check the benchmarks that these settings name."""
        from kobench.data.benchmarks import BenchmarkSpec, load_benchmarks

        spec = BenchmarkSpec(
            names=self.benchmark,
            suite=self.suite,
            language=self.language,
            limit=self.limit,
            seed=self.seed,
            include_flagged=self.include_flagged,
            needs_audio=needs_audio,
            reading=self.reading(),
        )
        return [self._noting_other_rows(benchmark) for benchmark in load_benchmarks(spec)]

    def _noting_other_rows(self, benchmark: "Benchmark") -> "Benchmark":
        """Mark a published benchmark's protocol as changed where these settings choose other rows than it."""
        info = benchmark.info
        # A subset that is a benchmark by itself, such as voicebench/bbh, is whole.
        is_filtered = self.subset and "/" not in info.name
        if info.protocol and (self.split or self.revision or is_filtered):
            return replace(benchmark, info=info.replace(protocol=info.protocol.replace(wording="changed")))
        return benchmark


class AskingSettings(LanguageSettings):
    """How items are put to the model."""

    conditions: tuple[str, ...] = setting(
        (), "Any of speech (the default), text, transcript, silence, mismatched and original.", commas=True
    )
    degrade: tuple[str, ...] = setting(
        (), "Also ask with noise, such as white:10, white:20,10,0, telephone or televal.", _ASKING
    )
    rotate: bool = setting(False, "Also ask with the options rotated.", _ASKING)
    prompts: int | None = setting(None, "Use only a benchmark's first N prompts.", _ASKING, minimum=1)
    samples: int | None = setting(None, "Replies to draw for each item.", _ASKING, minimum=1, maximum=1000)
    shots: int = setting(0, "Solved examples ahead of each item.", _ASKING, minimum=0)
    examples: str | None = setting(
        None, "A benchmark to take --shots from. Default: the other items.", _ASKING, may_be_path=True
    )
    system_prompt: str = setting("", "Sent ahead of every item.", _ASKING)
    history: Literal["reference", "own"] | None = setting(
        None,
        "Whose replies fill a dialogue's earlier turns. Default: the benchmark's, or reference.",
        _ASKING,
    )
    score_turns: Literal["last", "each"] | None = setting(
        None, "Which of a dialogue's turns are scored. Default: the benchmark's, or last.", _ASKING
    )
    max_audio_seconds: float | None = setting(
        None, "The longest audio that the model takes.", _ASKING, minimum=0.1
    )
    long_audio: Literal["error", "cut"] = setting("error", "What happens to longer audio.", _ASKING)

    def check(self) -> None:
        super().check()
        if self.long_audio == "cut" and self.max_audio_seconds is None:
            raise InputError("Cutting long audio needs --max-audio-seconds.")
        if self.examples and not self.shots:
            raise InputError("--examples needs --shots N.")

    def load_examples(self, *, needs_audio: bool) -> "list[Benchmark]":
        """Read the benchmark that `examples` names, if it names one."""
        if not self.examples:
            return []
        examples = BenchmarkSettings(benchmark=(self.examples,), language=self.language)
        return examples.load_benchmarks(needs_audio=needs_audio)


class RecognizerSettings(ServerSettings):
    """The reference recognizer."""

    asr: str | None = setting(
        None, f"Hears spoken replies, and clips under `transcript`. Default: {DEFAULT_ASR}.", _SCORING
    )
    asr_arg: Mapping[str, str] = role_arguments("the recognizer", _SCORING)

    def open_recognizer(self) -> "Model":
        """Open the recognizer that these settings name. It makes no call."""
        from kobench.backends.specs import open_recognizer

        return open_recognizer(self.asr or DEFAULT_ASR, self.role_settings("asr"))


class ScoringSettings(RecognizerSettings):
    """How replies are scored. Changing these never calls the evaluated model again."""

    metric: tuple[str, ...] = setting(
        (),
        "Such as cer, contains, choice, judge, python:FILE.py:FUNCTION, or the benchmark's `default`.",
        commas=True,
    )
    judge: Any = setting(None, "Grades open answers, and replies of which a metric's rules are not sure.")
    judge_arg: Mapping[str, str] = role_arguments("the judge", _SCORING)
    classifier: Mapping[str, str] = setting(
        {}, "Labels spoken replies for emotion or dialect.", _SCORING, metavar="METRIC=SPEC"
    )
    profile: str = setting(
        "default", "`official` uses the authors' scorer alone; official:mmau names one.", _SCORING
    )
    normalize: bool = setting(True, "Normalize transcripts for cer and wer.", _SCORING)

    def check(self) -> None:
        super().check()
        if self.profile != "default" and self.profile.partition(":")[0] != "official":
            raise InputError(f"There is no profile {self.profile!r}. Use default, official or official:NAME.")


class RecordingSettings(ConfigSettings):
    """What is recorded of a run beside its scores."""

    name: str | None = setting(None, "The model's name in tables. Default: its spec.", REPEATING)
    same_model: bool = setting(
        False,
        "Reuse the folder's replies although --name is new: it is the same model.",
        REPEATING,
        stored=False,
    )
    price: tuple[str, ...] = setting(
        (),
        "The prices of a million tokens. An audio model needs all four, such as 2.5,10,32,64.",
        REPEATING,
        metavar="IN,OUT[,AUDIO_IN,AUDIO_OUT]",
        commas=True,
    )
    mlflow: str | None = setting(
        None, "Log to this MLflow store, such as sqlite:///mlflow.db.", REPEATING, metavar="URI"
    )

    def check(self) -> None:
        super().check()
        # MLflow's client sends these variables to whichever server it is given.
        has_key = any(os.environ.get(f"MLFLOW_TRACKING_{name}") for name in ("TOKEN", "PASSWORD"))
        is_chosen = "mlflow" in self.typed or self.mlflow == os.environ.get("MLFLOW_TRACKING_URI")
        if has_key and not is_chosen and (self.mlflow or "").startswith("http"):
            raise InputError(
                "Only a config names the MLflow server that would get your key. Pass --mlflow URI."
            )


class EvalSettings(BenchmarkSettings, AskingSettings, ScoringSettings, SamplingSettings, RecordingSettings):
    """The settings of `kobench eval` and `kobench.evaluate`."""

    model: Any = setting(None, "openai:NAME, whisper:SIZE, hf:ORG/NAME, cascade:ASR+LLM or replies:FILE.")
    out: Path | None = setting(None, "The run's folder. Default: under runs/.")
    dry_run: bool = setting(
        False, "Estimate requests, tokens, cost and judged replies, and stop.", stored=False
    )


class ScoreSettings(ScoringSettings, InputSettings, LanguageSettings):
    """The settings of `kobench score` and `kobench.score`."""

    dry_run: bool = setting(False, "Count the replies that would go to the judge, and stop.", stored=False)


class ExportSettings(BenchmarkSettings, AskingSettings, RecognizerSettings, ConfigSettings):
    """The settings of `kobench export prompts`."""

    out: Path | None = setting(None, "The folder to write to.")


class EncoderSettings(DatasetSettings):
    """The settings of `kobench retrieve`, which `kobench probe` extends."""

    encoder: str = setting("whisper:small", "whisper:SIZE or hf:ORG/NAME.")
    model_arg: Mapping[str, str] = setting({}, "A backend's own setting.")
    limit: int | None = setting(None, "Use a seeded sample of N items.", minimum=1)
    include_flagged: bool = setting(False, "Also use flagged items that nobody has reviewed.")

    def model_settings(self) -> "ModelSettings":
        from kobench.backends.base import ModelSettings

        return ModelSettings(arguments=dict(self.model_arg))

    def load(self, benchmark: str) -> "list[Benchmark]":
        """Read a benchmark with those of these settings that say which items are read."""
        shared = BenchmarkSettings.declarations().keys() & self.declarations().keys()
        selection = BenchmarkSettings(
            benchmark=(benchmark,), **{name: getattr(self, name) for name in shared}
        )
        return selection.load_benchmarks(needs_audio=True)


class ProbeSettings(EncoderSettings, LanguageSettings):
    """The settings of `kobench probe`."""

    encoder: str = setting("whisper:tiny", "whisper:SIZE or hf:ORG/NAME.")
    llm: str = setting("hf:HuggingFaceTB/SmolLM2-135M-Instruct", "A decoder-only text model.")
    steps: int = setting(1000, "Training steps.", _TRAINING, minimum=1)
    batch_size: int = setting(8, "Clips in each step.", _TRAINING, minimum=1)
    learning_rate: float = setting(0.001, "The highest learning rate.", _TRAINING, minimum=1e-9, maximum=1)
    held_out: float = setting(0.2, "The share of clips to score on.", _TRAINING, minimum=0.001, maximum=0.9)


def _what_can_be_named(builds: list[str]) -> str:
    from kobench.data.layouts.definitions import shipped_names, suite_names

    if builds:
        situation = f"Say which build to use with --benchmark: {', '.join(builds)}. Or name"
    else:
        situation = f"There is no build under {BUILDS}/. Make one with `kobench curate`, or name"
    return (
        f"{situation} a file or a published set with --benchmark ({', '.join(shipped_names())}), "
        f"or a --suite ({', '.join(suite_names())}). `kobench list` describes them."
    )
