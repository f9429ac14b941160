version: 1
description: Whether a spoken reply sounds like the user's dialect, from 0 to 5.
scaling: squared
needs: [audio]
facts: [dialect]
instructions: |
  The audio is the assistant's reply. Listen to its pronunciation and intonation, and decide whether it is spoken
  in the user's dialect. Dialect words read out in a standard accent count as standard speech.
levels:
  0: No intelligible speech.
  1: Another language or another dialect.
  2: The standard accent.
  3: Traces of the user's dialect.
  4: Clearly the user's dialect, with lapses.
  5: It could be a native speaker of that dialect.
