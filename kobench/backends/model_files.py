"""Where a local model's files come from: a folder, or the Hugging Face Hub."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kobench.core.errors import InputError, Stopped, redact
from kobench.core.hashing import file_digest, fingerprint

_MODEL_FILES = (".safetensors", ".bin", ".json", ".jinja", ".model", ".txt")


def local_folder(name: str) -> Path | None:
    """The folder that a model's name points to, or None for a Hub id."""
    path = Path(name).expanduser()
    if name and path.is_dir():
        return path.resolve()
    if not name or name.startswith((".", "/", "~")) or path.is_file():
        raise InputError(f"'{name}' is not a model's folder. Name a folder or a Hugging Face id.")
    return None


def folder_digest(folder: Path) -> str:
    """Changes when a checkpoint is trained further in place."""
    files = sorted(path for path in folder.iterdir() if path.suffix in _MODEL_FILES and path.is_file())
    return fingerprint([(path.name, file_digest(path)) for path in files])


@contextmanager
def hub_errors(name: str) -> Iterator[None]:
    from huggingface_hub.errors import HFValidationError

    try:
        yield
    except Exception as error:  # The Hub client lets its HTTP library's errors through.
        status = getattr(getattr(error, "response", None), "status_code", None)
        if isinstance(error, HFValidationError) or status in (401, 403, 404):
            raise InputError(
                f"{name} is neither a folder nor a model on Hugging Face. "
                "Check the name, and set HF_TOKEN if the model is private or gated."
            ) from None
        reason = redact(str(error).strip().partition("\n")[0])
        raise Stopped(
            f"{name} could not be downloaded ({reason}). Check the network, or name a folder that holds it."
        ) from None
