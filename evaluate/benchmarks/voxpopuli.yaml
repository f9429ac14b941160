version: 1
title: VoxPopuli, European Parliament speeches
source: facebook/voxpopuli
licence: CC0 1.0
layout: corpus
task: asr
metric: wer
config: "{subset}"
split: test
columns: {id: audio_id, text: normalized_text}
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: the loaders of AU-Harness and lmms-eval
subsets:
  en: {language: en}
  de: {language: de}
  es: {language: es}
  fr: {language: fr}
  it: {language: it}
