"""A recipe: which questions to ask about a corpus, in which words, and what its labels mean."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    RootModel,
    ValidationError,
    field_validator,
    model_validator,
)

from kobench.core import storage
from kobench.core.content import content_path
from kobench.core.errors import InputError
from kobench.core.items import Record
from kobench.data.corpora import known
from kobench.data.tables.rows import column_name
from kobench.data.yaml_files import read_yaml
from kobench.languages.packs import PACK_FILE

# Any other capability is a column of the corpus, whose label is asked for.
OF_CONVERSATIONS = ("who_said", "speaker_counting", "turn_counting", "speaker_order", "speaker_topic")
BY_AGENTS = ("fact_extraction", "topic_summary", "general_counting", "role_profession", "speaker_topic")
OF_WORDS = ("honorific_level", "word_order", "word_frequency_counting", "who_said", *BY_AGENTS)
_BUILT_IN = {"gender", "age", "dialect", "number_of_speakers", "same_speaker", *OF_CONVERSATIONS, *OF_WORDS}

_PLACEHOLDERS = {
    "word_frequency_counting": "{word}",
    "who_said": "{word}",
    "first_word_of_speaker": "{n}",
    "last_word_of_speaker": "{n}",
}

_BASE = "kmmau"
# A user's table of these stands alone: mixed with the shipped one, its shares or ranges would be wrong.
_REPLACED_WHOLE = ("splits", "age_groups")


class _Edited(Record):
    # YAML reads `1: male` as a number.
    model_config = ConfigDict(coerce_numbers_to_str=True)


class CorpusSettings(_Edited):
    """What a recipe says about its corpus: its licence, its columns and what its codes mean."""

    licence: str | None
    citation: str | None
    columns: dict[str, str]
    values: dict[str, dict[str, str]]
    dual_form: Literal["spelling", "pronunciation"]


class QuestionWording(_Edited):
    """How the questions and their options are worded in one language."""

    questions: dict[str, tuple[str, ...]] = {}
    labels: dict[str, str] = {}
    avoid_words: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _has_placeholders(self) -> Self:
        for name, texts in self.questions.items():
            if any(_PLACEHOLDERS.get(name, "") not in text for text in texts):
                raise ValueError(f"each {name} question needs {_PLACEHOLDERS[name]}")
        if any("{n}" not in self.labels.get(unit, "{n}") for unit in ("people", "times", "speaker")):
            raise ValueError("the labels `people`, `times` and `speaker` need {n}")
        return self

    def label(self, name: str) -> str:
        """A class as an option words it."""
        return self.labels.get(name, name)

    def count(self, unit: str, number: str) -> str:
        """A number of people or times as an option words it."""
        return self.labels.get(unit, "{n}").replace("{n}", number)


class Recipe(_Edited):
    """The settings of a native build. `curation/recipes/kmmau.yaml` explains each."""

    version: Literal[1]
    name: str
    capabilities: tuple[Annotated[str, AfterValidator(column_name)], ...] = Field(min_length=1)
    per_capability: int = Field(ge=1)
    per_speaker: int = Field(ge=1)
    max_recordings: int = Field(ge=1)
    min_seconds: float = Field(ge=0)
    max_seconds: float = Field(gt=0)
    long_clips: bool
    conversation_seconds: float = Field(gt=0)
    passage_seconds: float = Field(ge=0)
    passage_characters: int = Field(ge=1)
    splits: dict[str, float] = Field(min_length=1)
    balance_splits_by: tuple[Literal["gender", "age", "dialect"], ...]
    corpus: CorpusSettings
    age_groups: dict[str, tuple[int, int]]
    synonyms: dict[str, dict[str, tuple[str, ...]]]
    overlapping: tuple[tuple[str, ...], ...]
    languages: dict[str, QuestionWording]

    @property
    def label_columns(self) -> list[str]:
        """The capabilities that ask for a column of the corpus."""
        return [name for name in self.capabilities if name not in _BUILT_IN]

    @field_validator("splits")
    @classmethod
    def _are_shares(cls, splits: dict[str, float]) -> dict[str, float]:
        for name, share in splits.items():
            if not re.fullmatch(r"\w+", name, re.ASCII) or name == "all" or not share > 0:
                raise ValueError(
                    f"{name!r} needs a name of letters and digits (not `all`) and a share above 0"
                )
        return splits

    @field_validator("age_groups")
    @classmethod
    def _do_not_overlap(cls, groups: dict[str, tuple[int, int]]) -> dict[str, tuple[int, int]]:
        if any(earlier[1] >= later[0] for earlier, later in itertools.pairwise(sorted(groups.values()))):
            raise ValueError("two groups share an age")
        return groups


def load_recipe(
    name: str, language: str, *, long_clips: bool = True, wording: QuestionWording | None = None
) -> Recipe:
    """Read a shipped recipe, or a user's file laid over the shipped `kmmau`.

    Where neither words its questions in the language, `wording` does, or else a shipped file of wordings.
    """
    path = _shipped(_BASE) if name == _BASE else Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"There is no recipe {name!r}. Use {_BASE}, or the path of a YAML file.")
    changes = {} if name == _BASE else read_yaml(path, RootModel[dict[str, Any]]).root
    base: dict[str, Any] = _base() | {"long_clips": long_clips}
    try:
        recipe = Recipe.model_validate(_overlay(base, changes))
    except ValidationError as error:
        raise InputError(f"{path}: {storage.describe(error)}") from None
    if language in recipe.languages:
        return recipe
    if wording is None and _shipped(f"wordings/{language}").is_file():
        wording = read_yaml(_shipped(f"wordings/{language}"), QuestionWording)
    if wording is None:
        raise InputError(
            f"The recipe {name} has no wording for {language}. Pass --llm to have a model write it into the "
            f"build's language pack, or add `languages: {{{language}: ...}}` in a recipe file of your own "
            "(docs/native-benchmarks.md)."
        )
    return recipe.replace(languages=recipe.languages | {language: wording})


def english_wording() -> QuestionWording:
    """Return the shipped English questions, and a label for every class that is not one country's own."""
    recipe = load_recipe(_BASE, "en")
    classes = [name for attribute in ("gender", "age", "emotion") for name in recipe.synonyms[attribute]]
    wording = recipe.languages["en"]
    return wording.replace(labels={name: name for name in classes} | wording.labels)


class _PackQuestions(BaseModel):
    """The part of a language pack that words native questions."""

    questions: QuestionWording = QuestionWording()


def pack_wording(folder: Path) -> QuestionWording | None:
    """Read the wording of questions from the language pack in a folder, if it has any."""
    path = folder / PACK_FILE
    if not path.is_file():
        return None
    wording = read_yaml(path, _PackQuestions).questions
    return wording if wording.questions else None


def _shipped(name: str) -> Path:
    return content_path("curation", "recipes", f"{name}.yaml")


@cache
def _base() -> dict[str, Any]:
    return read_yaml(_shipped(_BASE), RootModel[dict[str, Any]]).root


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict) and key not in _REPLACED_WHOLE
        merged[key] = _overlay(base[key], value) if nested else value
    return merged


_OLDEST = 120
_DECADES = {
    "teens": 10,
    "twenties": 20,
    "thirties": 30,
    "forties": 40,
    "fourties": 40,  # Common Voice's spelling
    "fifties": 50,
    "sixties": 60,
    "seventies": 70,
    "eighties": 80,
    "nineties": 90,
}
_AGE = r"(\d{1,3})(?:\.\d+)?(대|'?s|세|살|years?(?:old)?)?"
# Any label outside these lists is a class of its own for the other attributes.
_CLOSED = ("gender", "honorific")
# A cell that lists several of these gives no key, since each would be a right answer.
_ONE_AT_A_TIME = ("dialect", "emotion")
# Not inside round brackets, where Common Voice lists an accent's countries.
_BETWEEN_LABELS = re.compile(r"[,;|/+·、，](?![^()]*\))")


def classify(attribute: str, label: str, recipe: Recipe) -> str | None:
    """The recipe's class for a label such as `F`, `30대` or `경상도`, or None if it is not clear."""
    meanings = {code.casefold(): value for code, value in recipe.corpus.values.get(attribute, {}).items()}
    label = meanings.get(label.casefold(), label)
    if not known(label):
        return None
    folded = re.sub(r"\s*(방언|사투리|dialect)$", "", label.casefold())
    for name, synonyms in recipe.synonyms.get(attribute, {}).items():
        if folded in (text.casefold() for text in (name, *synonyms)):
            return name
    if attribute in _ONE_AT_A_TIME and len(parts := _listed(label, recipe.synonyms.get(attribute, {}))) > 1:
        classes = {classify(attribute, part, recipe) for part in parts}
        return classes.pop() if len(classes) == 1 else None
    if attribute == "age":
        if folded in recipe.age_groups:
            return folded
        if span := age_span(folded):
            groups = recipe.age_groups.items()
            return next((name for name, (low, high) in groups if low <= span[0] and span[1] <= high), None)
    # A bare code means nothing to whoever is asked the question.
    is_code = re.search(r"\d", label) or (len(label) < 2 and label.isascii())
    if attribute in _CLOSED or is_code:
        return None
    return label.casefold() if attribute in recipe.label_columns else label


def _listed(label: str, synonyms: dict[str, tuple[str, ...]]) -> list[str]:
    """Split a cell that lists several labels, such as `Irish English,Scottish English` or `경상 및 전라`."""
    parts = [part.strip(" []'\"") for part in _BETWEEN_LABELS.split(label)]
    if len(parts) > 1:
        return list(filter(None, parts))
    # Words part two labels only where each is known: `India and South Asia` is one accent.
    known_words = {word.casefold() for name, others in synonyms.items() for word in (name, *others)}
    named = [word for word in re.split(r"[\s~-]+", label) if word.casefold() in known_words]
    return named if len(named) > 1 else [label]


def age_span(label: str) -> tuple[int, int] | None:
    """The youngest and oldest age in years that a label allows."""
    text = re.sub(r"\s|^만|초반$|중반$|후반$", "", label)
    if text in _DECADES:
        return _DECADES[text], _DECADES[text] + 9
    if match := re.fullmatch(rf"{_AGE}(?:[-~–]|to){_AGE}", text):
        return int(match[1]), _last_year(match[3], match[4])
    if match := re.fullmatch(rf"{_AGE}(\+|이상|이하|미만)?", text):
        first, last = int(match[1]), _last_year(match[1], match[2])
        spans = {"+": (first, _OLDEST), "이상": (first, _OLDEST), "이하": (0, last), "미만": (0, first - 1)}
        return spans.get(match[3], (first, last))
    return None


def distinguishable(classes: Iterable[str], recipe: Recipe) -> set[str]:
    """Leave out the rarer of any two classes that one speaker could both belong to."""
    counts = Counter(classes)
    in_years = {name for name in counts if name in recipe.age_groups}
    kept = set(counts)
    if in_years:
        # `20_to_39` and `adult` cannot be options of one question.
        kept = max(in_years, kept - in_years, key=lambda names: sum(counts[name] for name in names))
    for group in recipe.overlapping:
        kept -= set(sorted(kept.intersection(group), key=lambda name: (-counts[name], name))[1:])
    return kept


def _last_year(number: str, unit: str | None) -> int:
    return int(number) + (9 if unit in ("대", "s", "'s") else 0)
