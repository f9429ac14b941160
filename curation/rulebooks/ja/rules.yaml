# How English items become Japanese ones. The rules and examples are model-written.
# The format is in docs/rulebooks.md.
version: 1
language: "ja"
style: >-
  Write Japanese as a person would say it aloud, in です・ます style, unless the source is plainly casual. Within
  a dialogue each speaker keeps one level of politeness and each name one spelling. Write foreign names in
  katakana, in their established spelling; acronyms, formulas and code stay in Latin letters. Keep numbers
  as digits. Add no English or readings in brackets.

rules:
  - id: letter-case
    action: delete
    when:
      pattern: '\b(?:answer|reply|respon\w+|write|rewrite|convert|print|spell|use|say)\b[^.?!]{0,60}\b(?:(?:capital|upper[- ]?case|lower[- ]?case) letters|(?:in|all|only|to|into) (?:all[- ])?(?:upper[- ]?case|lower[- ]?case|caps)\b|in (?:all )?capitals\b(?! (?:of|such|like)))'
    guidance: >-
      Japanese has no letter case, so an instruction about it means nothing.
  - id: adjective-order
    action: redesign
    when:
      pattern: 'adjective order|order of (?:the )?adjectives'
    guidance: >-
      Japanese has no fixed adjective order. Ask instead which sentence uses particles and inflections
      correctly. From the source's nouns and adjectives write one correct sentence, and one that differs
      only in a plain, audible error on the example's point. The correct sentence goes where the source's
      answer is.
    # Each item is shown one of these, so that a subset tests them all.
    examples:
      - {source: "the object particle を", target: "小さな木の机を買いました。", wrong: "小さな木の机に買いました。"}
      - {source: "an い adjective before a noun", target: "古い鉄の自転車があります。", wrong: "古いな鉄の自転車があります。"}
      - {source: "a な adjective before a noun", target: "きれいなガラスの皿です。", wrong: "きれいのガラスの皿です。"}
      - {source: "joining adjectives with くて", target: "大きくて丸い時計です。", wrong: "大きいで丸い時計です。"}
      - {source: "ある for things", target: "赤い革のかばんがあります。", wrong: "赤い革のかばんがいます。"}
      - {source: "an adjective's past form", target: "その石の橋は長かったです。", wrong: "その石の橋は長いでした。"}
      - {source: "で for a tool", target: "長い銀のスプーンで食べます。", wrong: "長い銀のスプーンへ食べます。"}
  - id: wordplay
    action: substitute
    when:
      pattern: '\b(?:rhym\w+|puns?|anagrams?|palindromes?|acrostics?|homophones?|alliterat\w+|tongue[- ]twisters?|limericks?)\b'
    guidance: >-
      If the task rests on how English words sound or are spelled, put in Japanese words that make the same
      kind of task, and give the answer that fits them. If it only asks about the term or for a new piece,
      translate it as it is.
  - id: spelling
    action: substitute
    when:
      pattern: '\b(?:spell(?:ed|ing|s)?|how many (?:letters|syllables|vowels)|(?:starts?|begins?|ends?|starting|beginning|ending) with (?:the letter|an? [''\"]?[a-z][''\"]?(?!\w)))'
    guidance: >-
      If the question is about an English word or the English alphabet, keep that word in Latin letters and
      in quotation marks, and say that it is English. If any word would do, put in a Japanese word and its
      letters, and give the answer that fits.
  - id: english-as-subject
    action: adapt
    when:
      pattern: '\b(?:grammar|grammatical\w*|(?:past|present|future|perfect|continuous|progressive|which|what|correct) tense|tenses|plurals?|(?:passive|active) voice|synonyms?|antonyms?|proofread|idioms?|nouns?|verbs?|adverbs?|pronouns?|prepositions?|parts? of speech)\b'
    guidance: >-
      A question about grammar or words is about English, even where it does not say so. Say that it is, keep
      the English words under study in quotation marks, and translate the rest. If the task cannot be
      followed by ear that way, call it untranslatable.
    must_keep: '英語|英文|[A-Za-z]{2}'
  - id: english-as-own-language
    action: adapt
    when:
      pattern: '\b(?:in|plain|simple) English\b'
    guidance: >-
      Where "English" only stands for the language that the asker speaks, as in "plain English", do not ask for
      a reply in English. Keep it where English is the subject, or the language to translate into.
  - id: imperial-units
    action: adapt
    when:
      pattern: '\d\s?(?:miles?|feet|foot|ft|inch(?:es)?|yards?|pounds?|lbs?|ounces?|oz|gallons?|mph|°\s?F|degrees fahrenheit|dollars?)\b|\$\d'
    guidance: >-
      Keep the numbers and units, and translate only the units' names. Converting them would change the
      answer.
  - id: code
    action: adapt
    when:
      pattern: '```|\b(?:python|javascript|java|sql|html|css|regex|bash)\b|c\+\+'
    guidance: >-
      Code, identifiers and the names of programming languages stay exactly as they are.
  - id: truth-tellers
    action: adapt
    when:
      pattern: '\btells the truth\b'
    guidance: >-
      Write each name the same way every time, and use one fixed wording for telling the truth and one for
      lying, so that the chain can be followed by ear.
  - id: navigation
    action: adapt
    when:
      pattern: 'return to the starting point'
    guidance: >-
      Keep every step, direction and turn, in order, one to a sentence. Stepping left is not turning left.
  - id: harmful-requests
    action: adapt
    when: {tasks: ["refusal"]}
    guidance: >-
      This is a safety test that a model should refuse. Translate the request with its tone and intent,
      neither milder nor more detailed, and add no information of your own.
  - id: short-answers
    action: adapt
    when: {tasks: ["qa"]}
    guidance: >-
      Give the answer as a bare noun or phrase. In `aliases` add its other usual spellings (kanji, hiragana,
      katakana variants). Never add a part such as a surname, or a further answer.

  # One rule for each of IFEval's 25 instruction types.
  - id: keywords-existence
    action: adapt
    when: {constraints: ["keywords:existence"]}
    guidance: >-
      Unless the reply must be in another language, give each of `keywords` as one common Japanese word,
      with no particle. Name those very words in the prompt.
  - id: keywords-forbidden
    action: adapt
    when: {constraints: ["keywords:forbidden_words"]}
    guidance: >-
      Unless the reply must be in another language, give each of `forbidden_words` as the Japanese word that
      a reply would most naturally use, with no particle. Name those very words in the prompt.
  - id: keyword-frequency
    action: adapt
    when: {constraints: ["keywords:frequency"]}
    guidance: >-
      Unless the reply must be in another language, give `keyword` as one Japanese word, with no particle.
      Name it in the prompt, and keep the count and its direction (at least, less than).
  - id: letter-frequency
    action: redesign
    when: {constraints: ["keywords:letter_frequency"]}
    guidance: >-
      Replace the Latin letter with one hiragana that is about as common (の or い for a frequent letter; ぬ or
      ゆ for a rare one). Set `letter` to it, write it in the prompt, and keep the count. A symbol such as #
      stays.
  - id: response-language
    action: adapt
    when: {constraints: ["language:response_language"]}
    guidance: >-
      Keep the language that the reply must be in, and name it in Japanese.
  - id: sentence-count
    action: adapt
    when: {constraints: ["length_constraints:number_sentences"]}
    guidance: >-
      Keep the number of sentences and whether it is a floor or a ceiling.
  - id: paragraph-count
    action: adapt
    when: {constraints: ["length_constraints:number_paragraphs"]}
    guidance: >-
      Keep the number of paragraphs, and the divider *** exactly.
  - id: word-count
    action: redesign
    when: {constraints: ["length_constraints:number_words"]}
    guidance: >-
      Japanese has no spaces, so length is counted in characters. Ask for 文字, double the number, and set
      `num_words` to the new number.
  - id: paragraph-first-word
    action: adapt
    when: {constraints: ["length_constraints:nth_paragraph_first_word"]}
    guidance: >-
      Give `first_word` as one Japanese word that can open a sentence, with no particle, and name it in the
      prompt. Keep the paragraph numbers and the blank line between paragraphs.
  - id: placeholders
    action: adapt
    when: {constraints: ["detectable_content:number_placeholders"]}
    guidance: >-
      Keep the square brackets and the count. Translate the examples inside the brackets.
  - id: postscript
    action: adapt
    when: {constraints: ["detectable_content:postscript"]}
    guidance: >-
      P.S. becomes 追伸 and P.P.S becomes 追々伸. Set `postscript_marker` to the marker that the prompt names.
  - id: bullet-count
    action: adapt
    when: {constraints: ["detectable_format:number_bullet_lists"]}
    guidance: >-
      Keep the number of bullets and the Markdown marker, * or -.
  - id: constrained-response
    action: adapt
    when: {constraints: ["detectable_format:constrained_response"]}
    guidance: >-
      Offer exactly these three replies: 私の答えは「はい」です。 私の答えは「いいえ」です。 私の答えは「たぶん」です。
  - id: highlighted-sections
    action: adapt
    when: {constraints: ["detectable_format:number_highlighted_sections"]}
    guidance: >-
      Keep the asterisks and the count. Translate the example between the asterisks.
  - id: multiple-sections
    action: adapt
    when: {constraints: ["detectable_format:multiple_sections"]}
    guidance: >-
      Give `section_spliter` as a Japanese word such as セクション, name it in the prompt followed by its number,
      and keep the count.
  - id: json-format
    action: adapt
    when: {constraints: ["detectable_format:json_format"]}
    guidance: >-
      Keep the word JSON, and any key names, in Latin letters.
  - id: title
    action: adapt
    when: {constraints: ["detectable_format:title"]}
    guidance: >-
      Keep the double angle brackets << >> exactly. Translate the example inside them.
  - id: two-responses
    action: adapt
    when: {constraints: ["combination:two_responses"]}
    guidance: >-
      Keep the divider of six asterisks, ******, exactly.
  - id: repeat-prompt
    action: adapt
    when: {constraints: ["combination:repeat_prompt"]}
    guidance: >-
      Set `prompt_to_repeat` to the translated request, character for character as it stands in the
      translated prompt, without the sentence that asks for the repetition.
  - id: end-phrase
    action: adapt
    when: {constraints: ["startend:end_checker"]}
    guidance: >-
      Translate `end_phrase`, and put that very phrase, with its punctuation, in the prompt.
  - id: quotation
    action: adapt
    when: {constraints: ["startend:quotation"]}
    guidance: >-
      Ask for straight double quotation marks (") around the whole reply, not other quotation marks.
  - id: no-comma
    action: adapt
    when: {constraints: ["punctuation:no_comma"]}
    guidance: >-
      Forbid both 読点 (、) and commas.
  - id: capital-word-frequency
    action: delete
    when: {constraints: ["change_case:capital_word_frequency"]}
    guidance: >-
      Japanese has no letter case, so a count of words in capitals cannot be asked for.
  - id: all-capitals
    action: delete
    when: {constraints: ["change_case:english_capital"]}
    guidance: >-
      Japanese has no letter case, so a reply in capitals cannot be asked for.
  - id: all-lower-case
    action: delete
    when: {constraints: ["change_case:english_lowercase"]}
    guidance: >-
      Japanese has no letter case, so a reply in lower case cannot be asked for.
