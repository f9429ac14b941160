"""Benchmarks: shipped ones, a user's YAML or table, a build and a release all load the same way."""

from kobench.evaluation.benchmarks.benchmark import Benchmark, BenchmarkSpec
from kobench.evaluation.benchmarks.loading import load_benchmarks
from kobench.evaluation.benchmarks.overall import overall_scores

__all__ = ["Benchmark", "BenchmarkSpec", "load_benchmarks", "overall_scores"]
