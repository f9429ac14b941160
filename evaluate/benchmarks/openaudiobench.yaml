version: 1
title: OpenAudioBench, spoken knowledge and open questions
source: baichuan-inc/OpenAudioBench
citation: "Baichuan-Audio: A Unified Framework for End-to-End Speech Interaction. arXiv:2502.17239"
layout: openaudiobench
language: en
files: "eval_datas/{subset}/{subset}.csv"
task: qa
metric: judge
protocol: {why_no_scorer: the authors' judge prompts have not been reproduced}
checked:
  prompt: "nothing: the model gets the audio alone"
  data: Kimi-Audio-Evalkit's loader
subsets:
  alpaca_eval: {rows: 199, task: open}
  llama_questions: {rows: 300}
  trivia_qa: {rows: 1000}
  web_questions: {rows: 1000}
  reasoning_qa: {rows: 202, language: zh}
