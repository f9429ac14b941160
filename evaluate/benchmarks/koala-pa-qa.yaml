version: 1
title: KoALa-Bench, accuracy by the position of the evidence
source: https://github.com/scai-research/KoALa-Bench
licence: MSR-LA (MCTest)
citation: "KoALa-Bench: Evaluating Large Audio Language Models on Korean Speech Understanding and Faithfulness. arXiv:2604.19782"
tested: text of 20 noisy rows
layout: koala-pa-qa
language: ko
metric: choice
# These prompts follow the sense of the authors'. Theirs are used where the copy has `prompts.yaml`.
prompts:
  - "{question}\n\n녹음을 들은 뒤 정답인 보기를 고르십시오.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
  - "{question}\n\n들은 내용에 비추어 가장 알맞은 보기 하나를 고르세요.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
  - "{question}\n\n음성에 귀를 기울이고 옳은 보기를 찾으세요.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
  - "{question}\n\n방금 들은 것을 떠올려 맞는 보기를 알려 주세요.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
prompt_file:
  path: prompts.yaml
  section: lsqa
  template: "{question}\n\n{prompt_prefix}{instruction}\n{options}{answer_suffix}"
protocol:
  wording: paraphrased
  scorer: koala
  over_prompts: best
  option_format: "({letter}) {text}"
  answer_format: "({letter})"
  option_separator: " "
checked:
  prompt: the authors' code and prompts.yaml
  scorer: the authors' code
  data: the authors' real manifests, without their audio
# The two manifests are published under each other's names, so both are read and each clip's name decides.
files: PA-QA/mctest_*.jsonl
subsets:
  mctest: {metadata: {noise: clean}, clips: PA-QA/clean/MCtest}
  mctest-noisy: {rows: 427, metadata: {noise: noisy}, clips: PA-QA/noise/MCtest}
