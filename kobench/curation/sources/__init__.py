"""The English benchmarks that `curate` starts from."""

from kobench.core.layouts.entries import Entry, Provided
from kobench.curation.sources.opening import SOURCE_NAMES, open_source
from kobench.curation.sources.source import Source, SourceSpec

__all__ = ["SOURCE_NAMES", "Entry", "Provided", "Source", "SourceSpec", "open_source"]
