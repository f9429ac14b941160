version: 1
title: CoVoST 2, speech translation (it has no Korean)
source: fixie-ai/covost2
licence: CC BY-NC 4.0
layout: corpus
task: translation
metric: bleu
split: test
columns: {answer: translation}
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: the loaders of AU-Harness and lmms-eval
subsets:
  zh-en: {config: zh-CN_en, language: zh, answer_language: en}
  en-zh: {config: en_zh-CN, language: en, answer_language: zh}
  ja-en: {config: ja_en, language: ja, answer_language: en}
  en-ja: {config: en_ja, language: en, answer_language: ja}
  de-en: {config: de_en, language: de, answer_language: en}
  en-de: {config: en_de, language: en, answer_language: de}
  es-en: {config: es_en, language: es, answer_language: en}
  fr-en: {config: fr_en, language: fr, answer_language: en}
