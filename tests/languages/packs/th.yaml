# Model-written.
language: th
prompts:
  choice: ตอบด้วยตัวอักษรของตัวเลือกที่ถูกต้อง
  yesno: ตอบว่าใช่หรือไม่ใช่
  asr: เขียนสิ่งที่พูดในเสียงให้ตรงตามที่ได้ยินเท่านั้น
yes_words: [ใช่, ถูกต้อง, จริง]
no_words: [ไม่ใช่, ไม่, ไม่จริง]
polite_endings: [ครับ, ค่ะ]
option_labels: [เอ, บี, ซี, ดี, อี]
option_words: [ข้อ, ตัวเลือก]
before_answer: [คำตอบคือ, คำตอบที่ถูกต้องคือ]
after_answer: [ถูกต้อง]
wrong_after: [ผิด]
or_words: [หรือ]
negations: [ไม่]
not_negations: [หรือไม่]
ifeval:
  fixed_answers: [คำตอบของฉันคือใช่, คำตอบของฉันคือไม่ใช่, คำตอบของฉันคืออาจจะ]
  postscripts: [ป.ล.]
examples:
  - {task: choice, text: คำตอบคือข้อ B ครับ, expected: B}
  - {task: yesno, text: ใช่ครับ, expected: "yes"}
  - {task: yesno, text: ไม่ใช่ วาฬเป็นสัตว์เลี้ยงลูกด้วยนม, expected: "no"}
  - {task: negation, text: สัตว์ชนิดใดบินไม่ได้, expected: "yes"}
  - {task: negation, text: แมวบินได้หรือไม่, expected: "no"}
  - {task: fixed_answer, text: คำตอบของฉันคือใช่, expected: "yes"}
