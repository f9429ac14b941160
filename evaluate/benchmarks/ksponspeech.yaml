version: 1
title: KsponSpeech, spontaneous Korean
source: AI Hub
licence: not stated
citation: not stated
layout: ksponspeech
language: ko
task: asr
metric: cer
files: "KsponSpeech_scripts/eval_{subset}.trn"
header: [audio, text]
separator: "::"
subsets:
  clean: {rows: 3000}
  other: {rows: 3000}
