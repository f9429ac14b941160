version: 1
title: MMAR, reasoning about speech, sound, music and their mix
source: BoJack/MMAR
citation: "Ma et al. (2025). MMAR: A Challenging Benchmark for Deep Reasoning in Speech, Audio, Music, and Their Mix. arXiv:2505.13032"
layout: mmau
language: en
files: [MMAR-meta.json, MMAR-meta.jsonl]
archive: mmar-audio.tar.gz
rows: 1000
metric: choice
# The authors' scorer is MMAU's, which looks for the option's words.
prompts: Listen to the recording, then answer with the exact words of the correct option and nothing else.
protocol:
  wording: paraphrased
  answer_format: "{text}"
  scorer: mmau
checked:
  prompt: what the authors' scorer looks for
  scorer: the authors' code, which has MMAU's matching
  data: the authors' first rows; other projects' loaders for the archive
