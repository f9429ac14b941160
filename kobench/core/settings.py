"""A command's settings record, from which its flags, Python keywords and `--config` keys all derive.

A record is a subclass of `Settings` whose fields are made with `setting`. The field `max_tokens` is the flag
`--max-tokens`, the keyword `max_tokens=` and the key `max_tokens:`. A field's type says what it takes: a
tuple is a flag that may be repeated, a mapping is a repeated `NAME=VALUE` flag, and `Any` is a spec on the
command line or an object in Python.

`kobench --help` imports every record, so this module and theirs import nothing slow.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any, Self, dataclass_transform, get_origin

from kobench.core.errors import InputError

# A command in backticks, or else a flag with what plainly is its value, as in `--judge SPEC`.
_FLAG_IN_MESSAGE = re.compile(
    r"`kobench [^`]*`"
    r"|(?<![\w-])--(?P<flag>[a-z][a-z-]*)"
    r"(?: (?P<value>(?:[A-Z]+\b|\d|\w+[=:]\S|speech\b|text\b)(?:\S*[^\s.,;:`)])?))?"
)


class UnknownSetting(InputError, TypeError):
    """A keyword that the record does not have. Python callers expect a `TypeError` for that."""


@dataclass(frozen=True)
class Option:
    """What a field says about itself, beside its type and default."""

    help: str
    # Its heading in `--help`. The usual flags have none, and come first.
    group: str | None = None
    minimum: float | None = None
    maximum: float | None = None
    metavar: str | None = None
    # `a,b` stands for two values.
    commas: bool = False
    # A text that may name a file. In a config, such a path starts at its `directory`.
    may_be_path: bool = False
    # False for what says how one call behaves, and not what it makes, such as `dry_run`.
    stored: bool = True


def setting(default: Any, help: str, group: str | None = None, **more: Any) -> Any:
    """Declare a field of a settings record. `more` are the other fields of `Option`."""
    # A dataclass refuses a dictionary as a plain default.
    return field(
        default_factory=lambda: default, metadata={"setting": (default, Option(help, group, **more))}
    )


@dataclass(frozen=True)
class Declaration:
    """One setting of a record: its name, type, default and description."""

    name: str
    kind: Any
    default: Any
    option: Option

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def takes_many(self) -> bool:
        return get_origin(self.kind) is tuple

    @property
    def takes_pairs(self) -> bool:
        return get_origin(self.kind) is Mapping

    def parse(self, value: Any) -> Any:
        """Turn a value from the command line, a config or a Python caller into this setting's type."""
        from pydantic import ConfigDict, TypeAdapter, ValidationError

        if self.takes_pairs:
            return self._pairs(value)
        if self.takes_many:
            value = self._values(value)
        elif isinstance(value, os.PathLike):
            value = os.fspath(value)
        adapter = TypeAdapter(self.kind, config=ConfigDict(coerce_numbers_to_str=True))
        try:
            parsed = adapter.validate_python(value)
        except ValidationError as error:
            problem = error.errors()[0]
            wanted = problem["msg"].removeprefix("Value error, ").replace("Input should", "It should")
            raise InputError(f"{self.flag} cannot be {problem['input']!r:.80}. {wanted}.") from None
        for number in parsed if self.takes_many else [parsed]:
            self._check_range(number)
        return parsed

    def _values(self, value: Any) -> list[Any]:
        is_one = isinstance(value, str) or not isinstance(value, Iterable)
        values = []
        for entry in [value] if is_one else value:
            if isinstance(entry, str) and self.option.commas:
                values += [part.strip() for part in entry.split(",") if part.strip()]
            elif isinstance(entry, os.PathLike):
                values.append(os.fspath(entry))
            else:
                values.append(entry)
        return values

    def _pairs(self, value: Any) -> dict[str, str]:
        if isinstance(value, Mapping):
            return {str(name): _as_typed(entry) for name, entry in value.items()}
        pairs: dict[str, str] = {}
        for entry in self._values(value):
            if isinstance(entry, Mapping):
                pairs |= self._pairs(entry)
                continue
            name, equals, text = str(entry).partition("=")
            if not name or not equals:
                raise InputError(f"{self.flag} {entry!r} is not of the form NAME=VALUE.")
            pairs[name] = text
        return pairs

    def _check_range(self, number: Any) -> None:
        minimum, maximum = self.option.minimum, self.option.maximum
        # Written with `not`, so that NaN is refused too.
        if minimum is not None and not number >= minimum:
            raise InputError(f"{self.flag} must be {minimum:g} or more, not {number}.")
        if maximum is not None and not number <= maximum:
            raise InputError(f"{self.flag} must be {maximum:g} or less, not {number}.")


@dataclass_transform(kw_only_default=True, frozen_default=True)
@dataclass(frozen=True, kw_only=True)
class Settings:
    """The base of every settings record. Each is a frozen dataclass, and may inherit others."""

    # The settings that the user typed on the command line or passed as keywords.
    typed: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    # Those, and the ones that a config or a stored build gave. The rest have their defaults.
    named: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        """List the record's settings by name: its own first, and then those of each group it inherits."""
        declared = {
            member.name: Declaration(member.name, member.type, *member.metadata["setting"])
            for member in fields(cls)
            if "setting" in member.metadata
        }
        order = [name for base in cls.__mro__ for name in vars(base).get("__annotations__", ())]
        return {name: declared[name] for name in order if name in declared}

    @classmethod
    def given(cls, typed: Mapping[str, Any], stored: Mapping[str, Any] | None = None) -> Self:
        """Make and check a record from what the user typed, laid over values that were stored.

        A value of None is the same as one that is not given.
        """
        declarations = cls.declarations()
        for name in (*typed, *(stored or ())):
            if name not in declarations:
                raise UnknownSetting(f"There is no setting {name!r}.{cls.suggestion(name)}")
        typed = {name: value for name, value in typed.items() if value is not None}
        stored = {name: value for name, value in (stored or {}).items() if value is not None}
        named = stored | typed
        values = {name: declarations[name].parse(value) for name, value in named.items()}
        for name in typed.keys() & stored.keys():
            # Pairs are replaced one by one, so that typing a key's variable keeps the address beside it.
            if declarations[name].takes_pairs:
                values[name] = declarations[name].parse(stored[name]) | values[name]
        settings = cls(typed=frozenset(typed), named=frozenset(named), **values)
        settings.check()
        return settings

    @classmethod
    def suggestion(cls, misspelt: str) -> str:
        """Give a sentence that suggests the nearest setting's name, or nothing where none is near."""
        near = get_close_matches(misspelt, cls.declarations(), n=1)
        return f" Did you mean {near[0]}?" if near else ""

    def check(self) -> None:
        """Refuse settings that contradict each other. An override calls `super().check()` first."""

    def as_config(self) -> dict[str, Any]:
        """Give the named settings that repeat this command, for `write_config`.

        A Python object that stands for a model has no spec that a command could name, and is left out.
        """
        config = {}
        for name, declaration in self.declarations().items():
            value = getattr(self, name)
            is_object = declaration.kind is Any and not isinstance(value, str)
            if name in self.named and declaration.option.stored and not is_object:
                config[name] = value
        return config

    @classmethod
    def in_keywords(cls, message: str) -> str:
        """Rewrite a message for a Python caller, so that `--judge SPEC` reads `judge=SPEC`."""
        declarations = cls.declarations()

        def as_keyword(match: re.Match[str]) -> str:
            declaration = declarations.get((match["flag"] or "").replace("-", "_"))
            if declaration is None:
                return match[0]
            name, value = declaration.name, match["value"]
            if declaration.kind is bool:
                return f"{name}=True{match[0].removeprefix(declaration.flag)}"
            if value is None:
                # Inside a sentence, a name such as `data` would read as an ordinary word.
                return f"`{name}`" if message[: match.start()].endswith(" ") else name
            if declaration.takes_pairs and "=" in value:
                key, _, entry = value.partition("=")
                return f"{name}={{{key!r}: {entry!r}}}"
            is_literal_text = value[0].islower()
            return f"{name}={value!r}" if is_literal_text else f"{name}={value}"

        return _FLAG_IN_MESSAGE.sub(as_keyword, message)


def _as_typed(value: Any) -> str:
    """Write the value of a NAME=VALUE pair as it would be typed: text as it is, anything else as JSON."""
    if isinstance(value, str | os.PathLike):
        return str(value)
    return json.dumps(value, default=str)
