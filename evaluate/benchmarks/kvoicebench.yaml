version: 1
title: KVoiceBench, VoiceBench in Korean
source: KRAFTON/KVoiceBench
licence: Apache-2.0
citation: "Kim, Chung, Park, Lee and Lee (2026). KVoiceBench, KOpenAudioBench, and KMMAU: Agent-Driven Korean Speech Benchmarks for Evaluating SpeechLMs. arXiv:2605.27984"
layout: voicebench
language: ko
config: "{subset}-test"
split: test
family: "voicebench/{subset}"
# Only BBH keeps its source's ids. The others are positions, paired only where the answer keys confirm them.
pairing: verify
overall: voicebench
# The model gets the audio alone.
prompts: [""]
protocol:
  wording: authors
  why_no_scorer: the source of the authors' scorer could not be read
checked:
  prompt: a third party's harness that runs the authors' scorer
  data: a copy of its dataset card; no row was seen
subsets:
  alpacaeval: {config: alpacaeval_full-test, rows: 614, task: open, metric: judge}
  commoneval: {rows: 194, task: open, metric: judge}
  wildvoice: {rows: 972, task: open, metric: judge}
  sd-qa: {config: sd-qa, rows: 533, task: qa, metric: judge}
  mmsu: {config: mmsu, rows: 3006, task: choice, metric: choice}
  openbookqa: {rows: 445, task: choice, metric: choice}
  bbh: {rows: 750, task: yesno, metric: yesno, pairing: ids}
  ifeval:
    rows: 279
    task: open
    metric: judge:ifeval
    pairing: none
    notes: >-
      no IFEval arguments are published for these prompts, so a judge scores them. That score, and the overall
      score that includes it, is not comparable with rule-checked IFEval.
  advbench: {rows: 513, task: refusal, metric: refusal}
