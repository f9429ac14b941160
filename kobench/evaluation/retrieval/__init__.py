"""Speech-to-speech retrieval: whether an encoder puts a clip nearest to its translation."""
