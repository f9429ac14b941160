version: 1
title: The English benchmarks beside their Korean counterparts
benchmarks:
  - voicebench
  - kvoicebench
  - openaudiobench/alpaca_eval
  - openaudiobench/llama_questions
  - openaudiobench/trivia_qa
  - openaudiobench/web_questions
  - kopenaudiobench
  - mmau
  - kmmau
