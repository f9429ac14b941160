# What a model is told, by task and by the item's language, where a benchmark has no prompts of its own.
# A language that is not listed gets the English prompt. `{language}` is the language to answer in.
# These are model-written. Editing one changes the signature of every score that uses it.
version: 1
tasks:
  choice:
    en: Answer with the letter of the correct option.
    ko: 정답에 해당하는 보기의 알파벳으로 답하세요.
    ja: 正しい選択肢のアルファベットで答えてください。
    es: Responde con la letra de la opción correcta.
    zh: 请用正确选项的字母作答。
  speaker:
    en: Answer with the letter of the correct option.
    ko: 정답에 해당하는 보기의 알파벳으로 답하세요.
  yesno:
    en: Answer yes or no.
    ko: 예 또는 아니요로 답하세요.
    ja: 「はい」か「いいえ」で答えてください。
    es: Responde sí o no.
  asr:
    en: Write down exactly what is said in the audio, in the language spoken, and nothing else.
    ko: 음성에서 들리는 말을 그대로 받아쓰세요. 다른 말은 덧붙이지 마세요.
    ja: 音声で話されている内容をそのまま書き起こしてください。それ以外は書かないでください。
    es: Transcribe exactamente lo que se dice en el audio, sin añadir nada.
    zh: 请逐字写出音频中所说的内容，不要添加其他文字。
  translation:
    en: Translate this into {language}. Give the translation and nothing else.
  # One prompt for all languages: its own language must not give the answer away.
  language_id:
    en: Which language is spoken in the audio? Answer with its English name alone.
