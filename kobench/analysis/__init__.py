"""Comparisons of saved runs: the gap between languages, faithfulness, robustness and rankings."""
