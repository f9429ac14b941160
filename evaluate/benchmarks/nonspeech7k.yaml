version: 1
title: Nonspeech7k, human sounds that are not speech
source: its authors
layout: labels
language: en
files: metadata of test set.csv
metric: choice
instruction: Which sound does the person make?
options: [breath, cough, crying, laugh, screaming, sneeze, yawn]
misspellings: {yawm: yawn}
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: other projects' loaders; the test CSV itself was not seen
