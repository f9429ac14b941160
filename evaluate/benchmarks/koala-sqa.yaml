version: 1
title: KoALa-Bench, spoken question answering
source: https://github.com/scai-research/KoALa-Bench
licence: "\"Other\" (CLIcK); CC BY-SA 4.0 (KoBEST); not stated (KCSAT)"
citation: "KoALa-Bench: Evaluating Large Audio Language Models on Korean Speech Understanding and Faithfulness. arXiv:2604.19782"
tested: text of 180 clean rows
layout: koala
language: ko
task: choice
metric: choice
# These prompts follow the sense of the authors'. Theirs are used where the copy has `prompts.yaml`.
prompts:
  - "{question}\n\n녹음을 들은 뒤 정답인 보기를 고르십시오.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
  - "{question}\n\n들은 내용에 비추어 가장 알맞은 보기 하나를 고르세요.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
  - "{question}\n\n음성에 귀를 기울이고 옳은 보기를 찾으세요.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
  - "{question}\n\n방금 들은 것을 떠올려 맞는 보기를 알려 주세요.\n\n보기 문제\n질문: 민지는 아침에 무엇을 마셨습니까?\n(A) 우유 (B) 커피 (C) 물 (D) 주스\n답: (C)\n\n{instruction}\n{options}\n답: "
prompt_file:
  path: prompts.yaml
  section: sqa
  template: "{question}\n\n{prompt_prefix}\n\n{instruction}\n\n{options}{answer_suffix}"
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
subsets:
  click:
    files: SQA/click_clean.jsonl
    rows: 1207
    metadata: {noise: clean}
    clips: SQA/clean/click
    # The clip asks the question.
    prompt_file: {template: "{question}\n\n{prompt_prefix}\n\n{options}{answer_suffix}"}
  click-noisy:
    files: SQA/click_other.jsonl
    metadata: {noise: noisy}
    clips: SQA/noise/click
    prompt_file: {template: "{question}\n\n{prompt_prefix}\n\n{options}{answer_suffix}"}
  boolq:
    files: SQA/kobest_boolq_clean.jsonl
    rows: 1118
    metadata: {noise: clean}
    clips: SQA/clean/kobest_boolq
    protocol: {wording: changed, option_separator: "\n"}
    notes: the question is sent as text here. The authors' script loses it, and its models score at chance.
  boolq-noisy:
    files: SQA/kobest_boolq_other.jsonl
    metadata: {noise: noisy}
    clips: SQA/noise/kobest_boolq
    protocol: {wording: changed, option_separator: "\n"}
    notes: the question is sent as text here. The authors' script loses it, and its models score at chance.
  kcsat:
    files: SQA/KCSAT_clean.jsonl
    rows: 85
    metadata: {noise: clean}
    clips: SQA/clean/KCSAT
    prompt_file: {section: ksat}
    protocol: {scorer: koala-kcsat, option_format: "({number}){text}", answer_format: "({number})"}
  kcsat-noisy:
    files: SQA/KCSAT_noise.jsonl
    metadata: {noise: noisy}
    clips: SQA/noise/KCSAT
    prompt_file: {section: ksat}
    protocol: {scorer: koala-kcsat, option_format: "({number}){text}", answer_format: "({number})"}
