"""Builds made from an English benchmark: audit, translate, check, voice."""
