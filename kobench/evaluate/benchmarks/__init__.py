"""Benchmarks: shipped ones, a user's YAML or table, a build and a release all load the same way."""

from kobench.evaluate.benchmarks.benchmark import Benchmark, BenchmarkSpec
from kobench.evaluate.benchmarks.loading import load_benchmarks
from kobench.evaluate.benchmarks.overall import overall_scores

__all__ = ["Benchmark", "BenchmarkSpec", "load_benchmarks", "overall_scores"]
