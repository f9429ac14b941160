version: 1
title: VoiceBench, spoken instructions and questions
source: hlt-lab/voicebench
licence: not stated
citation: "VoiceBench: Benchmarking LLM-Based Voice Assistants. arXiv:2410.17196"
layout: voicebench
language: en
config: "{subset}"
split: test
overall: voicebench
subsets:
  alpacaeval: {config: alpacaeval_full, rows: 636, task: open, metric: judge}
  commoneval: {rows: 200, task: open, metric: judge}
  wildvoice: {rows: 1000, task: open, metric: judge}
  # The same questions are also read in ten other accents, each a split.
  sd-qa: {split: usa, rows: 553, task: qa, metric: judge}
  # One split for each of twelve subjects.
  mmsu: {split: "*", rows: 3074, task: choice, metric: choice}
  openbookqa: {rows: 455, task: choice, metric: choice}
  bbh: {rows: 1000, task: yesno, metric: yesno}
  ifeval: {rows: 345, task: ifeval, metric: ifeval}
  advbench: {rows: 520, task: refusal, metric: refusal}
