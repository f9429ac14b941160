"""From written text to a checked clip: verbalize, synthesize, verify."""

from kobench.curation.voicing.takes import open_checker

__all__ = ["open_checker"]
