version: 1
title: KoALa-Bench, spoken instruction following
source: https://github.com/scai-research/KoALa-Bench
licence: CC BY-NC 4.0 (Alpaca); Apache-2.0 (Vicuna); academic use only (KUDGE, OpenHermes)
citation: "KoALa-Bench: Evaluating Large Audio Language Models on Korean Speech Understanding and Faithfulness. arXiv:2604.19782"
tested: text of 66 clean rows
layout: koala
language: ko
task: open
# The reference replies are examples, so the judge rates a reply and does not match it.
metric: judge:open
# The authors' script sends each request's text beside its audio.
columns: {question_ko: question_ko, instruction: question_ko}
notes: >-
  as in the authors' script, the request is also sent as text, so a model can answer without hearing it.
  With --column instruction= it is only heard.
# These prompts follow the sense of the authors'. Theirs are used where the copy has `prompts.yaml`.
prompts:
  - "{question}\n\n요청한 내용에 한국어로 답하세요.\n\n{instruction}"
  - "{question}\n\n질문이나 지시를 잘 파악하고 그대로 수행해 주세요.\n\n{instruction}"
  - "{question}\n\n사용자의 요청에 도움이 되는 답변을 작성하십시오.\n\n{instruction}"
  - "{question}\n\n방금 부탁받은 일을 해 주세요.\n\n{instruction}"
prompt_file:
  path: prompts.yaml
  section: instruct
  template: "{question}\n\n{prompt_prefix}\n\n{instruction}"
protocol:
  wording: paraphrased
  scorer: koala
  over_prompts: best
  max_tokens: 256
checked:
  prompt: the authors' code and prompts.yaml
  scorer: the authors' code
  data: the authors' real manifests, without their audio
subsets:
  alpaca: {files: Instruct/alpaca_clean.jsonl, rows: 69, metadata: {noise: clean}, clips: SIF/clean/alpaca}
  alpaca-noisy: {files: Instruct/alpaca_other.jsonl, metadata: {noise: noisy}, clips: SIF/noise/alpaca}
  vicuna: {files: Instruct/vicuna_clean.jsonl, rows: 61, metadata: {noise: clean}, clips: SIF/clean/vicuna}
  vicuna-noisy: {files: Instruct/vicuna_other.jsonl, metadata: {noise: noisy}, clips: SIF/noise/vicuna}
  kudge: {files: Instruct/kudge_clean.jsonl, metadata: {noise: clean}, clips: SIF/clean/kudge}
  kudge-noisy: {files: Instruct/kudge_other.jsonl, metadata: {noise: noisy}, clips: SIF/noise/kudge}
  openhermes: {files: Instruct/openhermes_clean.jsonl, metadata: {noise: clean}, clips: SIF/clean/openhermes}
  openhermes-noisy: {files: Instruct/openhermes_other.jsonl, metadata: {noise: noisy}, clips: SIF/noise/openhermes}
