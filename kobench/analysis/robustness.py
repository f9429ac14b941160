"""Moved to `gaps`."""

from kobench.analysis.gaps import Curve

__all__ = ["Curve"]
