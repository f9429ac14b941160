version: 1
title: Multilingual recognition, translation and language identification
benchmarks:
  - librispeech
  - aishell-1
  - aishell-2
  - wenetspeech
  - common-voice
  - mls
  - voxpopuli
  - fleurs
  - covost2
  - fleurs-translation
  - fleurs-language-id
