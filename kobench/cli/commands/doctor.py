"""`kobench doctor`: load each part of the install, and say what to do next."""

import importlib
import os
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

import typer

from kobench import __version__
from kobench.cli import options
from kobench.cli.output import print_json, print_table, say

# Each part's packages, with the module that loads each.
_PARTS = {
    "Whisper": {"ctranslate2": "ctranslate2", "onnxruntime": "onnxruntime", "tokenizers": "tokenizers"},
    "Voices": {"edge-tts": "edge_tts", "espeakng-loader": "espeakng_loader"},
    "Agents and servers": {"openai": "openai", "aiohttp": "aiohttp", "langchain": "langchain"},
    "Datasets": {"datasets": "datasets", "pyarrow": "pyarrow"},
    "Audio": {"av": "av", "soundfile": "soundfile"},
    "Languages": {"kiwipiepy": "kiwipiepy", "pyicu-wheels": "icu"},
}
_EXTRAS = {
    "local": {"torch": "torch", "transformers": "transformers"},
    "piper": {"piper-tts": "piper"},
    "offline": {"mecab-ko": "mecab_ko", "mecab-python3": "MeCab"},
    "ray": {"ray": "ray"},
    "mlflow": {"mlflow-skinny": "mlflow"},
    "anthropic": {"langchain-anthropic": "langchain_anthropic"},
    "gemini": {"langchain-google-genai": "langchain_google_genai"},
}
_KEYS = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "HF_TOKEN", "LABEL_STUDIO_API_KEY")


def doctor(json: options.Json = False) -> None:
    """Load what is installed, and say which keys are set, which models are cached, and what to do next."""
    report = _examine()
    if json:
        print_json(report)
    else:
        _print(report)
    if report["problems"]:
        raise typer.Exit(1)


def _examine() -> dict[str, Any]:
    from huggingface_hub.constants import HF_HUB_CACHE

    from kobench.annotations.server import local_account
    from kobench.backends.whisper.checkpoint import converted_models
    from kobench.core.content import cache_home

    modules = {name: module for group in (_PARTS | _EXTRAS).values() for name, module in group.items()}
    versions = {name: _version(name) for name in modules}
    problems = _unmet_requirements()
    for name, module in modules.items():
        if versions[name] and name not in problems:
            problems |= _failure_to_import(name, module)
    whisper_models = converted_models()
    tried = None
    if whisper_models and not problems:
        tried = next(iter(whisper_models))
        problems |= _failure_to_transcribe(whisper_models[tried])
    downloaded = (path.name.removeprefix("models--") for path in Path(HF_HUB_CACHE).glob("models--*"))
    report: dict[str, Any] = {
        "kobench": __version__,
        "python": sys.version.split()[0],
        "packages": versions,
        "problems": problems,
        "gpus": 0 if "ctranslate2" in problems else _count_gpus(),
        "set": {name: bool(os.environ.get(name)) for name in _KEYS},
        "cache": str(cache_home()),
        "whisper_models": sorted(whisper_models),
        "whisper_tried": tried,
        "hub_models": sorted(name.replace("--", "/") for name in downloaded),
        "label_studio": local_account() is not None,
    }
    return report | {"next": _next_steps(report)}


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _unmet_requirements() -> dict[str, str]:
    """Find the packages of the base install that are missing, or in a version that kobench cannot use."""
    from packaging.requirements import Requirement

    problems = {}
    for requirement in map(Requirement, metadata.requires("kobench") or ()):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        version = _version(requirement.name)
        if not version or not requirement.specifier.contains(version, prereleases=True):
            problems[requirement.name] = (
                f"kobench needs {requirement}, and has {version or 'none'}. "
                "In the kobench checkout, run `pip install .` again."
            )
    return problems


def _failure_to_import(name: str, module: str) -> dict[str, str]:
    try:
        importlib.import_module(module)
    except Exception as error:  # A broken package can raise anything.
        return {name: f"{name} does not load ({error}). Run `pip install --force-reinstall {name}`."}
    return {}


def _failure_to_transcribe(folder: Path) -> dict[str, str]:
    """Have espeak say a sentence and Whisper write it down, as a build's audio check does."""
    import asyncio

    from kobench.audio.files import wav_bytes
    from kobench.audio.sound import Sound
    from kobench.backends.base import Message, ModelSettings, Request
    from kobench.backends.espeak import synthesize
    from kobench.backends.whisper import Whisper

    async def transcribe() -> None:
        sound = Sound(wav_bytes(synthesize("What is the capital of France?", "en-us")))
        model = Whisper(str(folder), ModelSettings(arguments={"decoding": "fast"}))
        try:
            await model.respond(Request((Message("user", audio=sound),), "en"))
        finally:
            await model.close()

    try:
        asyncio.run(transcribe())
    except Exception as error:
        return {"Whisper": f"Whisper could not transcribe a test sentence: {error}"}
    return {}


def _count_gpus() -> int:
    import ctranslate2

    return int(ctranslate2.get_cuda_device_count())


def _next_steps(report: dict[str, Any]) -> list[str]:
    if report["problems"]:
        return list(report["problems"].values())
    steps = []
    if not report["whisper_models"]:
        steps.append("Run `kobench demo`. It needs no key, and downloads two Whisper models (450 MB) once.")
    if report["set"]["OPENAI_API_KEY"]:
        steps.append("Price a build: kobench curate --source voicebench --dry-run")
    elif report["set"]["OPENAI_BASE_URL"]:
        steps.append("Size a build: kobench curate --source voicebench --llm openai:NAME --dry-run")
    else:
        steps.append("To translate, or to evaluate a hosted model, set OPENAI_API_KEY or OPENAI_BASE_URL.")
    return [*steps, "`kobench list` shows the benchmarks that `kobench eval` takes."]


def _print(report: dict[str, Any]) -> None:
    def describe(name: str) -> str:
        version = report["packages"][name]
        if not version:
            return f"{name} MISSING"
        return f"{name} {version} BROKEN" if name in report["problems"] else f"{name} {version}"

    lines = {"kobench": f"{report['kobench']} on Python {report['python']}"}
    for part, names in _PARTS.items():
        lines[part] = ", ".join(map(describe, names))
    for extra, names in _EXTRAS.items():
        if all(report["packages"][name] for name in names):
            lines[f"Extra [{extra}]"] = ", ".join(map(describe, names))
        else:
            lines[f"Extra [{extra}]"] = f'not installed: pip install ".[{extra}]"'
    lines["CUDA GPUs"] = str(report["gpus"] or "none, so models run on the CPU")
    lines |= {name: "set" if is_set else "not set" for name, is_set in report["set"].items()}
    lines["Cache"] = report["cache"]
    lines["Whisper, cached"] = ", ".join(report["whisper_models"]) or "none yet"
    if report["whisper_tried"] and not report["problems"]:
        lines["Whisper, ready"] = f"{report['whisper_tried']} transcribed a test sentence"
    lines["Hub models, cached"] = ", ".join(report["hub_models"]) or "none yet"
    lines["Label Studio"] = "set up" if report["label_studio"] else "`kobench review serve` installs it"
    print_table("", [{"Part": label, "Found": value} for label, value in lines.items()])
    say("\n  ".join(["\nNext:", *report["next"]]))


def register(app: typer.Typer) -> None:
    app.command()(doctor)
