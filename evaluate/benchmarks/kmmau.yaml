version: 1
title: KMMAU, questions about native Korean speech
source: KRAFTON/KMMAU
licence: CC BY-NC-SA 4.0
citation: "Kim, Chung, Park, Lee and Lee (2026). KVoiceBench, KOpenAudioBench, and KMMAU: Agent-Driven Korean Speech Benchmarks for Evaluating SpeechLMs. arXiv:2605.27984"
layout: mmau
language: ko
config: "{subset}"
split: test
metric: choice
prompts: 녹음을 듣고 정답에 해당하는 보기의 알파벳으로 답하세요.
# It is not a translation of MMAU.
family: mmau
pairing: none
combined: true
protocol: {why_no_scorer: the source of the authors' scorer could not be read}
checked:
  data: a copy of its dataset card; no row was seen
subsets:
  age: {rows: 276}
  gender: {rows: 270}
  number_of_speakers: {rows: 100}
  word_order: {rows: 1039}
  word_frequency_counting: {rows: 180}
  fact_extraction: {rows: 98}
  topic_summary: {rows: 100}
  general_counting: {rows: 41}
  role_profession: {rows: 100}
