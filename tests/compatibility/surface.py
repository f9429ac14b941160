"""The public surface as it is now.

`python -m tests.compatibility.surface` prints it. At a release, add to surface.txt the lines that the user
docs show.
"""

import inspect

import typer

import kobench
from kobench import plugin
from kobench.cli.app import app


def _command(command, path):
    yield path
    position = 0
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            position += 1
            yield f"{path} argument {position}"
        else:
            yield from (f"{path} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts))
    for name, inner in sorted(getattr(command, "commands", {}).items()):
        yield from _command(inner, f"{path} {name}")


def _module(module):
    for name in module.__all__:
        value, path = getattr(module, name), f"{module.__name__}.{name}"
        yield path
        yield from (f"{path}.{field}" for field in getattr(value, "__dataclass_fields__", ()))
        if inspect.isfunction(value):
            for position, (argument, parameter) in enumerate(inspect.signature(value).parameters.items()):
                place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position + 1
                yield f"{path}({argument}, {place})"


def surface():
    return [*_command(typer.main.get_command(app), "kobench"), *_module(kobench), *_module(plugin)]


if __name__ == "__main__":
    print("\n".join(surface()))
