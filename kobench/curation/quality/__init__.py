"""Faults and oddities in a benchmark: `kobench check`."""
