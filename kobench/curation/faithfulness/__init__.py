"""Sets that test whether a model listens: altered facts, placed evidence and context memory."""
