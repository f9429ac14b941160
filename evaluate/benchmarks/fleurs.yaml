version: 1
title: FLEURS, read sentences
source: google/fleurs
licence: CC BY 4.0
citation: "Conneau et al. (2022). FLEURS: Few-shot Learning Evaluation of Universal Representations of Speech. arXiv:2205.12446"
layout: fleurs
task: asr
split: test
columns: {text: raw_transcription}
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: other projects' loaders
subsets:
  ko:
    config: ko_kr
    language: ko
    metric: cer
    rows: 382
    notes: glosses in brackets that hold no Hangul are removed from the references, since the readers do not say them.
  en: {config: en_us, language: en, metric: wer}
  ja: {config: ja_jp, language: ja, metric: cer}
  zh: {config: cmn_hans_cn, language: zh, metric: cer}
  es: {config: es_419, language: es, metric: wer}
