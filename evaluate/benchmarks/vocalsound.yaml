version: 1
title: VocalSound, human sounds that are not speech
source: lmms-lab-audio/vocalsound
licence: CC BY-SA 4.0
citation: "Gong, Yu and Glass (2022). VocalSound. ICASSP. arXiv:2205.03433"
layout: labels
language: en
split: test
metric: choice
instruction: Which sound does the person make?
options: [Laughter, Sigh, Cough, Throat clearing, Sneeze, Sniff]
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: lmms-eval's loader
