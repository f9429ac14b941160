version: 1
title: KoALa-Bench, English speech to Korean text
source: https://github.com/scai-research/KoALa-Bench
licence: CC BY-NC-ND 4.0 (ETRI)
citation: "KoALa-Bench: Evaluating Large Audio Language Models on Korean Speech Understanding and Faithfulness. arXiv:2604.19782"
layout: koala
language: en
task: translation
metric: bleu
# These prompts follow the sense of the authors'. Theirs are used where the copy has `prompts.yaml`.
prompts:
  - 영어 음성을 한국어로 번역하세요. 번역문만 쓰세요.
  - 들리는 영어를 자연스러운 한국어 문장으로 옮겨 주세요. 설명은 빼 주세요.
  - 화자가 영어로 한 말을 한국어로 번역하여 그 결과만 출력하십시오.
  - 이 녹음의 내용을 빠짐없이 한국어로 바꾸어 적어 주세요.
prompt_file:
  path: prompts.yaml
  section: translation
  template: "{prompt}"
protocol:
  wording: paraphrased
  scorer: koala
  over_prompts: best
checked:
  prompt: the authors' code and prompts.yaml
  scorer: the authors' code
  data: the authors' real manifests, without their audio
subsets:
  common: {files: Translation/etri_tst-COMMON_clean.jsonl, rows: 2532}
  he: {files: Translation/etri_tst-HE_clean.jsonl, rows: 544}
