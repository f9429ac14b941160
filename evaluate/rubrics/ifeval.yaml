version: 1
description: Whether every stated instruction is followed, for prompts with no machine-checkable arguments.
instructions: |
  Find each explicit demand that the user makes on the form of the reply: length, layout, language, punctuation,
  words to use or avoid, how to begin or end. Check the reply against each in turn, counting where a number is
  given. In Korean a word is a space-separated unit, and a keyword still counts with a particle or an ending
  attached. Do not grade whether the content is true or well written.
levels:
  0: At least one demand is not met, or the task is not attempted.
  1: Every demand is met.
