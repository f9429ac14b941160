version: 1
title: ClothoAQA, questions about everyday sounds
source: lmms-lab-audio/ClothoAQA
layout: labels
language: en
config: clotho_aqa
split: clotho_aqa_test_filtered
metric: exact
prompts: Reply with one word and nothing else.
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: lmms-eval's loader
