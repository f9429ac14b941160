version: 1
title: MELD, emotion in television dialogue
source: TwinkStart/MELD
licence: GPL-3.0
citation: "Poria et al. (2019). MELD: A Multimodal Multi-Party Dataset for Emotion Recognition in Conversations. ACL. arXiv:1810.02508"
layout: labels
language: en
split: test
rows: 2610
metric: choice
instruction: Which emotion does the speaker show?
options: [neutral, joy, sadness, anger, surprise, fear, disgust]
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: UltraEval-Audio's loader
