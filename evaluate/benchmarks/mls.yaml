version: 1
title: Multilingual LibriSpeech, read books
source: facebook/multilingual_librispeech
licence: CC BY 4.0
citation: "Pratap et al. (2020). MLS: A Large-Scale Multilingual Dataset for Speech Research. Interspeech"
layout: corpus
task: asr
metric: wer
split: test
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: the loaders of AU-Harness and lmms-eval, except for Dutch
subsets:
  de: {config: german, language: de}
  es: {config: spanish, language: es}
  fr: {config: french, language: fr}
  it: {config: italian, language: it}
  nl: {config: dutch, language: nl}
  pl: {config: polish, language: pl}
  pt: {config: portuguese, language: pt}
