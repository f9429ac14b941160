version: 1
description: How natural a reply is in casual talk, from 0 to 5.
scaling: squared
instructions: |
  The user is chatting. Decide how much the reply sounds like an attentive person's next turn in that talk:
  to the point, short enough to say aloud, in everyday words and at a fitting level of politeness. Lists,
  headings, lectures and stock assistant phrases count against it.
levels:
  0: Unrelated or unintelligible.
  1: It misreads what the user meant.
  2: On the subject, but it reads as a document or a script.
  3: A sensible turn that is stiff, generic or too long.
  4: Natural, with one slightly awkward spot.
  5: What a good conversation partner would say.
