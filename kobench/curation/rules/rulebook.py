"""A language's rulebook and a user's glossary, and the rules that fire for an item."""

import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    RootModel,
    field_validator,
    model_validator,
)

from kobench.core import storage
from kobench.core.content import content_path
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint, seeded
from kobench.core.items import Item, Record
from kobench.curation.settings import BuildSettings
from kobench.curation.translated.wording import has_other_script, without_verbatim
from kobench.data.layouts import aliases
from kobench.data.tables import read_table
from kobench.data.yaml_files import parse_yaml, read_yaml
from kobench.languages import get_language
from kobench.languages.detect import language_code, language_name
from kobench.languages.packs import PACK_FILE, FixedPhrases

FILE_NAME = "rules.yaml"
# The id of the rule that carries an item's glossary terms.
GLOSSARY = "glossary"
# The ids of the template's rules that need letter case.
_ABOUT_CASE = ("letter-case", "capital-word-frequency", "all-capitals", "all-lower-case")

# Each term with its translation, then any others that are right too.
Terms = dict[str, tuple[str, ...]]


class _Mapping(RootModel[dict[str, str | list[str]]]):
    model_config = ConfigDict(coerce_numbers_to_str=True)


def read_glossary(path: Path, source_language: str, language: str) -> Terms:
    """Read a YAML of `term: translation` lines, or a table with a column for each language."""
    terms: Terms = {}
    if path.suffix.lower() in (".yaml", ".yml"):
        for term, value in read_yaml(path, _Mapping).root.items():
            given = value.split("|") if isinstance(value, str) else value
            if wordings := tuple(filter(None, map(str.strip, given))):
                terms[term] = wordings
        return terms
    term_columns = ("term", "source", source_language, language_name(source_language).lower(), "용어", "원어")
    translation_columns = (
        "translation",
        "target",
        language,
        language_name(language).lower(),
        "번역",
        "번역어",
    )
    for row in read_table(path):
        term, wordings = row.text(*term_columns), aliases(row, *translation_columns)
        if not term or not wordings:
            raise row.error(
                "a glossary's row needs a `term` and a `translation`. Name the columns so, and fill both."
            )
        if terms.setdefault(term, wordings) != wordings:
            raise row.error(
                f"{term!r} is {terms[term][0]!r} in an earlier row. Write both in one, as `a | b`."
            )
    return terms


@cache
def term_pattern(term: str) -> re.Pattern[str]:
    """Make the pattern for a term or its plural. One with a capital keeps its case: `US` is not `us`."""
    words = r"[\s-]+".join(map(re.escape, term.split()))
    # A particle may follow a word of another script.
    end = r"(?:e?s)?(?![^\W_])" if term[-1].isascii() else ""
    if re.search("[^aeiou]y$", term):
        words = f"{words[:-1]}(?:y|ies)"
    return re.compile(rf"(?<![^\W_]){words}{end}", re.IGNORECASE if term == term.lower() else 0)


def terms_of(text: str, terms: Iterable[str]) -> list[str]:
    """List the terms that a text uses. `cell` does not count inside `cell wall`, where that is a term too."""
    folded = text.casefold()
    # The test for a substring spares a large glossary most of its searches.
    possible = [term for term in terms if term.casefold().split()[0][:-1] in folded]
    used = []
    for term in sorted(possible, key=len, reverse=True):
        text, count = term_pattern(term).subn("\0", text)
        if count:
            used.append(term)
    return used


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]


class Trigger(Record):
    """When a rule fires: every condition that is given must hold. Names may use `*`."""

    tasks: tuple[str, ...] = ()
    subsets: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    # A regular expression, looked for in the English question and options, ignoring case.
    pattern: Pattern = ""
    # The `text_hash` of each item that had been reviewed when the rule was accepted. Those stay as they are.
    except_reviewed: tuple[str, ...] = ()

    @field_validator("tasks", "subsets", "constraints", "ids", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return tuple(map(str, value if isinstance(value, list | tuple) else [value]))

    def holds_for(self, item: Item) -> bool:
        """Whether the rule fires for this source item."""
        return (
            (not self.tasks or _named(self.tasks, item.task))
            and (not self.subsets or _named(self.subsets, item.subset))
            and (
                not self.constraints
                or any(_named(self.constraints, constraint.type) for constraint in item.constraints)
            )
            and (not self.ids or item.source_id in self.ids)
            and (not self.pattern or re.search(self.pattern, text_of(item), re.IGNORECASE) is not None)
            and (not self.except_reviewed or text_hash(item) not in self.except_reviewed)
        )


def _named(patterns: tuple[str, ...], name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


class RuleExample(Record):
    """A source text with a translation to follow, or one to avoid."""

    source: str
    target: str = ""
    # A translation to avoid.
    wrong: str = ""


class Rule(Record):
    """What a translator does with the items that a trigger picks out."""

    id: str
    action: Literal["adapt", "substitute", "redesign", "delete"]
    when: Trigger = Trigger()
    guidance: str
    examples: tuple[RuleExample, ...] = ()
    # A translation in which this is not found counts as changed in meaning.
    must_keep: Pattern = ""

    @property
    def changes_meaning(self) -> bool:
        """Whether the rule lets the translator ask something else than the source does."""
        return self.action in ("substitute", "redesign")

    def for_agent(self) -> dict[str, Any]:
        """Give the fields of the rule that the translator is shown."""
        return self.model_dump(mode="json", exclude={"when", "must_keep"}, exclude_defaults=True)

    def for_item(self, item: Item) -> Self:
        """Fit the rule to one item.

        A translator copies the point of a `redesign` rule's example, so each item draws one of them.
        """
        if self.action != "redesign" or len(self.examples) < 2:
            return self
        return self.replace(examples=(seeded(self.id, text_of(item)).choice(self.examples),))


_GLOSSARY = Rule(
    id=GLOSSARY,
    action="adapt",
    guidance="Wherever an example's `source` occurs, write exactly its `target`.",
)


def terms_in(rules: Iterable[Rule]) -> Terms:
    """Collect the glossary's terms from the rules that fired for an item."""
    terms: Terms = {}
    for rule in rules:
        if rule.guidance == _GLOSSARY.guidance:
            for example in rule.examples:
                terms[example.source] = (*terms.get(example.source, ()), example.target)
    return terms


class Rulebook(Record):
    """How items are translated into one language."""

    version: Literal[1]
    language: str
    # Sent with every item, so editing it translates everything again.
    style: str = ""
    rules: tuple[Rule, ...] = ()
    # From `--glossary`.
    terms: Terms = {}

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        for name, count in Counter(rule.id for rule in self.rules).items():
            if count > 1:
                raise ValueError(f"{count} rules have the id {name!r}; give each its own")
        return self

    def firing(self, item: Item) -> tuple[Rule, ...]:
        """List the rules that apply to an item.

        Its glossary terms come as one more rule, so that editing a term redoes only the items that have it.
        """
        item = without_verbatim(item)
        rules = tuple(rule.for_item(item) for rule in self.rules if rule.when.holds_for(item))
        texts = [text_of(item), *(turn.reply for turn in item.turns), *item.answer_texts[:1]]
        examples = tuple(
            RuleExample(source=term, target=wording)
            for term in terms_of("\n".join(texts), self.terms)
            for wording in self.terms[term]
        )
        return (*rules, _GLOSSARY.replace(examples=examples)) if examples else rules

    def extended(self, rules: tuple[Rule, ...]) -> Self:
        """Add rules. One that has the id of an older rule takes its place."""
        return self.replace(rules=tuple({rule.id: rule for rule in (*self.rules, *rules)}.values()))

    def save(self, path: Path, heading: str) -> None:
        """Write the rulebook as YAML, under a comment with the heading."""
        fields = self.model_dump(mode="json", exclude_defaults=True)
        text = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=110)
        storage.write_bytes(path, f"# {heading}\n{text}".encode())


def text_of(item: Item) -> str:
    """Join the parts of an item in which a trigger's pattern is looked for."""
    earlier = (turn.question for turn in item.turns)
    return "\n".join(filter(None, (*earlier, item.question, item.instruction, *item.options)))


def text_hash(item: Item) -> str:
    """Name a source item by its text, which stays the same when its row is renumbered."""
    return fingerprint(text_of(item))[:12]


def own_rulebook_path(language: str) -> Path:
    """Where a user's rulebook is looked for. In a checkout, the shipped ones are there."""
    return Path("curation", "rulebooks", language, FILE_NAME)


def shipped_rulebook_path(language: str) -> Path:
    """Where the rulebook that comes with kobench would be, whether or not the language has one."""
    return content_path("curation", "rulebooks", language, FILE_NAME)


def is_shipped(path: Path, language: str) -> bool:
    """Whether a file is the shipped rulebook, or an unedited copy of it."""
    shipped = shipped_rulebook_path(language)
    return shipped.is_file() and path.read_bytes() == shipped.read_bytes()


def rulebook_of(settings: BuildSettings, source_language: str = "", *, required: bool = False) -> Rulebook:
    """Read a build's rules and glossary. An author's own translations can do without a rulebook."""
    language = settings.target
    if required or settings.rules or _default_path(language) or (settings.out / PACK_FILE).is_file():
        rulebook = load_rulebook(language, settings.rules, settings.out)
    else:
        rulebook = Rulebook(version=1, language=language)
    if settings.glossary is None:
        return rulebook
    terms = read_glossary(settings.glossary, source_language or settings.translated_from, language)
    return rulebook.replace(terms=rulebook.terms | terms)


def accepted_rules(build_folder: Path) -> tuple[Rule, ...]:
    """Read the rules that were accepted for one build, which apply on top of the language's."""
    path = build_folder / FILE_NAME
    return read_yaml(path, Rulebook).rules if path.is_file() else ()


def _default_path(language: str) -> Path | None:
    return next(filter(Path.is_file, (own_rulebook_path(language), shipped_rulebook_path(language))), None)


@cache
def _shipped(path: Path) -> Rulebook:
    return read_yaml(path, Rulebook)


def load_rulebook(language: str, chosen: Path | None, build_folder: Path) -> Rulebook:
    """Read a build's rulebook, with the rules that were accepted for it.

    That is the `chosen` file, or else the language's, or else the one in the build's language pack, or else
    the template.
    """
    path = chosen or _default_path(language)
    if path is None and (build_folder / PACK_FILE).is_file():
        path = build_folder / PACK_FILE
        rulebook = _from_pack(path, language)
    elif path is None:
        rulebook = starting_rulebook(language)
    elif path == shipped_rulebook_path(language):
        rulebook = _shipped(path)
    else:
        rulebook = read_yaml(path, Rulebook)
    if language_code(rulebook.language) != language:
        raise InputError(
            f"{path} is a rulebook for {rulebook.language}. Pass --language {rulebook.language}."
        )
    return rulebook.replace(language=language).extended(accepted_rules(build_folder))


class _PackRules(BaseModel):
    """The parts of a language pack that make its rulebook."""

    ifeval: FixedPhrases
    rulebook: Annotated[Rulebook | None, BeforeValidator(lambda fields: fields or None)] = None


def _from_pack(path: Path, language: str) -> Rulebook:
    """Read a pack's rulebook, or fit the template if it has none, and add the rule for its fixed answers."""
    pack = read_yaml(path, _PackRules)
    replies = ", ".join(f'"{answer}"' for answer in pack.ifeval.fixed_answers)
    fixed_answers = Rule(
        id="constrained-response",
        action="adapt",
        when=Trigger(constraints=("detectable_format:constrained_response",)),
        guidance=f"Offer exactly these three replies: {replies}",
    )
    if pack.rulebook is None:
        return starting_rulebook(language).extended((fixed_answers,))
    return pack.rulebook.replace(rules=(fixed_answers,)).extended(pack.rulebook.rules)


def starting_rulebook(language: str) -> Rulebook:
    """Fit the template to how a language is written: its letter case, its script and its spaces."""
    path = shipped_rulebook_path("template")
    rulebook = Rulebook.model_validate(parse_yaml(_filled_in(path, language), path).value)
    record, name = get_language(language), language_name(language)
    has_case = record.instructions is None or record.instructions.has_case
    # The new action and guidance of each rule that does not fit.
    changes: dict[str, tuple[str, str]] = {}
    if not has_case:
        reason = f"{name} has no letter case, so an instruction about it means nothing."
        changes |= dict.fromkeys(_ABOUT_CASE, ("delete", reason))
    if not has_case or has_other_script(record.prompts.get("choice", "")):
        changes["letter-frequency"] = (
            "redesign",
            f"Replace the Latin letter with one {name} character that is about as common. Set `letter` to "
            "it, write it in the prompt, and keep the count. A symbol such as # stays.",
        )
    if record.spacing == "none":
        changes["word-count"] = ("delete", f"{name} has no spaces between words, so they cannot be counted.")
    changed = [
        rule.replace(action=changes[rule.id][0], guidance=changes[rule.id][1])
        for rule in rulebook.rules
        if rule.id in changes
    ]
    return rulebook.extended(tuple(changed))


def start_rulebook(language: str, path: Path) -> None:
    """Write a copy of the shipped rulebook to edit, or of the template where there is none."""
    if path.exists():
        raise InputError(f"{path} exists already. Edit it, or choose another --out.")
    shipped = shipped_rulebook_path(language)
    original = shipped if shipped.is_file() else shipped_rulebook_path("template")
    storage.write_bytes(path, _filled_in(original, language).encode())


def _filled_in(template: Path, language: str) -> str:
    text = template.read_text(encoding="utf-8")
    return text.replace("CODE", language).replace("LANGUAGE", language_name(language))
