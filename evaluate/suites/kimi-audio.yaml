version: 1
title: The sets of Kimi-Audio's evaluation
benchmarks:
  - librispeech
  - fleurs/en
  - fleurs/zh
  - aishell-1
  - aishell-2
  - wenetspeech
  - mmau
  - clotho-aqa
  - vocalsound
  - nonspeech7k
  - meld
  - tut2017
  - cochlscene
  - openaudiobench
  - voicebench
