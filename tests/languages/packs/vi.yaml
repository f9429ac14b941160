# Model-written.
language: vi
prompts:
  choice: Hãy trả lời bằng chữ cái của phương án đúng.
  yesno: Hãy trả lời có hoặc không.
  asr: Hãy chép lại chính xác những gì được nói trong đoạn âm thanh, không thêm gì khác.
yes_words: [có, vâng, đúng, đúng vậy, phải]
no_words: [không, không phải, sai, không đúng]
polite_endings: [ạ]
option_words: [phương án, lựa chọn, đáp án]
before_answer: [đáp án là, đáp án đúng là, câu trả lời là, câu trả lời của tôi là, tôi chọn]
after_answer: [là đáp án đúng, là đúng]
wrong_after: [là sai, sai]
or_words: [hoặc, hay]
negations: [không, chưa, chẳng]
not_negations: ["không?", "chưa?", không khí, không gian, hàng không, không chỉ]
negative_words: [sai, thiếu, vô, bất]
percent: "{number} phần trăm"
ifeval:
  fixed_answers: [Câu trả lời của tôi là có., Câu trả lời của tôi là không., Câu trả lời của tôi là có thể.]
  postscripts: [Tái bút, T.B.]
  sections: [Phần]
  paragraphs: [Đoạn]
examples:
  - {task: choice, text: Tôi chọn phương án C., expected: C}
  - {task: choice, text: A hoặc B., expected: none}
  - {task: yesno, text: "Vâng ạ.", expected: "yes"}
  - {task: yesno, text: "Không, cá voi là thú.", expected: "no"}
  - {task: yesno, text: Tôi không biết., expected: none}
  - {task: negation, text: "Con vật nào không biết bay?", expected: "yes"}
  - {task: negation, text: "Bạn có thích trà không?", expected: "no"}
  - {task: fixed_answer, text: Câu trả lời của tôi là không., expected: "yes"}
  - {task: fixed_answer, text: Câu trả lời của tôi là không ai biết., expected: "no"}
