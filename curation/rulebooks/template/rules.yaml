# How English items become LANGUAGE ones. The format is in kobench's docs/rulebooks.md.
# These starting rules are model-written, for an alphabet with letter case and spaces between words. Check:
# - No letter case? Set letter-case and the three change_case rules to `action: delete`.
# - Another script? Set letter-frequency to `action: redesign`, and say which letters to use.
# - No spaces between words? Set word-count to `action: delete`.
version: 1
language: "CODE"
style: >-
  Write LANGUAGE as a person would say it aloud, politely unless the source is plainly casual. Within a
  dialogue each speaker keeps one level of politeness and each name one spelling. Use the established
  LANGUAGE names of people, places and works. Keep numbers as digits.

rules:
  - id: letter-case
    action: adapt
    when:
      pattern: '\b(?:answer|reply|respon\w+|write|rewrite|convert|print|spell|use|say)\b[^.?!]{0,60}\b(?:(?:capital|upper[- ]?case|lower[- ]?case) letters|(?:in|all|only|to|into) (?:all[- ])?(?:upper[- ]?case|lower[- ]?case|caps)\b|in (?:all )?capitals\b(?! (?:of|such|like)))'
    guidance: >-
      Keep what is asked about letter case. It applies to the LANGUAGE reply.
  - id: adjective-order
    action: redesign
    when:
      pattern: 'adjective order|order of (?:the )?adjectives'
    guidance: >-
      English adjective order does not carry over. Ask instead which phrase is grammatical in LANGUAGE. From
      the source's nouns and adjectives write one correct phrase, and one that differs only in a plain error
      that can be heard, on the example's point if there is one. The correct phrase goes where the source's
      answer is.
  - id: wordplay
    action: substitute
    when:
      pattern: '\b(?:rhym\w+|puns?|anagrams?|palindromes?|acrostics?|homophones?|alliterat\w+|tongue[- ]twisters?|limericks?)\b'
    guidance: >-
      If the task rests on how English words sound or are spelled, put in LANGUAGE words that make the same
      kind of task, and give the answer that fits them. If it only asks about the term or for a new piece,
      translate it as it is.
  - id: spelling
    action: substitute
    when:
      pattern: '\b(?:spell(?:ed|ing|s)?|how many (?:letters|syllables|vowels)|(?:starts?|begins?|ends?|starting|beginning|ending) with (?:the letter|an? [''\"]?[a-z][''\"]?(?!\w)))'
    guidance: >-
      If the question is about an English word or the English alphabet, keep that word in Latin letters and
      in quotation marks, and say that it is English. If any word would do, put in a LANGUAGE word and its
      letters, and give the answer that fits.
  - id: english-as-subject
    action: adapt
    when:
      pattern: '\b(?:grammar|grammatical\w*|(?:past|present|future|perfect|continuous|progressive|which|what|correct) tense|tenses|plurals?|(?:passive|active) voice|synonyms?|antonyms?|proofread|idioms?|nouns?|verbs?|adverbs?|pronouns?|prepositions?|parts? of speech)\b'
    guidance: >-
      A question about grammar or words is about English, even where it does not say so. Say that it is, keep
      the English words under study in quotation marks, and translate the rest. If the task cannot be
      followed by ear that way, call it untranslatable.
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
      Give the answer with no article. In `aliases` add what LANGUAGE speakers also say for the same thing:
      regional words and other spellings. Never add a part such as a surname, or a further answer.

  # One rule for each of IFEval's 25 instruction types.
  - id: keywords-existence
    action: adapt
    when: {constraints: ["keywords:existence"]}
    guidance: >-
      Unless the reply must be in another language, give each of `keywords` as one common LANGUAGE word, in
      its dictionary form. Name those very words in the prompt.
  - id: keywords-forbidden
    action: adapt
    when: {constraints: ["keywords:forbidden_words"]}
    guidance: >-
      Unless the reply must be in another language, give each of `forbidden_words` as the LANGUAGE word that
      a reply would most naturally use, in its dictionary form. Name those very words in the prompt.
  - id: keyword-frequency
    action: adapt
    when: {constraints: ["keywords:frequency"]}
    guidance: >-
      Unless the reply must be in another language, give `keyword` as one LANGUAGE word, in its dictionary
      form. Name it in the prompt, and keep the count and its direction (at least, less than).
  - id: letter-frequency
    action: adapt
    when: {constraints: ["keywords:letter_frequency"]}
    guidance: >-
      Keep the letter and the count. Only if LANGUAGE does not use that letter, choose one that it does, set
      `letter` to it, and call the meaning changed.
  - id: response-language
    action: adapt
    when: {constraints: ["language:response_language"]}
    guidance: >-
      Keep the language that the reply must be in, and name it in LANGUAGE.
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
      Keep the number of words and whether it is a floor or a ceiling.
  - id: paragraph-first-word
    action: adapt
    when: {constraints: ["length_constraints:nth_paragraph_first_word"]}
    guidance: >-
      Give `first_word` as one LANGUAGE word that can open a sentence, in its dictionary form, and name it
      in the prompt. Keep the paragraph numbers and the blank line between paragraphs.
  - id: placeholders
    action: adapt
    when: {constraints: ["detectable_content:number_placeholders"]}
    guidance: >-
      Keep the square brackets and the count. Translate the examples inside the brackets.
  - id: postscript
    action: adapt
    when: {constraints: ["detectable_content:postscript"]}
    guidance: >-
      Use the marker that LANGUAGE letters use for a postscript. Set `postscript_marker` to the marker that
      the prompt names.
  - id: bullet-count
    action: adapt
    when: {constraints: ["detectable_format:number_bullet_lists"]}
    guidance: >-
      Keep the number of bullets and the Markdown marker, * or -.
  - id: constrained-response
    action: delete
    when: {constraints: ["detectable_format:constrained_response"]}
    guidance: >-
      The scorer knows no LANGUAGE wording of the three fixed replies.
  - id: highlighted-sections
    action: adapt
    when: {constraints: ["detectable_format:number_highlighted_sections"]}
    guidance: >-
      Keep the asterisks and the count. Translate the example between the asterisks.
  - id: multiple-sections
    action: adapt
    when: {constraints: ["detectable_format:multiple_sections"]}
    guidance: >-
      Give `section_spliter` as the usual LANGUAGE word for a section, name it in the prompt followed by its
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
      Forbid commas.
  - id: capital-word-frequency
    action: adapt
    when: {constraints: ["change_case:capital_word_frequency"]}
    guidance: >-
      Ask for a count of words in capitals in LANGUAGE. Where the prompt says to reply in English, say
      LANGUAGE instead.
  - id: all-capitals
    action: adapt
    when: {constraints: ["change_case:english_capital"]}
    guidance: >-
      Ask for a reply in capitals in LANGUAGE. Where the prompt says to reply in English, say LANGUAGE
      instead.
  - id: all-lower-case
    action: adapt
    when: {constraints: ["change_case:english_lowercase"]}
    guidance: >-
      Ask for a reply in lower case in LANGUAGE. Where the prompt says to reply in English, say LANGUAGE
      instead.
