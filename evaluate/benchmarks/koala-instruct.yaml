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
prompts:
  - 요청한 내용에 한국어로 답하세요.
  - 질문이나 지시를 잘 파악하고 그대로 수행해 주세요.
  - 사용자의 요청에 도움이 되는 답변을 작성하십시오.
  - 방금 부탁받은 일을 해 주세요.
subsets:
  alpaca: {files: Instruct/alpaca_clean.jsonl, rows: 69, metadata: {noise: clean}}
  alpaca-noisy: {files: Instruct/alpaca_other.jsonl, metadata: {noise: noisy}}
  vicuna: {files: Instruct/vicuna_clean.jsonl, rows: 61, metadata: {noise: clean}}
  vicuna-noisy: {files: Instruct/vicuna_other.jsonl, metadata: {noise: noisy}}
  kudge: {files: Instruct/kudge_clean.jsonl, metadata: {noise: clean}}
  kudge-noisy: {files: Instruct/kudge_other.jsonl, metadata: {noise: noisy}}
  openhermes: {files: Instruct/openhermes_clean.jsonl, metadata: {noise: clean}}
  openhermes-noisy: {files: Instruct/openhermes_other.jsonl, metadata: {noise: noisy}}
