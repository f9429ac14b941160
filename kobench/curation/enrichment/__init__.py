"""What can be said about an item's recording, each value with its origin."""

from kobench.curation.enrichment.measures import VERSION, enrich

__all__ = ["VERSION", "enrich"]
