version: 1
title: KOpenAudioBench, OpenAudioBench in Korean
source: KRAFTON/KOpenAudioBench
licence: Apache-2.0
citation: "Kim, Chung, Park, Lee and Lee (2026). KVoiceBench, KOpenAudioBench, and KMMAU: Agent-Driven Korean Speech Benchmarks for Evaluating SpeechLMs. arXiv:2605.27984"
layout: voicebench
language: ko
config: "{subset}"
split: test
task: qa
metric: judge
family: "openaudiobench/{subset}"
# The ids are positions, and translated answers cannot confirm them.
pairing: none
protocol: {why_no_scorer: the source of the authors' scorer could not be read}
checked:
  prompt: "nothing: the model gets the audio alone"
  data: a copy of its dataset card; no row was seen
subsets:
  alpaca_eval:
    config: alpacaeval_full-test
    rows: 614
    task: open
    notes: it is made from the full AlpacaEval, of which the English subset has 199 questions.
  llama_questions: {config: llamaqa, rows: 284}
  trivia_qa: {rows: 967}
  web_questions: {rows: 970}
