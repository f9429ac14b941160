"""From written text to a checked clip: verbalize, synthesize, verify."""
