version: 1
title: HiKE, Korean-English code-switching speech
source: thetaone-ai/HiKE
licence: Apache-2.0
citation: "Paik et al. (2026). HiKE: Hierarchical Evaluation Framework for Korean-English Code-Switching Speech Recognition. arXiv:2509.24613"
layout: hike
language: ko
split: test
rows: 1121
metric: mer
# The authors run recognizers, which take no prompt.
prompts: 음성에서 들리는 말을 그대로 받아쓰세요. 한국어는 한글로, 영어는 영문으로 쓰고, 다른 말은 덧붙이지 마세요.
protocol: {scorer: hike}
checked:
  prompt: the authors' code, which runs recognizers with no prompt
  scorer: the authors' code
  data: the authors' code; other loaders for the ids and the row count
