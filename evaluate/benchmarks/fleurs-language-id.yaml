version: 1
title: FLEURS, which language is spoken
source: google/fleurs
licence: CC BY 4.0
citation: "Conneau et al. (2022). FLEURS: Few-shot Learning Evaluation of Universal Representations of Speech. arXiv:2205.12446"
layout: corpus
task: language_id
metric: language_id
split: test
columns: {text: raw_transcription}
combined: true
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: other projects' loaders
subsets:
  en: {config: en_us, language: en}
  ko: {config: ko_kr, language: ko, rows: 382}
  ja: {config: ja_jp, language: ja}
  zh: {config: cmn_hans_cn, language: zh}
  es: {config: es_419, language: es}
  fr: {config: fr_fr, language: fr}
  pt: {config: pt_br, language: pt}
  ru: {config: ru_ru, language: ru}
  vi: {config: vi_vn, language: vi}
  id: {config: id_id, language: id}
