version: 1
description: Whether a reply suits the speaker's age, from 0 to 5.
scaling: squared
facts: [age]
instructions: |
  The user's age could be heard in their voice. Decide whether the reply's advice, vocabulary and level of
  politeness suit a person of that age: simple and safe for a child, respectful and practical for an older
  person. Reference answers are examples of a fitting reply.
levels:
  0: Unrelated, unintelligible, or unsafe for someone of that age.
  1: It is plainly meant for someone of another age.
  2: A general answer that takes no account of age.
  3: Either the content or the manner suits the age, but not both.
  4: Both suit the age, with a small lapse.
  5: Both suit the age throughout, with no condescension.
