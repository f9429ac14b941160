version: 1
title: Common Voice 17, read sentences
source: fixie-ai/common_voice_17_0
licence: CC0 1.0
citation: "Ardila et al. (2019). Common Voice: A Massively-Multilingual Speech Corpus. arXiv:1912.06670"
layout: corpus
task: asr
config: "{subset}"
split: test
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: the Hub publisher's loader, which lists neither ko nor zh
subsets:
  # The Hub dataset may lack ko and zh. Mozilla's own download, with `ko/test.tsv`, is read with --data.
  ko: {language: ko, metric: cer}
  en: {language: en, metric: wer}
  ja: {language: ja, metric: cer}
  zh: {config: zh-CN, language: zh, metric: cer}
  es: {language: es, metric: wer}
