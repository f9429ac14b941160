"""What `--degrade` accepts."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from kobench.audio.degrade.folders import folder_kind
from kobench.audio.degrade.kinds import KINDS, TELEVAL, Kind
from kobench.core.errors import InputError

_NAMES = ("clean", *KINDS, "televal", "noise")
# Levels and folder names hold commas too, so only a known name starts the next degradation.
_NEXT = re.compile(rf",(?=\s*(?:{'|'.join(_NAMES).replace('_', '[_-]')})\s*(?:[:,]|$))", re.IGNORECASE)
_NUMBER = re.compile(r"([-+]?\d*\.?\d+)\s*(db|hz|ms|m|%)?", re.IGNORECASE | re.ASCII)
_SUFFIXES = {"low_pass": "hz", "reverb": "ms", "distance": "m", "packet_loss": "%", "clipping": ""}


def parse_degradations(specs: Sequence[str]) -> tuple[str, ...]:
    """The degradations that `--degrade` names, each as `kind:level`. Clean audio is the empty string."""
    found = (degradation for name, rest in _parts(specs) for degradation in _expand(name, rest))
    return tuple(dict.fromkeys(found)) or ("",)


def noise_folders(specs: Sequence[str]) -> dict[str, str]:
    """Where each `noise:FOLDER` is, by the kind that `parse_degradations` calls it."""
    folders = [_folder_and_levels(rest)[0] for name, rest in _parts(specs) if name == "noise"]
    return {folder_kind(folder): str(folder) for folder in folders}


def _parts(specs: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    for spec in [specs] if isinstance(specs, str) else specs:
        for part in _NEXT.split(spec):
            name, colon, rest = part.partition(":")
            yield name.strip().lower().replace("-", "_"), rest.strip() if colon else None


def _expand(name: str, rest: str | None) -> list[str]:
    if name not in _NAMES:
        unknown = next((each for each in name.split(",") if each not in _NAMES), name)
        near = get_close_matches(unknown, _NAMES, n=1)
        hint = f"Did you mean {near[0]}? " if near else ""
        raise InputError(f"--degrade has no kind {unknown!r}. {hint}Choose from {', '.join(_NAMES)}:FOLDER.")
    if name == "noise":
        folder, levels = _folder_and_levels(rest)
        kind = folder_kind(folder)
        return [f"{kind}:{level:g}" for level in _levels("noise:FOLDER", KINDS["white"], levels)]
    if name in TELEVAL:
        return [f"{name}:{level:g}" for level in _levels(name, KINDS[name], rest)]
    if rest is not None:
        raise InputError(f"--degrade {name} takes no level. Leave out {':' + rest!r}.")
    if name == "televal":
        return [f"{each}:{kind.levels[-1]:g}" for each, kind in TELEVAL.items()]
    return ["" if name == "clean" else name]


def _levels(name: str, kind: Kind, text: str | None) -> Iterator[float]:
    if text is None:
        yield from kind.levels
        return
    low, high = kind.allowed
    for part in text.replace("−", "-").split(","):
        number = _NUMBER.fullmatch(part.strip())
        in_its_unit = number and (number[2] or "").lower() in ("", _SUFFIXES.get(name, "db"))
        if not (number and in_its_unit and low <= float(number[1]) <= high):
            raise InputError(
                f"--degrade {name} takes {kind.unit} from {low:g} to {high:g}, not {part.strip()!r}. "
                f"Write, for example, {name}:{kind.levels[2]:g}."
            )
        # Adding zero turns -0 into 0.
        yield round(float(number[1]), 3) + 0.0


def _folder_and_levels(rest: str | None) -> tuple[Path, str | None]:
    if not rest:
        raise InputError("--degrade noise needs a folder of recordings. Write noise:FOLDER:SNR_DB.")
    before, _, after = rest.rpartition(":")
    for name, levels in ((rest, None), (before, after)):
        if name and (folder := Path(name).expanduser()).is_dir():
            return folder.resolve(), levels
    raise InputError(f"{before or rest} is not a folder. Write --degrade noise:FOLDER:SNR_DB.")
