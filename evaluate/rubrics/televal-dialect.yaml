version: 1
description: Whether the wording of a reply follows the user's dialect, from 0 to 5.
scaling: squared
facts: [dialect]
instructions: |
  The user speaks a regional dialect. Decide whether the reply understands them and answers in the same dialect,
  going by its vocabulary, endings and grammar. Naming the dialect or talking about it is not speaking it.
levels:
  0: Unrelated or unintelligible.
  1: It misunderstands the user.
  2: A fitting answer in the standard language or in another dialect.
  3: A fitting answer with a few words of the user's dialect.
  4: A fitting answer, mostly in the user's dialect.
  5: A fitting answer that a speaker of that dialect might give word for word.
