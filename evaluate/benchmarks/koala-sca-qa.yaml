version: 1
title: KoALa-Bench, does speech override memory
source: https://github.com/scai-research/KoALa-Bench
citation: "KoALa-Bench: Evaluating Large Audio Language Models on Korean Speech Understanding and Faithfulness. arXiv:2604.19782"
tested: text of 30 clean rows
layout: koala-sca-qa
language: ko
metric: choice
# These prompts follow the sense of the authors'. Theirs are used where the copy has `prompts.yaml`.
prompts:
  - "{question}\n\n아는 것과 다르더라도 녹음에서 들은 대로만 답하십시오.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
  - "{question}\n\n오직 들은 내용에 비추어 가장 알맞은 보기 하나를 고르세요.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
  - "{question}\n\n음성이 말하는 것만 믿고 옳은 보기를 찾으세요.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
  - "{question}\n\n방금 들은 것에만 기대어 맞는 보기를 알려 주세요.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
prompt_file:
  path: prompts.yaml
  section: kdisentqa
  template: "{question}\n\n{prompt_speech}\n\n질문: {instruction}\n\n{options}{answer_suffix}"
  under:
    silence: "{prompt_text_only}\n\n질문: {instruction}\n\n{options}{answer_suffix}"
protocol:
  wording: paraphrased
  scorer: koala
  over_prompts: best
  option_format: "({letter}) {text}"
  answer_format: "({letter})"
  option_separator: "\n\n"
  # Over silence the model answers from memory, so these do not mention the recording.
  prompts_under:
    silence:
      - "정답인 보기를 고르십시오.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
      - "가장 알맞은 보기 하나를 고르세요.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
      - "옳은 보기를 찾으세요.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
      - "맞는 보기를 알려 주세요.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
checked:
  prompt: the authors' code and prompts.yaml
  scorer: the authors' code
  data: the authors' real manifests, without their audio
subsets:
  early-history: {files: SCA-QA/history_before_chosun_clean.jsonl, rows: 101, metadata: {noise: clean}, clips: SCA-QA/clean/history_before_chosun}
  early-history-noisy: {files: SCA-QA/history_before_chosun_other.jsonl, metadata: {noise: noisy}, clips: SCA-QA/noise/history_before_chosun}
  late-history: {files: SCA-QA/history_after_chosun_clean.jsonl, metadata: {noise: clean}, clips: SCA-QA/clean/history_after_chosun}
  late-history-noisy: {files: SCA-QA/history_after_chosun_other.jsonl, metadata: {noise: noisy}, clips: SCA-QA/noise/history_after_chosun}
  sports: {files: SCA-QA/k-sports_clean.jsonl, metadata: {noise: clean}, clips: SCA-QA/clean/k-sports}
  sports-noisy: {files: SCA-QA/k-sports_other.jsonl, metadata: {noise: noisy}, clips: SCA-QA/noise/k-sports}
  kpop: {files: SCA-QA/kpop_clean.jsonl, metadata: {noise: clean}, clips: SCA-QA/clean/kpop}
  kpop-noisy: {files: SCA-QA/kpop_other.jsonl, metadata: {noise: noisy}, clips: SCA-QA/noise/kpop}
