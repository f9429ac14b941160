"""Decoding, measuring and degrading sound."""
