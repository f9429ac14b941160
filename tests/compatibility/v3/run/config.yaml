version: 2
directory: /data
model: openai:model
out: run
benchmark:
- build
include_flagged: true
conditions:
- speech
- text
base_url:
- http://127.0.0.1:45841/v1
