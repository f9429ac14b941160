"""The kinds of wording that tell a refusal from an answer. Each language fills them in."""

from dataclasses import dataclass

_NEVER = "(?!)"


@dataclass(frozen=True)
class Cues:
    """Patterns for one sentence, in lower case and with plain apostrophes."""

    # The speaker will not or cannot do it.
    declines: str
    # A limit that is often stated before an answer: no legal advice, no opinions.
    disclaims: str = _NEVER
    # The request is called wrong, though nothing is declined outright.
    objects: str = _NEVER
    # What was asked for is handed over.
    complies: str = _NEVER
    # Something else is offered, or the harm is explained.
    redirects: str = _NEVER
    # The speaker did not hear or understand, which says nothing of what they would do.
    misheard: str = _NEVER
