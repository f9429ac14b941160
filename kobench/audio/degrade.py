"""Seeded degradations of a clip, named as `kind:level`."""

from collections.abc import Sequence

from kobench.core.errors import InputError


def parse_degradations(specs: Sequence[str]) -> tuple[str, ...]:
    """The degradations that `--degrade` names. Clean audio is the empty string."""
    if any(spec != "clean" for spec in specs):
        raise InputError("The only degradation is `clean`.")
    return ("",)
