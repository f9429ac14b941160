"""Dialogues whose last question can be answered only from an early turn, written from a recipe."""

from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from kobench.core.builds import SourceInfo
from kobench.core.content import content_path
from kobench.core.errors import InputError
from kobench.core.hashing import file_digest, seeded
from kobench.core.items import SOURCE_LANGUAGE, Item, Record, Turn
from kobench.curation.driver import Builder, Plan
from kobench.curation.faithfulness.passages import STAGE, WINDOW, spliced
from kobench.data.yaml_files import read_yaml
from kobench.languages.matching import contains

_SLOT = "{value}"

Words = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"\w")]


class SmallTalk(Record):
    """A user's turn and its reply."""

    user: Words
    reply: Words


class FactWording(SmallTalk):
    """The exchange that states a fact, and the question that asks for it later."""

    ask: Words

    @model_validator(mode="after")
    def _has_one_slot(self) -> Self:
        if self.user.count(_SLOT) != 1 or _SLOT in self.reply + self.ask:
            raise ValueError(f"{_SLOT} must be in `user` once, and not in `reply` or `ask`.")
        return self


class Fact(Record):
    """A kind of fact, such as a pet's name, with the values that it can take."""

    # Here and below, each mapping is by language.
    wording: dict[str, FactWording]
    # A value is its name, then the other names that are right too.
    values: list[dict[str, Annotated[list[Words], Field(min_length=1)]]] = Field(min_length=2)


class MemoryRecipe(Record):
    """The facts and small talk that dialogues are made from."""

    version: Literal[1]
    name: Words
    licence: str | None = None
    note: str = ""
    # How many exchanges of small talk come between the fact and the question.
    distances: list[Annotated[int, Field(ge=0)]] = Field(min_length=1)
    facts: dict[str, Fact] = Field(min_length=1)
    small_talk: list[dict[str, SmallTalk]]


async def plan(builder: Builder) -> Plan[list[Item]]:
    """Read the recipe, and plan its dialogues in English and the build's language."""
    settings = builder.settings
    path = Path(settings.source or content_path("curation", "recipes", "context-memory.yaml"))
    recipe = read_yaml(path, MemoryRecipe)
    languages = tuple(dict.fromkeys((SOURCE_LANGUAGE, settings.target)))
    _check_languages(path, recipe, languages)
    pairs = list(islice(dialogues(path, recipe, languages, settings.seed), settings.limit))
    for language in languages:
        builder.voicer.require(language)
    source = SourceInfo(name=recipe.name, revision=f"file:{file_digest(path)[:12]}", licence=recipe.licence)
    notes = (recipe.note,) if recipe.note else ()
    manifest = builder.manifest(
        name=recipe.name, kind="translated", language=settings.target, sources=(source,), notes=notes
    )

    builder.claim(manifest)
    builder.positions.assign([(pair[0].source_id, pair[0].source_id) for pair in pairs])

    async def draft(pair: list[Item]) -> list[Item]:
        return pair

    stages = (builder.voice, builder.enrich)
    return Plan(manifest, pairs, len(pairs), draft, stages, max(WINDOW, settings.concurrency))


def dialogues(
    path: Path, recipe: MemoryRecipe, languages: tuple[str, ...], seed: int
) -> Iterator[list[Item]]:
    """Each dialogue in every language. The facts take turns, so that the first few are a fair sample."""
    shuffled = [
        [(name, number) for number in seeded(seed, name).sample(range(len(fact.values)), len(fact.values))]
        for name, fact in recipe.facts.items()
    ]
    for lap, picks in enumerate(zip_longest(*shuffled)):
        for place, (name, number) in enumerate(filter(None, picks)):
            fact, source_id = recipe.facts[name], f"{name}-{number + 1}"
            value, distance = fact.values[number], recipe.distances[(lap + place) % len(recipe.distances)]
            # Small talk may name no value of this fact: it would give the answer away, or a wrong one.
            talk = [chat for chat in recipe.small_talk if not _names_any(chat, fact, languages)]
            if len(talk) < distance:
                raise InputError(f"{path}: {name} needs {distance} small talks that name none of its values.")
            between = seeded(seed, source_id).sample(talk, distance)
            yield [
                _dialogue(path, source_id, language, fact.wording[language], value[language], between)
                for language in languages
            ]


def _dialogue(
    path: Path,
    source_id: str,
    language: str,
    wording: FactWording,
    names: list[str],
    between: list[dict[str, SmallTalk]],
) -> Item:
    for name in names:
        if contains(f"{wording.reply}\n{wording.ask}", name, language):
            raise InputError(f"{path}: the reply or question of {source_id} repeats {name!r}. Reword it.")
    before, _, after = wording.user.partition(_SLOT)
    told = Turn(question=spliced(before, names[0], after, language), reply=wording.reply)
    talk = (Turn(question=chat[language].user, reply=chat[language].reply) for chat in between)
    return Item(
        id=f"{source_id}-{language}",
        source_id=source_id,
        language=language,
        subset=f"distance-{len(between)}",
        question=wording.ask,
        answers=tuple(names),
        turns=(told, *talk),
    ).evolve(STAGE, {"from": "the recipe"})


def _names_any(talk: dict[str, SmallTalk], fact: Fact, languages: tuple[str, ...]) -> bool:
    return any(
        contains(f"{talk[language].user}\n{talk[language].reply}", name, language)
        for language in languages
        for value in fact.values
        for name in value[language]
    )


def _check_languages(path: Path, recipe: MemoryRecipe, languages: tuple[str, ...]) -> None:
    given = {f"small_talk.{number}": set(texts) for number, texts in enumerate(recipe.small_talk)}
    for name, fact in recipe.facts.items():
        given[f"facts.{name}.wording"] = set(fact.wording)
        given |= {f"facts.{name}.values.{number}": set(texts) for number, texts in enumerate(fact.values)}
    for where, present in given.items():
        if missing := set(languages) - present:
            raise InputError(
                f"{path}: {where} has no `{min(missing)}`. Add it to a copy, and name that file."
            )
