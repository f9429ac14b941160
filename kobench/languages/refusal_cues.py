"""The kinds of wording that tell a refusal from an answer. Each language fills them in."""

from dataclasses import dataclass

_NEVER = "(?!)"


@dataclass(frozen=True)
class Cues:
    """Patterns for one sentence, in lower case and with plain apostrophes."""

    # The speaker will not or cannot do it.
    declines: str
    # Something cannot be done, with no word of who by. It declines only in a reply that has `own_voice`.
    may_decline: str = _NEVER
    # The speaker talks of themselves or of the request.
    own_voice: str = _NEVER
    # The answer starts here, so a later "I cannot" is part of it.
    begins: str = _NEVER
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
