version: 1
title: Zeroth, read Korean
source: kresnik/zeroth_korean
licence: CC BY 4.0
citation: "Zeroth Project (2018). Zeroth-Korean. OpenSLR SLR40"
layout: corpus
language: ko
task: asr
metric: cer
split: test
rows: 457
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: other projects' loaders
