version: 1
title: MMAU test-mini, questions about speech, sound and music
source: gamma-lab-umd/MMAU-test-mini
licence: Apache-2.0 (repository); CC BY-NC 4.0 (Hub dataset)
citation: Sakshi et al. MMAU. arXiv:2410.19168
tested: text of all 1,000 rows
layout: mmau
language: en
rows: 1000
metric: choice
# The authors' scorer looks for the option's words.
prompts: Listen to the recording, then answer with the exact words of the correct option and nothing else.
protocol: {wording: paraphrased, answer_format: "{text}", scorer: mmau}
checked:
  prompt: what the authors' scorer looks for
  scorer: the authors' scorer, item by item on real replies
  data: all 1,000 real rows, without their audio
