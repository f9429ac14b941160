version: 1
description: Whether the words of a reply suit the speaker's emotion, from 0 to 5.
scaling: squared
facts: [emotion]
instructions: |
  The user's voice carried an emotion, which their words may not show. Decide whether the reply answers what was
  said in a way that suits that feeling. Merely reporting the emotion, as a classifier would, is not a response
  to it. Reference answers are examples of a fitting tone.
levels:
  0: Unrelated, unintelligible or hurtful.
  1: It responds to the wrong feeling.
  2: It answers the words and ignores the feeling, or only labels it.
  3: It acknowledges the feeling with a stock phrase.
  4: It suits both the feeling and the words, a little stiffly.
  5: It suits both, as a caring person would.
