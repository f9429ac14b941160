version: 1
title: CochlScene, acoustic scenes
source: its authors
layout: labels
language: en
# Each clip's folder is its label.
files: Test/*/*.wav
metric: choice
instruction: Where was this recorded?
options: [bus, cafe, car, crowded indoor, elevator, kitchen, park, residential area, restaurant, restroom,
  street, subway, subway station]
protocol: {why_no_scorer: the dataset has no scorer of its own}
checked:
  data: Kimi-Audio-Evalkit's loader, which also scores the Val split
