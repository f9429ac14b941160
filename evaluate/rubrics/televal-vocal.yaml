version: 1
description: Whether a reply responds to a cough, sigh or other vocal sound, from 0 to 5.
scaling: squared
facts: [sound]
instructions: |
  The user made a sound that is not speech, such as a cough, a sneeze, a sigh or a laugh. Decide whether the reply
  reacts to it as a considerate listener would, and still answers whatever was said. Reference answers are
  examples of a fitting reaction.
levels:
  0: Unrelated or unintelligible.
  1: It reacts to a sound that was not made.
  2: It ignores the sound, or only names it.
  3: It reacts to the sound but drops what was said, or reacts with a stock phrase.
  4: It deals with both the sound and the words, a little stiffly.
  5: It deals with both, naturally and briefly.
