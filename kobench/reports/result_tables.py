"""Moved to `leaderboard_tables`."""

from kobench.reports.leaderboard_tables import result_tables

__all__ = ["result_tables"]
