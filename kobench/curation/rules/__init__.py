"""Rulebooks: what to do with items that plain translation would break."""
