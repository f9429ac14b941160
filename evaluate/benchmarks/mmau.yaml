version: 1
title: MMAU test-mini, questions about speech, sound and music
source: gamma-lab-umd/MMAU-test-mini
licence: Apache-2.0 (repository); CC BY-NC 4.0 (Hub dataset)
citation: Sakshi et al. MMAU. arXiv:2410.19168
tested: text of 133 rows
layout: mmau
language: en
rows: 1000
metric: choice
prompts: Listen to the recording, then answer with the letter of the correct option.
