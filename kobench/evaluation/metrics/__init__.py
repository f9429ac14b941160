"""Per-item statistics and how they add up to a score."""
