"""Build non-English speech benchmarks and evaluate speech language models on them."""

__version__ = "0.1.0"
