version: 1
title: FLEURS, speech translation
source: google/fleurs
licence: CC BY 4.0
citation: "Conneau et al. (2022). FLEURS: Few-shot Learning Evaluation of Universal Representations of Speech. arXiv:2205.12446"
layout: corpus
task: translation
metric: bleu
split: test
columns: {text: raw_transcription}
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: other projects' loaders
subsets:
  ko-en: {config: ko_kr, language: ko, answer_config: en_us, answer_language: en, rows: 382}
  en-ko: {config: en_us, language: en, answer_config: ko_kr, answer_language: ko}
  ja-en: {config: ja_jp, language: ja, answer_config: en_us, answer_language: en}
  en-ja: {config: en_us, language: en, answer_config: ja_jp, answer_language: ja}
