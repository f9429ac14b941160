"""The deterministic checks: what can be shown to be wrong with a translation without asking a model."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from kobench.core.items import Constraint, Flag, Item, letter
from kobench.curation.rules.rulebook import Rule, Terms, term_pattern, terms_in, terms_of
from kobench.curation.translated.wording import (
    FIXED_ARGUMENTS,
    as_list,
    bound_of,
    forbidden_names,
    has_other_script,
)
from kobench.languages import get_language
from kobench.languages.detect import detect_language, language_name
from kobench.languages.instructions import constraint_problem, find_keyword, read_arguments
from kobench.languages.matching import contains
from kobench.languages.quantities import (
    Bound,
    bounds_in,
    changed_notation,
    changed_numbers,
    is_negated,
    missing_bound,
    numbers_in,
)

STAGE = "check"
# With one of these the item cannot be asked at all.
UNUSABLE = ("empty", "option_count", "constraint_invalid")
# A translation's length over its source's, in letters weighted by width, and the slack for short texts.
_SHORTEST, _LONGEST, _SLACK = 0.35, 2.2, 25
_FIXED_ANSWERS = "detectable_format:constrained_response"
# The IFEval arguments whose words a reply must write.
_REQUIRED_TEXTS = ("prompt_to_repeat", "end_phrase", "keywords", "first_word", "postscript_marker")

Problem = tuple[str, str]
_Pair = tuple[str, str, str]
# Quoted text, code and addresses are often meant to stay as they are.
_KEPT = re.compile(
    r"```.*?```|`[^`]*`|\"[^\"]*\"|“[^”]*”|‘[^’]*’|「[^」]*」|\([^)]*\)|(?<!\S)\S+(?:://|@)\S+", re.DOTALL
)
_LATIN_RUN = re.compile(r"[A-Za-z][A-Za-z'’-]*(?:[ ,]+[A-Za-z][A-Za-z'’-]*)*")
_WORD = re.compile(r"[^\W\d_]+")
_ORDINARY_WORD = re.compile(r"\b[A-Za-z][a-z]{3,}\b")
# Notation that every language writes this way.
_NOTATION = {"kcal", "mmol", "sqrt", "frac", "sinh", "cosh", "tanh", "null", "true", "false"}
_CODE = re.compile(
    r"\b(?:SELECT|INSERT|UPDATE|DELETE|CREATE)\b|^(?:git|sudo|pip|npm|docker|grep|chmod|mkdir|def|import) "
    r"|^for \w+ in range\b"
)
_BEFORE_CODE = re.compile(r"(?:[=<>{_\\]|--|[A-Za-z]\.) ?$")
_AFTER_CODE = re.compile(r" ?[=<>{}_]|\.[a-z]| -+\w")
# A title, whose small words alone are in lower case, or a species.
_NAME = re.compile(
    r"[A-Z]\S*(?: (?:[A-Z]\S*|a|an|the|of|and|in|on|to|for|with|it|is|at|from))* [A-Z]\S*"
    r"|[A-Z][a-z]+ [a-z]+(?:us|um|is|ens|ae|[aio]|aster|ex)"
)
# The words around a stretch that the source talks about, so that it has to stay.
_MENTIONED = (
    r"(?:[Ww]hat does (?:the \w+ )?{0} (?:do|mean|print|show|return|output|list)"
    r"|[Ww]hat {0} (?:does|means|prints|returns)"
    r"|(?:command|idiom|phrase|expression|keywords?|function|method|statement|proverb|saying|error) {0})\b"
)
_COPIED_WORDS = 4


def check_translation(
    source: Item,
    target: Item,
    stated_answer: str = "",
    rules: Sequence[Rule] = (),
    *,
    redesigned: bool = False,
) -> list[Flag]:
    """List the problems of a translation. A `redesigned` one is not compared with its source's meaning.

    `stated_answer` is the translator's wording of the right option, which shows a changed order.
    """
    problems = list(_structure(source, target))
    if not any(code in UNUSABLE for code, _ in problems):
        problems += [*_key(target, stated_answer), *_arguments(source, target), *_leak(source, target)]
        if (conflict := _conflict(target)) and not _conflict(source):
            problems.append(("constraint_conflict", conflict))
        terms = terms_in(rules)
        problems += [*_speech_level(target), *_glossary(source, target, terms)]
        # What the glossary prescribes is right, whatever letters or numbers it has.
        pairs = [_without_terms(pair, terms) for pair in _pairs(source, target)]
        problems += _leftovers(source, target, pairs, terms)
        if not redesigned:
            problems += _meaning(source, target, pairs)
    return [Flag(stage=STAGE, code=code, message=message) for code, message in problems]


def is_usable(problems: Sequence[Flag]) -> bool:
    """Whether an item with these problems can be asked at all."""
    return not any(flag.code in UNUSABLE for flag in problems)


def check_reading(item: Item) -> list[Flag]:
    """Flag a reviewer's spoken form if it changes the text's numbers or its negation."""
    edits = (event.detail for event in reversed(item.history) if event.stage == "edit")
    edit = next((edit for edit in edits if edit["after"].get("spoken")), None)
    if edit is None or edit["after"]["spoken"] != item.spoken:
        return []
    texts = (item.transcript, edit["before"]["spoken"], edit["after"]["spoken"])
    written, old, new = (set(numbers_in(text, item.language)) for text in texts)
    negated = {is_negated(text, item.language) for text in (item.transcript, item.spoken or "")}
    gained = new - old - written
    if written - new and gained:
        message = f"The spoken form says {_listed(gained)} where the text has {_listed(written - new)}."
    elif negated == {True, False}:
        message = "Only one of the spoken form and the text has a negation."
    else:
        return []
    return [Flag(stage=STAGE, code="reading_differs", message=message)]


def not_run(*languages: str) -> dict[str, str]:
    """List the checks that kobench cannot make between these languages, each with a note for the author."""
    notes = {}
    for record in map(get_language, languages):
        rules = {
            "numbers": ("numbers in words", record.numbers or record.numerals),
            "negation": ("negation", record.negation),
            "bounds": ('bounds such as "at least"', record.bounds),
        }
        for name, (what, rule) in rules.items():
            if rule is None:
                language = language_name(record.code)
                notes[name] = f"The check of {what} did not run: kobench has no such rules for {language}."
    return notes


def recorded(source: Item, target: Item, problems: list[Flag]) -> Item:
    """Add what the checks found, and those that could not run, to the translation's history."""
    findings = detail(problems)
    if skipped := not_run(source.language, target.language):
        findings["not_run"] = list(skipped)
    return target.evolve(STAGE, findings)


def detail(problems: list[Flag]) -> dict[str, Any]:
    """Write problems in the form that a history entry holds."""
    return {"problems": [{"code": flag.code, "message": flag.message} for flag in problems]}


def _pairs(source: Item, target: Item) -> list[_Pair]:
    """Each part of the item: its name in a message, its source text and its translation."""
    pairs = [
        ("The question", source.question, target.question),
        ("The instruction", source.instruction, target.instruction),
    ]
    for index, (before, after) in enumerate(zip(source.options, target.options, strict=False)):
        pairs.append((f"Option {letter(index)}", before, after))
    for number, (old, new) in enumerate(zip(source.turns, target.turns, strict=False), start=1):
        pairs += [(f"Turn {number}", old.question, new.question), (f"Reply {number}", old.reply, new.reply)]
    return [pair for pair in pairs if pair[1]]


def _text(item: Item) -> str:
    return "\n".join(filter(None, (item.question, item.instruction, *item.options, *item.answer_texts)))


def _structure(source: Item, target: Item) -> Iterator[Problem]:
    if len(target.options) != len(source.options):
        yield (
            "option_count",
            f"The source has {len(source.options)} options, the translation {len(target.options)}.",
        )
    elif len(set(map(_squeezed, target.options))) < len(set(map(_squeezed, source.options))):
        yield "options_repeat", "Options that differ in the source are the same in the translation."
    for name, _, after in _pairs(source, target):
        if not after.strip():
            yield "empty", f"{name} is empty."
    if source.answers and not target.answers:
        yield "empty", "The answer is empty."
    if not any(map(constraint_problem, source.constraints)):
        for problem in filter(None, map(constraint_problem, target.constraints)):
            yield "constraint_invalid", problem


def _key(target: Item, stated: str) -> Iterator[Problem]:
    options = list(map(_squeezed, target.options))
    if target.key is not None and _squeezed(stated) in options and _squeezed(stated) != options[target.key]:
        moved_to = letter(options.index(_squeezed(stated)))
        yield "answer_key", f"The answer {stated!r} is option {moved_to}, but the key is {target.answers[0]}."


def _glossary(source: Item, target: Item, terms: Terms) -> Iterator[Problem]:
    pairs = _pairs(source, target)
    if source.answers and source.task == "qa":
        pairs.append(("The answer", source.answers[0], "\n".join(target.answers)))
    for name, before, after in pairs:
        for term in terms_of(before, terms):
            if not any(_squeezed(wording) in _squeezed(after) for wording in terms[term]):
                yield "glossary", f"{name} must have {terms[term][0]!r} for {term!r}, as the glossary says."


def _without_terms(pair: _Pair, terms: Terms) -> _Pair:
    name, before, after = pair
    for term in terms_of(before, terms):
        for wording in terms[term]:
            if wording in after:
                before, after = term_pattern(term).sub(" ", before), after.replace(wording, " ")
    return name, before, after


def _leftovers(source: Item, target: Item, pairs: list[_Pair], terms: Terms) -> Iterator[Problem]:
    def left(before: str, after: str) -> str | None:
        if target.language == "en":
            return left_in_english(before, after)
        return leftover(before, after, _text(target))

    code = "leftover_source" if target.language == "en" else "leftover_english"
    language = language_name(source.language)
    for name, before, after in pairs:
        if stretch := left(before, after):
            yield code, f"{name} still has {language}: {stretch!r}."
    # A model may slip into Chinese or Japanese.
    written_in = detect_language(target.question) if source.question.isascii() else None
    if target.language == "ko" and written_in in ("zh", "ja"):
        yield "wrong_language", f"The question is in {language_name(written_in)}."
    # With no answer in the item's language, every right reply in that language would be scored wrong.
    if source.task == "qa" and source.answers and target.answers:
        answers = [_without_terms(("", source.answers[0], answer), terms) for answer in target.answers]
        if all(left(before, after) for _, before, after in answers):
            yield code, f"The answer is still only in {language}: {target.answers[0]!r}."


def _meaning(source: Item, target: Item, pairs: list[_Pair]) -> Iterator[Problem]:
    moved = _moved_options(source, target)
    if moved:
        yield "option_order", f"Options {', '.join(map(letter, moved))} seem to have changed places."
    for name, before, after in pairs:
        if moved and name.startswith("Option"):
            continue
        if changed := _changed_numbers(before, after, source.language, target.language):
            yield "numbers", f"{name} {changed}."
        if changed := changed_notation(before, source.language, after, target.language):
            yield "numbers", f"{name} {changed}."
        negated = is_negated(before, source.language), is_negated(after, target.language)
        source_bounds, target_bounds = bounds_in(before, source.language), bounds_in(after, target.language)
        for bound in source_bounds:
            translated = _near(target_bounds, bound.number)
            directions = {near.is_floor for near in _near(source_bounds, bound.number)}
            if translated and not any(near.is_floor in directions for near in translated):
                yield "bound", f"{name} says {translated[0]}, and its source says {bound}."
        if dropped := missing_bound(before, source.language, after, target.language):
            yield "bound", f"{name} lost the bound {dropped}."
        if added := missing_bound(after, target.language, before, source.language):
            yield "bound", f"{name} gained the bound {added}."
        if None not in negated and negated[0] != negated[1]:
            yield "negation", f"{name} {'lost its' if negated[0] else 'gained a'} negation."
        if _size(after) < _SHORTEST * _size(before) - _SLACK / 5:
            yield "length", f"{name} is much shorter than its source."
        elif _size(after) > _LONGEST * _size(before) + _SLACK:
            yield "length", f"{name} is much longer than its source."
    if source.task == "qa" and source.answers and target.answers:
        changes = [
            _changed_numbers(answer, target.answers[0], source.language, target.language)
            for answer in source.answers
        ]
        if all(changes):
            yield "answer_key", f"The answer {changes[0]}."


def _changed_numbers(before: str, after: str, source_language: str, language: str) -> str | None:
    lost, gained = changed_numbers(before, source_language, after, language)
    if lost:
        return f"lost the number {_listed(lost)}"
    return f"gained the number {_listed(gained)}" if gained else None


def _near(bounds: list[Bound], number: Decimal | int) -> list[Bound]:
    """The bounds within 1 of a number, since "at most 3" is stored as "less than 4"."""
    return [bound for bound in bounds if abs(bound.number - number) <= 1]


def _moved_options(source: Item, target: Item) -> list[int]:
    """Options whose numbers, or Latin words, turn up at another place and not at their own."""

    def marks(text: str, language: str) -> set[object]:
        return {*numbers_in(text, language, certain=True), *re.findall(r"[A-Z][A-Za-z\d]+", text)}

    before = [marks(option, source.language) for option in source.options]
    after = [marks(option, target.language) for option in target.options]
    return [
        index
        for index, held in enumerate(after)
        if held and not held <= before[index] and any(held <= other for other in before)
    ]


def _arguments(source: Item, target: Item) -> Iterator[Problem]:
    """Check that the prompt asks for the very value of each IFEval argument, which the scorer looks for."""
    prompt = f"{target.question}\n{target.instruction}"
    asked = numbers_in(prompt, target.language)
    for constraint in target.constraints:
        alike = [old.arguments for old in source.constraints if old.type == constraint.type]
        for name, value in constraint.arguments.items():
            if name in FIXED_ARGUMENTS:
                continue
            missing: list[object]
            if isinstance(value, int | float):
                is_unchanged = any(arguments.get(name) == value for arguments in alike)
                is_asked = any(abs(number - Decimal(value)) <= 1 for number in asked)
                missing = [] if is_unchanged or is_asked else [value]
            else:
                missing = [word for word in as_list(value) if _squeezed(word) not in _squeezed(prompt)]
                if name == "forbidden_words" and len(missing) < len(as_list(value)):
                    # A name is forbidden in the source's spelling too, beside the one that the prompt has.
                    missing = [word for word in missing if word not in forbidden_names(source)]
            if missing:
                message = f"The prompt does not ask for {missing[0]!r}, the {name} of {constraint.type}."
                yield "constraint_argument", message
        if constraint.type == _FIXED_ANSWERS and not _offers_fixed_answers(prompt, target.language):
            yield "constraint_argument", "The prompt does not offer the fixed replies that the scorer knows."
        if problem := _wrong_bound(source, target, constraint):
            yield "constraint_bound", problem


def _conflict(item: Item) -> str | None:
    """Say so if words that a reply must write hold a comma or a word that it must avoid."""
    valid = [constraint for constraint in item.constraints if not constraint_problem(constraint)]
    arguments = [pair for constraint in valid for pair in read_arguments(constraint).items()]
    required = [text for name, value in arguments if name in _REQUIRED_TEXTS for text in as_list(value)]
    forbidden = [word for name, value in arguments if name == "forbidden_words" for word in as_list(value)]
    bans_commas = any(constraint.type == "punctuation:no_comma" for constraint in item.constraints)
    forms = get_language(item.language).instructions
    commas = "," + (forms.commas if forms else "")
    for text in required:
        if bans_commas and any(comma in text for comma in commas):
            return f"A reply must write {text!r}, and may use no comma. Word it without one."
        for word in forbidden:
            if find_keyword(text, word, whole=True, any_letter_joins=False):
                return f"A reply must write {text!r}, and may not use {word!r}."
    return None


def _offers_fixed_answers(prompt: str, language: str) -> bool:
    """Whether a prompt has one of IFEval's "My answer is yes" replies, in a wording that would be scored."""
    rules = get_language(language).instructions
    if rules is None or rules.fixed_answer is None:
        return True  # The rulebook decides what becomes of such an item.
    return "My answer is" in prompt or re.search(rules.fixed_answer, prompt.lower()) is not None


def _wrong_bound(source: Item, target: Item, constraint: Constraint) -> str | None:
    """Say so if the prompt's floor or ceiling is not the one that a reply is scored against."""
    scored = bound_of(constraint)
    if scored is None or get_language(target.language).bounds is None:
        return None
    if scored.is_floor and scored.edge == 1:
        return None  # "Use it" says as much.

    def stated_in(item: Item) -> list[Bound]:
        return _near(bounds_in(f"{item.question}\n{item.instruction}", item.language), scored.number)

    # IFEval's own prompts are at times one off their arguments, or give a range or an exact count.
    in_source = stated_in(source) if scored in map(bound_of, source.constraints) else [scored]
    allowed = {(bound.is_floor, bound.edge) for bound in (scored, *in_source)}
    in_target = stated_in(target)
    if not in_source or any((bound.is_floor, bound.edge) in allowed for bound in in_target):
        return None
    asked = in_target[0] if in_target else "no such bound"
    return f"{constraint.type} is scored as {scored}, and the prompt asks for {asked}."


def _leak(source: Item, target: Item) -> Iterator[Problem]:
    def shown(item: Item) -> list[str]:
        asked = f"{item.question}\n{item.instruction}"
        return [answer for answer in item.answer_texts if contains(asked, answer, item.language)]

    if source.task in ("qa", "choice") and (leaked := shown(target)) and not shown(source):
        yield "answer_leak", f"The question gives away the answer {leaked[0]!r}."


def _speech_level(target: Item) -> Iterator[Problem]:
    level_of = get_language(target.language).speech_level
    if level_of is None or not target.turns:
        return
    said: dict[str, list[str]] = {}
    last_speaker = target.facts.speaker
    for speaker, text in (
        *((turn.speaker, turn.question) for turn in target.turns),
        (last_speaker, target.question),
    ):
        said.setdefault(speaker or last_speaker or "The user", []).append(text)
    said["The assistant"] = [turn.reply for turn in target.turns]
    for speaker, texts in said.items():
        levels = set(map(level_of, texts)) - {None}
        # Mixing 합쇼체 and 해요체 is ordinary polite speech; mixing either with 반말 is not.
        if "반말" in levels and len(levels) > 1:
            yield "honorific_level", f"{speaker} switches between polite speech and 반말."


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split()).rstrip(".。")


def _size(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) == "W" else 1 for char in text if char.isalnum())


def _listed(numbers: set[Decimal]) -> str:
    return ", ".join(f"{number.normalize():f}" for number in sorted(numbers))


def leftover(source: str, translation: str, item_text: str) -> str | None:
    """Find a stretch that looks untranslated. Names, titles, acronyms, code and formulas do not count.

    `item_text` is all of the translated item, which shows whether its language shares the alphabet.
    """
    text = _KEPT.sub(" ", translation)
    for quoted in _KEPT.findall(source):
        if not quoted.startswith("("):
            text = text.replace(quoted[1:-1] or quoted, " ")
    if not has_other_script(item_text):
        is_copy = source == translation == item_text.partition("\n")[0] and _ORDINARY_WORD.search(text)
        return translation if is_copy else _copied(source, text)
    is_mixed = has_other_script(translation)
    return _latin(source, text if is_mixed else translation, is_mixed)


def left_in_english(source: str, translation: str) -> str | None:
    """Find a word of another script that a translation into English copied, outside quotation marks."""
    words = _WORD.findall(_KEPT.sub(" ", translation))
    return next((word for word in words if has_other_script(word) and word[-2:] in source), None)


def _latin(source: str, text: str, is_mixed: bool) -> str | None:
    """Find a run of English words in a text of another script. `is_mixed`: it has that script too."""
    for match in _LATIN_RUN.finditer(text):
        run = match[0]
        before = text[max(0, match.start() - 3) : match.start()]
        after = text[match.end() : match.end() + 4]
        is_code = _CODE.search(run) or _BEFORE_CODE.search(before) or _AFTER_CODE.match(after)
        # A name is part of the sentence around it, so a particle follows it.
        is_name = _NAME.fullmatch(run) and has_other_script(after[:1])
        if is_mixed and (is_code or is_name or re.search(_MENTIONED.format(re.escape(run)), source)):
            continue
        words = [word for word in _ORDINARY_WORD.findall(run) if word.lower() not in _NOTATION]
        lower_case = [word for word in run.split() if word.islower() and len(word) > 1]
        # One small word is enough where the stretch is the source's own: "in South Korea".
        least = 1 if " " in run and run in source else 2
        if words and (not is_mixed or len(lower_case) >= least):
            return str(run)
    return None


def _copied(source: str, text: str) -> str | None:
    """Find English left in a language that shares its alphabet: ordinary words copied in a row."""
    original, words = " ".join(_WORD.findall(source)), _WORD.findall(text)
    for start in range(len(words) - _COPIED_WORDS + 1):
        stretch = words[start : start + _COPIED_WORDS]
        ordinary = sum(word.islower() and len(word) > 1 for word in stretch)
        if ordinary >= _COPIED_WORDS - 1 and " ".join(stretch) in original:
            return " ".join(stretch)
    return text.strip() if len(words) > _COPIED_WORDS and detect_language(text) == "en" else None
