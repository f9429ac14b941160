version: 1
title: AISHELL-2 iOS test set, read Mandarin
source: its publisher, AISHELL
layout: kaldi
language: zh
task: asr
metric: cer
files: iOS/test/trans.txt
header: [id, text]
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: Kimi-Audio-Evalkit's loader
