"""Moved to `faithfulness`."""

from kobench.analysis.faithfulness import find_blind_items

__all__ = ["find_blind_items"]
