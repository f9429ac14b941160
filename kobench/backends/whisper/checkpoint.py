"""Finds a Whisper checkpoint, downloads it, and keeps its converted form in the cache."""

import re
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from kobench.backends.local import folder_digest, hub_errors, hub_file, local_folder
from kobench.backends.whisper.weights import INDEX_FILE, SINGLE_FILE, shard_names
from kobench.core.content import cache_home
from kobench.core.errors import InputError

SIZES = (
    *("tiny", "base", "small", "medium", "large", "large-v2", "large-v3", "large-v3-turbo"),
    *("tiny.en", "base.en", "small.en", "medium.en"),
)
# The version of the converted folder's layout.
_FORMAT = "v1"
# A checkpoint that is already in CTranslate2's layout has this file.
CONVERTED = "model.bin"
_SMALL_FILES = ("tokenizer.json", "generation_config.json")
_VOCABULARIES = ("vocabulary.json", "vocabulary.txt")


@dataclass(frozen=True)
class Checkpoint:
    """Where a Whisper model's weights come from."""

    # A Hub id, perhaps with @REVISION, or a folder.
    source: str | Path

    @classmethod
    def named(cls, name: str) -> "Checkpoint":
        """Resolve a size such as `small`, a folder or a Hub id."""
        size = "large-v3-turbo" if name == "turbo" else name
        if size in SIZES:
            return cls(f"openai/whisper-{size}")
        if folder := local_folder(name):
            if not (folder / "config.json").is_file():
                raise InputError(f"{folder} has no config.json, so it is not a Whisper checkpoint.")
            return cls(folder)
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@[\w.-]+)?", name):
            raise InputError(
                f"whisper:{name} is not a model. Use {', '.join(SIZES)}, a Hugging Face id or a folder."
            )
        return cls(name)

    @cached_property
    def key(self) -> str:
        """Name these weights in cache keys: a Hub id, or a digest of the folder."""
        return folder_digest(self.source) if isinstance(self.source, Path) else self.source

    def prepared(self, compute_type: str, device: str) -> Path:
        """Return the converted folder, making it on first use. Once it is there, no network is needed."""
        if isinstance(self.source, Path) and (self.source / CONVERTED).is_file():
            return self.source
        quantized, for_cpu = compute_type == "int8", device == "cpu"
        layout = ("int8" if quantized else "full") + ("-cpu" if for_cpu else "")
        target = cache_home("whisper", _FORMAT, f"{self.key.replace('/', '--')}--{layout}")
        if target.is_dir():
            return target
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not target.is_dir():
                self._convert(target, quantized, for_cpu)
        return target

    def _convert(self, target: Path, quantized: bool, for_cpu: bool) -> None:
        from kobench.backends.whisper.conversion import convert

        original = self.source if isinstance(self.source, Path) else _download(self.source)
        partial = Path(f"{target}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        try:
            if (original / CONVERTED).is_file():
                shutil.copytree(original, partial)
            else:
                partial.mkdir()
                convert(original, partial, str(self.source), quantized, for_cpu)
            partial.rename(target)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def converted_models() -> dict[str, Path]:
    """Map each model in the cache to its smallest converted folder, smallest model first."""
    files = cache_home("whisper", _FORMAT).glob(f"*/{CONVERTED}")
    folders: dict[str, Path] = {}
    for file in sorted(files, key=lambda file: file.stat().st_size):
        if file.parent.suffix != ".partial":
            folders.setdefault(file.parent.name.rpartition("--")[0].replace("--", "/"), file.parent)
    return folders


def _download(source: str) -> Path:
    """Fetch a checkpoint's files by name, as transformers does: a mirror of the Hub may not list them."""
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    repository, _, revision = source.partition("@")

    def fetch(name: str) -> Path | None:
        try:
            # A snapshot's folder is named after its commit, so all files come from the same one.
            return hub_file(repository, name, revision=snapshot.name)
        except (EntryNotFoundError, HfHubHTTPError) as error:
            if getattr(getattr(error, "response", None), "status_code", None) == 404:
                return None
            raise

    with hub_errors(source):
        snapshot = hub_file(repository, "config.json", revision or None).parent
        for name in _SMALL_FILES:
            fetch(name)
        if fetch(SINGLE_FILE):
            return snapshot
        if index := fetch(INDEX_FILE):
            names = shard_names(index)
        else:
            names = {CONVERTED, *_VOCABULARIES}
        for name in names:
            fetch(name)
    return snapshot
