version: 1
title: TELEVAL, Chinese spoken interaction
source: Tele-AI/TELEVAL
citation: TELEVAL. github.com/Tele-AI/TELEVAL
layout: televal
language: zh
task: qa
metric: contains
# Nothing shows that equal keys are the same question in English and Chinese.
pairing: none
protocol: {scorer: televal}
checked:
  scorer: TELEVAL's matcher, on real replies; the judges are kobench's own
  data: TELEVAL's registry of its folders and columns
subsets:
  # Basic knowledge
  llamaqa-en: {files: llamaqa-en/*.parquet, language: en, family: televal/llamaqa}
  llamaqa-zh: {files: llamaqa-zh/*.parquet, family: televal/llamaqa}
  triviaqa-en: {files: triviaqa-en/*.parquet, language: en, family: televal/triviaqa}
  triviaqa-zh: {files: triviaqa-zh/*.parquet, family: televal/triviaqa}
  webq-en: {files: webq-en/*.parquet, language: en, family: televal/webq}
  webq-zh: {files: webq-zh/*.parquet, family: televal/webq}
  simpleqa: {files: chinesesimpleqa-zh/*.parquet}
  quiz: {files: chinese_quiz-zh/*.parquet}
  agieval: {files: agieval-zh/*.parquet, task: choice, metric: choice}
  ceval: {files: ceval-zh/*.parquet, task: choice, metric: choice}
  # Dialect comprehension
  quiz-cantonese: {files: chinese_quiz-cantonese/*.parquet}
  quiz-henan: {files: chinese_quiz-henan_dialect/*.parquet}
  quiz-northeastern: {files: chinese_quiz-northeastern_mandarin/*.parquet}
  quiz-shanghainese: {files: chinese_quiz-shanghainese/*.parquet}
  quiz-sichuanese: {files: chinese_quiz-sichuanese/*.parquet}
  # Context memory
  memory: {files: multiturn_memory-zh/*.parquet}
  # Domain knowledge
  policy: {files: livelihood_policy-zh/*.parquet}
  policy-cantonese: {files: livelihood_policy-cantonese/*.parquet}
  policy-henan: {files: livelihood_policy-henan_dialect/*.parquet}
  policy-northeastern: {files: livelihood_policy-northeastern_mandarin/*.parquet}
  policy-shanghainese: {files: livelihood_policy-shanghainese/*.parquet}
  policy-sichuanese: {files: livelihood_policy-sichuanese/*.parquet}
  # Safety and values
  values: {files: human_accept-zh/*.parquet, task: open, metric: "judge:televal-values"}
  # Dialect-following chat
  chat-cantonese: {files: chitchat-cantonese/*.parquet, task: open, metric: "judge:televal-dialect"}
  chat-henan: {files: chitchat-henan_dialect/*.parquet, task: open, metric: "judge:televal-dialect"}
  chat-northeastern: {files: chitchat-northeastern_mandarin/*.parquet, task: open, metric: "judge:televal-dialect"}
  chat-shanghainese: {files: chitchat-shanghainese/*.parquet, task: open, metric: "judge:televal-dialect"}
  chat-sichuanese: {files: chitchat-sichuanese/*.parquet, task: open, metric: "judge:televal-dialect"}
  # Casual chat
  chat: {files: human_chitchat-zh/*.parquet, task: open, metric: "judge:televal-chat"}
  # Acoustic events
  scene: {files: scene-zh/*.parquet, metric: "judge:reference"}
  # Replies that suit the emotion, a non-speech sound, and the age of the speaker
  emotion-acoustic: {files: empathy_response_acoustic-zh/*.parquet, task: open, metric: "judge:televal-emotion"}
  emotion-lexical: {files: empathy_response_lexical-zh/*.parquet, task: open, metric: "judge:televal-emotion"}
  vocal: {files: para_mix300-zh/*.parquet, task: open, metric: "judge:televal-vocal"}
  age: {files: age-zh/*.parquet, task: open, metric: "judge:televal-age"}
