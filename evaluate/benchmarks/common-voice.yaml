version: 1
title: Common Voice 17, read sentences
source: fixie-ai/common_voice_17_0
licence: CC0 1.0
citation: "Ardila et al. (2019). Common Voice: A Massively-Multilingual Speech Corpus. arXiv:1912.06670"
layout: corpus
task: asr
config: "{subset}"
split: test
subsets:
  ko: {language: ko, metric: cer}
  en: {language: en, metric: wer}
  ja: {language: ja, metric: cer}
  zh: {config: zh-CN, language: zh, metric: cer}
  es: {language: es, metric: wer}
