version: 1
title: Every Korean benchmark; those that are not on the Hub are run if --data has them
benchmarks:
  - kvoicebench
  - kopenaudiobench
  - kmmau
  - fleurs/ko
  - zeroth
  - common-voice/ko
  - ksponspeech
  - hike
  - fleurs-translation/ko-en
  - fleurs-translation/en-ko
  - koala-asr
  - koala-translation
  - koala-sqa
  - koala-instruct
  - koala-sca-qa
  - koala-pa-qa
