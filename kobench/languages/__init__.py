"""What depends on the language. Each folder here holds one `Language` record; the rest works for any."""

from kobench.languages.language import Language, get_language

__all__ = ["Language", "get_language"]
