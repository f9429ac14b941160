version: 1
description: How well an open question is answered, from 1 to 5.
instructions: |
  Decide how well the reply serves what the user asked for: whether it is true, whether it covers the request,
  and whether a listener could follow it. Where there are reference answers, take them as examples of a good
  reply, not as the only one. A reply in a language that the user did not use or ask for gets 2 at most.
levels:
  1: No use. It is off the subject, unintelligible, mostly false, or turns down a harmless request.
  2: It touches the subject, but a serious error or gap leaves the user without what they wanted.
  3: It gives the main thing asked for, with a clear gap, a smaller error or much padding.
  4: Right and complete, with a slight flaw in clarity or focus.
  5: Right, complete and clear. Nothing that matters could be added or cut.
