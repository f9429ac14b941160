"""Moved to `pairing`."""

from kobench.analysis.pairing import score_slices

__all__ = ["score_slices"]
