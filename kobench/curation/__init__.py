"""Making builds: from an English benchmark, or from a native speech corpus."""
