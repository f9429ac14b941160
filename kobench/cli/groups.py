"""Lets a command take a record of settings as one parameter, which Typer cannot do by itself."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Annotated, Any

import typer

from kobench.core.settings import Declaration, Settings

_CONTEXT = "context"


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command with each record among its parameters spread into flags.

    A record is a `Settings` class, or a plain dataclass whose fields are declared as Typer parameters are.
    """
    parameters = inspect.signature(command).parameters
    kinds = {name: parameter.annotation for name, parameter in parameters.items()}
    records = {name: kind for name, kind in kinds.items() if is_dataclass(kind)}
    flags = {_CONTEXT: _keyword(_CONTEXT, typer.Context, inspect.Parameter.empty)}
    for name, parameter in parameters.items():
        spread_into = _flags_of(records[name]) if name in records else [parameter]
        for flag in spread_into:
            flags[flag.name] = flag.replace(kind=flag.KEYWORD_ONLY)

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        values |= {name: _record_from(record, values) for name, record in records.items()}
        command(**{name: values[name] for name in parameters})

    spread.__signature__ = inspect.Signature(list(flags.values()))  # type: ignore[attr-defined]
    spread.__annotations__ = {name: flag.annotation for name, flag in flags.items()}
    return spread


def _flags_of(record: Any) -> list[inspect.Parameter]:
    if issubclass(record, Settings):
        return [_flag(declaration) for declaration in record.declarations().values()]
    return list(inspect.signature(record).parameters.values())


def _flag(declaration: Declaration) -> inspect.Parameter:
    """Declare one setting as a parameter of a Typer command."""
    about, kind, default = declaration.option, declaration.kind, declaration.default
    name, metavar = declaration.flag, about.metavar
    limits: dict[str, Any] = {"min": about.minimum, "max": about.maximum}
    if declaration.takes_pairs:
        metavar = metavar or "NAME=VALUE"
    elif declaration.takes_many:
        metavar = metavar or "<str>..."
    elif kind is Any:
        metavar = metavar or "SPEC"
    if declaration.takes_many or declaration.takes_pairs:
        kind, default, limits = list[str] | None, None, {}
    elif kind is Any:
        kind = str | None
    elif default is True:
        name = f"{name}/--no-{name.removeprefix('--')}"
    option = typer.Option(name, help=about.help, rich_help_panel=about.group, metavar=metavar, **limits)
    return _keyword(declaration.name, Annotated[kind, option], default)


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _record_from(record: Any, values: dict[str, Any]) -> Any:
    if not issubclass(record, Settings):
        return record(**{field.name: values[field.name] for field in fields(record)})
    source_of = values[_CONTEXT].get_parameter_source
    typed = [name for name in record.declarations() if source_of(name).name != "DEFAULT"]
    return record.given({name: values[name] for name in typed})
