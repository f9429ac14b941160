version: 1
description: Whether the reply gives the reference answer, right or wrong.
needs: [reference]
instructions: |
  Decide whether the answer that the reply settles on means the same as a reference answer. Trust the reference
  over your own knowledge. Wording, spelling, transliteration, particles, politeness, language and the way that
  numbers are written do not matter, nor does added detail that leaves the answer standing. A reply that offers
  several candidates and picks none, or names the reference only to reject it, is wrong.
levels:
  0: Wrong, undecided or no answer.
  1: Right.
