version: 1
title: VoxPopuli, European Parliament speeches
source: facebook/voxpopuli
licence: not stated
citation: not stated
layout: corpus
task: asr
metric: wer
config: "{subset}"
split: test
columns: {id: audio_id, text: normalized_text}
subsets:
  en: {language: en}
  de: {language: de}
  es: {language: es}
  fr: {language: fr}
  it: {language: it}
