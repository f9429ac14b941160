version: 1
description: Whether the reply is right, by the reference where there is one and else by the judge's knowledge.
instructions: |
  Decide whether the reply answers the user's question correctly. Where there are reference answers, trust them
  over your own knowledge. Wording, politeness and style do not matter. A reply that offers several candidates
  and picks none is wrong.
levels:
  0: Wrong, undecided or no answer.
  1: Right.
