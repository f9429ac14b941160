"""Running models on benchmarks, scoring them and comparing the scores."""
