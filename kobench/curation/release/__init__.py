"""Turning a build into a Hugging Face dataset: `kobench release` and `kobench diff`."""
