version: 1
title: VoiceBench-JA, spoken instructions and questions in Japanese
source: sbintuitions/voicebench-ja
licence: CC BY-SA 4.0 (text); non-commercial use with no redistribution (audio)
citation: SB Intuitions. VoiceBench-JA. huggingface.co/datasets/sbintuitions/voicebench-ja
layout: voicebench-ja
language: ja
files: "{subset}/*.parquet"
# These are Japanese benchmarks that were read aloud, and no translation of VoiceBench. Each is compared,
# unpaired, with the VoiceBench subset of its kind.
pairing: none
# The model gets the audio alone.
prompts: [""]
protocol: {why_no_scorer: the authors' FlexEval metrics have not been reproduced}
checked:
  prompt: a third party's harness that runs the authors' scorer
  data: a third party's harness that runs the authors' scorer; no row was seen
subsets:
  elyza: {task: open, metric: "judge:open"}
  spoken-elyza: {task: open, metric: "judge:open", family: voicebench/alpacaeval}
  m-ifeval:
    task: open
    metric: judge:ifeval
    family: voicebench/ifeval
    notes: >-
      kobench has no rules for M-IFEval's Japanese instructions, so a judge scores them. That score is not
      comparable with rule-checked IFEval.
  jamc-qa: {task: choice, metric: choice, family: voicebench/mmsu}
