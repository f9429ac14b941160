"""Moved to `gaps`."""

from kobench.analysis.gaps import Ranking

__all__ = ["Ranking"]
