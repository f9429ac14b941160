# What `kobench rules propose` says for each cause that it can tell without a model.
version: 2
edits:
  term: Write "{new}", not {old}.
  needless_word: Leave out {old} where the sentence is clear without it.
  speech_level: Use the speech level {new}, not {old}.
# By the check that failed. `when` names the rows that can fail it; without one, a condition is learned.
checks:
  numbers:
    guidance: Keep every number of the source, in digits, and add none. Do not convert units or round.
    when: {pattern: '\d'}
  bound:
    guidance: Keep each bound exactly. "At most" includes its number, and "less than" does not.
    when: {pattern: '\b(at (least|most)|(more|less|fewer) than|up to|over|under)\b'}
  negation:
    guidance: Keep each negation as an explicit negation, and add none.
    when: {pattern: '\b(not|no|never|none|neither|nor|cannot)\b|n[''’]t\b'}
  leftover_english:
    guidance: Translate every word. Write names and loanwords in the language's own script.
  length:
    guidance: Translate all of the text and nothing else. Do not summarize, explain or answer it.
  answer_leak:
    guidance: Word the question so that neither the answer nor an alias of it appears in it.
  answer_key:
    guidance: Keep the right option in its place, and keep any number in the answer.
  option_order:
    guidance: Translate the options one by one, each in its own place.
    when: {tasks: choice}
  option_count:
    guidance: Give exactly one translation for each option.
    when: {tasks: choice}
  options_repeat:
    guidance: Where two options would get the same word, add what tells them apart.
    when: {tasks: choice}
  constraint_argument:
    guidance: Put each argument's value in the prompt, character for character.
    when: {constraints: '*'}
  honorific_level:
    guidance: Keep each speaker at one level of politeness through the whole dialogue.
# Words that rows share by chance, and that make no condition by themselves. Pronouns are not among them,
# since a pronoun that is translated literally is a common fault.
function_words: >-
  a about an and are as at be by can did do does for from had has have how in is many most much of on or
  that the there this to was were what when where which who why will with would
