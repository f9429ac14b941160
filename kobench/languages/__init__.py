"""What depends on the language: reading aloud, normalizing and parsing replies."""
