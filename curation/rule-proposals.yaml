# The guidance that `kobench rules propose` starts from, by the check that failed or the kind of edit.
version: 1
guidance:
  term: Write "{new}", not "{old}". Reviewers made this change more than once.
  wording: Word these items as the reviewers did in the examples.
  answers: Give the answer and its aliases as the reviewers did in the examples.
  rejected: Reviewers rejected these translations. Avoid what they objected to.
  numbers: Keep every number of the source, in digits, and add none. Do not convert units or round.
  negation: Keep each negation as an explicit negation, and add none.
  leftover_english: Translate every word. Write names and loanwords in the language's own script.
  length: Translate all of the text and nothing else. Do not summarize, explain or answer it.
  answer_leak: Word the question so that neither the answer nor an alias of it appears in it.
  answer_key: Keep the right option in its place, and keep any number in the answer.
  option_order: Translate the options one by one, each in its own place.
  option_count: Give exactly one translation for each option.
  options_repeat: Where two options would get the same word, add what tells them apart.
  constraint_argument: Put each argument's value in the prompt, character for character.
  honorific_level: Keep each speaker at one level of politeness through the whole dialogue.
  other: Translations of such items failed their checks. Take care over what is named here.
