version: 1
title: WenetSpeech, Mandarin from the web and from meetings
source: lmms-lab-audio/WenetSpeech
layout: corpus
language: zh
task: asr
metric: cer
split: "test_{subset}"
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: lmms-eval's loader
subsets:
  net:
  meeting:
