version: 1
title: Speaker identification, on your own table
source: your own recordings (columns audio, answer and, to offer names, options)
licence: that of your data
task: speaker
metric: macro_f1
instruction: Who is speaking?
prompts: Give the speaker alone, with no explanation.
checked:
  data: "nothing: it is your own table"
