version: 1
description: How good an answer is, from 1 to 10 and without the reference, as in KoALa-Bench.
shows_reference: false
temperature: 0
instructions: |
  Rate the overall quality of the reply as an answer to the user. Weigh how useful, relevant and accurate it is,
  and also how deep, original and detailed.
levels:
  1: Worthless.
  10: As good as it could be.
