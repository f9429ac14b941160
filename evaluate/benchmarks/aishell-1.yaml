version: 1
title: AISHELL-1, read Mandarin
source: TwinkStart/AISHELL-1
licence: Apache-2.0
layout: corpus
language: zh
task: asr
metric: cer
split: test
rows: 7176
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: UltraEval-Audio's loader
