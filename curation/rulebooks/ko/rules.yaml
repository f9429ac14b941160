# How English items become Korean ones. The rules and examples are model-written.
# The format is in docs/rulebooks.md.
version: 1
language: "ko"
style: >-
  Spoken Korean, polite unless the source is casual. Names and loanwords in their usual Hangul; acronyms,
  formulas and code in Latin letters; no English in brackets. Keep digits. 이상 and 이하 include the bound.

rules:
  - id: letter-case
    action: delete
    when:
      pattern: '\b(?:answer|reply|respon\w+|write|rewrite|convert|print|spell|use|say)\b[^.?!]{0,60}\b(?:(?:capital|upper[- ]?case|lower[- ]?case) letters|(?:in|all|only|to|into) (?:all[- ])?(?:upper[- ]?case|lower[- ]?case|caps)\b|in (?:all )?capitals\b(?! (?:of|such|like)))'
    guidance: >-
      Korean has no letter case, so an instruction about it means nothing.
  - id: adjective-order
    action: redesign
    when:
      pattern: 'adjective order|order of (?:the )?adjectives'
    guidance: >-
      Korean has no fixed adjective order. Ask instead which sentence is correct (다음 중 문법에 맞는 문장은
      무엇인가요?). From the source's noun and adjectives write one correct sentence, and one that differs only
      in a plain, audible error on the example's point. The correct sentence goes where the source's answer is.
    # Each item is shown one of these, so that a subset tests them all.
    examples:
      - {source: "object particle 을/를", target: "작은 나무 탁자를 샀어요.", wrong: "작은 나무 탁자을 샀어요."}
      - {source: "subject particle 이/가", target: "낡은 철제 자전거가 넘어졌어요.", wrong: "낡은 철제 자전거이 넘어졌어요."}
      - {source: "topic particle 은/는", target: "크고 둥근 접시는 비싸요.", wrong: "크고 둥근 접시은 비싸요."}
      - {source: "와/과", target: "빨간 가죽 가방과 모자를 샀어요.", wrong: "빨간 가죽 가방와 모자를 샀어요."}
      - {source: "로/으로", target: "긴 은색 숟가락으로 먹어요.", wrong: "긴 은색 숟가락로 먹어요."}
      - {source: "에/에게, for a thing or a person", target: "작은 유리 꽃병에 물을 부었어요.", wrong: "작은 유리 꽃병에게 물을 부었어요."}
      - {source: "이에요/예요", target: "이것은 두꺼운 종이 공책이에요.", wrong: "이것은 두꺼운 종이 공책예요."}
      - {source: "an adjective's ending before a noun", target: "좁은 돌다리를 건넜어요.", wrong: "좁는 돌다리를 건넜어요."}
      - {source: "the tense that a time word needs", target: "어제 파란 면 셔츠를 입었어요.", wrong: "어제 파란 면 셔츠를 입겠어요."}
      - {source: "the honorific 께서, which no thing takes", target: "큰 나무 상자가 도착했어요.", wrong: "큰 나무 상자께서 도착했어요."}
  - id: wordplay
    action: substitute
    when:
      pattern: '\b(?:rhym\w+|puns?|anagrams?|palindromes?|acrostics?|homophones?|alliterat\w+|tongue[- ]twisters?|limericks?)\b'
    guidance: >-
      If the task rests on how English words sound or are spelled, put in Korean words that make the same
      kind of task, and give the answer that fits them. If it only asks about the term or for a new piece,
      translate it as it is.
  - id: spelling
    action: substitute
    when:
      pattern: '\b(?:spell(?:ed|ing|s)?|how many (?:letters|syllables|vowels)|(?:starts?|begins?|ends?|starting|beginning|ending) with (?:the letter|an? [''\"]?[a-z][''\"]?(?!\w)))'
    guidance: >-
      If the question is about an English word or the English alphabet, keep that word in Latin letters and
      in quotation marks, and say that it is English. If any word would do, put in a Korean word and its
      letters, and give the answer that fits.
  - id: english-as-subject
    action: adapt
    when:
      pattern: '\b(?:grammar|grammatical\w*|(?:past|present|future|perfect|continuous|progressive|which|what|correct) tense|tenses|plurals?|(?:passive|active) voice|synonyms?|antonyms?|proofread|idioms?|nouns?|verbs?|adverbs?|pronouns?|prepositions?|parts? of speech)\b'
    guidance: >-
      A question about grammar or words is about English, even where it does not say so. Say that it is, keep
      the English words under study in quotation marks, and translate the rest. If the task cannot be
      followed by ear that way, call it untranslatable.
    must_keep: '영어|영문|[A-Za-z]{2}'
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
      The answer is bare, with no particle or ending. `aliases` are only other Korean spellings and exact
      synonyms of the whole answer: never a part such as a surname, or a further answer.

  # One rule for each of IFEval's 25 instruction types.
  - id: keywords-existence
    action: adapt
    when: {constraints: ["keywords:existence"]}
    guidance: >-
      Unless the reply must be in another language, give each of `keywords` as one common Korean word, with
      no particle (a verb in its -다 form). Name those very words in the prompt.
  - id: keywords-forbidden
    action: adapt
    when: {constraints: ["keywords:forbidden_words"]}
    guidance: >-
      Unless the reply must be in another language, give each of `forbidden_words` as the Korean word that a
      reply would most naturally use, with no particle (a verb in its -다 form). Name those very words in the
      prompt.
  - id: keyword-frequency
    action: adapt
    when: {constraints: ["keywords:frequency"]}
    guidance: >-
      Unless the reply must be in another language, give `keyword` as one Korean word, with no particle (a
      verb in its -다 form). Name it in the prompt, and keep the count and its direction (at least, less
      than).
  - id: letter-frequency
    action: redesign
    when: {constraints: ["keywords:letter_frequency"]}
    guidance: >-
      Replace the Latin letter with one Hangul consonant that is about as common: ㅇ, ㄴ or ㄱ for e t a o i n;
      ㄹ, ㅅ or ㄷ for s r h l d; ㅈ, ㅁ, ㅎ or ㅂ for c u m f p g w y b; and ㅊ, ㅌ, ㅍ or ㅋ for the rest. Set
      `letter` to it, write it in the prompt after 자음, and keep the count. A symbol such as # stays.
  - id: response-language
    action: adapt
    when: {constraints: ["language:response_language"]}
    guidance: >-
      Keep the language that the reply must be in, and name it in Korean.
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
    action: adapt
    when: {constraints: ["length_constraints:number_words"]}
    guidance: >-
      Words are counted as 어절, the units between spaces. Say 단어 or 어절, never 글자 or 자, and keep the number.
  - id: paragraph-first-word
    action: adapt
    when: {constraints: ["length_constraints:nth_paragraph_first_word"]}
    guidance: >-
      Give `first_word` as one Korean word that can open a sentence, with no particle (a verb in its -다
      form), and name it in the prompt. Keep the paragraph numbers and the blank line between paragraphs.
  - id: placeholders
    action: adapt
    when: {constraints: ["detectable_content:number_placeholders"]}
    guidance: >-
      Keep the square brackets and the count. Translate the examples inside the brackets.
  - id: postscript
    action: adapt
    when: {constraints: ["detectable_content:postscript"]}
    guidance: >-
      P.S. becomes 추신 and P.P.S becomes 추추신. Set `postscript_marker` to the marker that the prompt names.
  - id: bullet-count
    action: adapt
    when: {constraints: ["detectable_format:number_bullet_lists"]}
    guidance: >-
      Keep the number of bullets and the Markdown marker, * or -.
  - id: constrained-response
    action: adapt
    when: {constraints: ["detectable_format:constrained_response"]}
    guidance: >-
      Offer exactly these three replies: "제 대답은 예입니다.", "제 대답은 아니요입니다.", "제 대답은 아마도입니다."
  - id: highlighted-sections
    action: adapt
    when: {constraints: ["detectable_format:number_highlighted_sections"]}
    guidance: >-
      Keep the asterisks and the count. Translate the example between the asterisks.
  - id: multiple-sections
    action: adapt
    when: {constraints: ["detectable_format:multiple_sections"]}
    guidance: >-
      Give `section_spliter` as a Korean word such as 섹션 or 문단, name it in the prompt followed by its
      number, and keep the count.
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
      Forbid 쉼표.
  - id: capital-word-frequency
    action: delete
    when: {constraints: ["change_case:capital_word_frequency"]}
    guidance: >-
      Korean has no letter case, so a count of words in capitals cannot be asked for.
  - id: all-capitals
    action: delete
    when: {constraints: ["change_case:english_capital"]}
    guidance: >-
      Korean has no letter case, so a reply in capitals cannot be asked for.
  - id: all-lower-case
    action: delete
    when: {constraints: ["change_case:english_lowercase"]}
    guidance: >-
      Korean has no letter case, so a reply in lower case cannot be asked for.
