version: 1
title: TUT Acoustic Scenes 2017, evaluation set
source: its authors
layout: labels
language: en
files: meta.txt
header: [audio, answer, recording]
separator: "\t"
metric: choice
instruction: Where was this recorded?
options: [beach, bus, cafe/restaurant, car, city center, forest path, grocery store, home, library,
  metro station, office, park, residential area, train, tram]
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: Kimi-Audio-Evalkit's loader
