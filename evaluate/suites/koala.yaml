version: 1
title: KoALa-Bench's six tasks, clean and noisy
benchmarks:
  - koala-asr
  - koala-translation
  - koala-sqa
  - koala-instruct
  - koala-sca-qa
  - koala-pa-qa
