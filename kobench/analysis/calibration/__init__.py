"""Checks on what scores replies: a rule scorer against labels, and a judge against people."""
