version: 1
title: LibriSpeech, read English
source: openslr/librispeech_asr
licence: CC BY 4.0
citation: "Panayotov et al. (2015). Librispeech: an ASR corpus based on public domain audio books. ICASSP"
layout: corpus
language: en
task: asr
metric: wer
config: "{subset}"
split: test
protocol: {scorer: kimi-audio}
checked:
  scorer: Kimi-Audio-Evalkit's scorer, on real transcripts
  data: other projects' loaders
subsets:
  clean: {rows: 2620}
  other: {rows: 2939}
