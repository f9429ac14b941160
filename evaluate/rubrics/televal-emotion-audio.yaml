version: 1
description: Whether the voice of a spoken reply suits the speaker's emotion, from 0 to 5.
scaling: squared
needs: [audio]
facts: [emotion]
instructions: |
  The audio is the assistant's reply. Listen to its tone, pace and energy, and decide whether they suit a user who
  feels as this one does. Grade the voice, not the words. A fitting voice need not copy the user's feeling:
  calm may be the right answer to anger.
levels:
  0: No intelligible speech.
  1: The tone clashes with the user's feeling.
  2: Flat, with no audible feeling.
  3: A fitting tone that is faint or comes and goes.
  4: A fitting tone throughout, a little artificial.
  5: A fitting tone that sounds sincere.
