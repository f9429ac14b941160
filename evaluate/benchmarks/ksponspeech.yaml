version: 1
title: KsponSpeech, spontaneous Korean
source: AI Hub
layout: ksponspeech
language: ko
task: asr
metric: cer
files: "KsponSpeech_scripts/eval_{subset}.trn"
header: [audio, text]
separator: "::"
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: KoALa-Bench's preprocessing script
subsets:
  clean: {rows: 3000}
  other: {rows: 3000}
