version: 1
title: OpenAudioBench, spoken knowledge and open questions
source: baichuan-inc/OpenAudioBench
licence: not stated
citation: "Baichuan-Audio: A Unified Framework for End-to-End Speech Interaction. arXiv:2502.17239"
layout: openaudiobench
language: en
files: "eval_datas/{subset}/{subset}.csv"
task: qa
metric: judge
subsets:
  alpaca_eval: {rows: 199, task: open}
  llama_questions: {rows: 300}
  trivia_qa: {rows: 1000}
  web_questions: {rows: 1000}
  reasoning_qa: {rows: 202, language: zh}
