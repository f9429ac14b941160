"""One record gives a command its flags, its keywords and its config keys."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import pytest
import typer

from kobench.cli.groups import grouped
from kobench.core.configs import write_config
from kobench.core.errors import InputError
from kobench.core.settings import setting
from kobench.settings import ConfigSettings, DatasetSettings, SamplingSettings


class Example(DatasetSettings, SamplingSettings, ConfigSettings):
    model: Any = setting(None, "A spec or an object.")
    source: str | None = setting(None, "A name or a file.", may_be_path=True)
    skip: tuple[Literal["audit", "critic"], ...] = setting((), "Stages.", commas=True)
    price: tuple[float, ...] = setting((), "Prices.", commas=True, minimum=0)
    judge_arg: Mapping[str, str] = setting({}, "Pairs.")
    rotate: bool = setting(False, "A switch.")
    normalize: bool = setting(True, "A switch that is on.")


def typed(*arguments):
    made, app = [], typer.Typer()

    def command(settings: Example) -> None:
        made.append(settings)

    app.command()(grouped(command))
    app(list(arguments), standalone_mode=False)
    return made[0]


def test_flags_keywords_and_a_stored_config_give_the_same_record(tmp_path):
    flags = typed(
        *("--model", "openai:m", "--skip", "audit,critic", "--price", "2.5,10", "--max-tokens", "9"),
        *("--judge-arg", 'extra_body={"top_k": 3}', "--rotate", "--no-normalize", "--data", "copy"),
    )
    keywords = Example.given(
        {"model": "openai:m", "skip": ["audit", "critic"], "price": (2.5, 10), "max_tokens": 9}
        | {"judge_arg": {"extra_body": {"top_k": 3}}, "rotate": True, "normalize": False, "data": "copy"}
    )
    assert flags == keywords and flags.typed == keywords.typed
    assert (flags.skip, flags.price, flags.data) == (("audit", "critic"), (2.5, 10), Path("copy"))
    write_config(tmp_path / "config.yaml", flags.as_config())
    repeated = typed("--config", str(tmp_path / "config.yaml"), "--max-tokens", "5")
    assert repeated.as_config() == flags.as_config() | {"max_tokens": 5}
    assert repeated.typed == {"config", "max_tokens"}


def test_a_configs_paths_start_at_its_directory(tmp_path):
    (tmp_path / "quiz.csv").touch()
    config = tmp_path / "config.yaml"
    config.write_text("directory: .\nsource: quiz.csv\ndata: copy\nmodel: python:mine.py:reply\nsplit: 2\n")
    settings = Example.given({"config": config})
    assert (settings.source, settings.data) == (str(tmp_path / "quiz.csv"), tmp_path / "copy")
    assert (settings.model, settings.split) == (f"python:{tmp_path}/mine.py:reply", "2")


def test_an_object_is_passed_on_and_not_stored():
    settings = Example.given({"model": len, "max_calls": 3})
    assert settings.model is len and settings.as_config() == {}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"temprature": 1}, "Did you mean temperature"),
        ({"concurrency": 0}, "--concurrency must be 1 or more"),
        ({"temperature": float("nan")}, "--temperature must be 0 or more"),
        ({"price": "2,-1"}, "--price must be 0 or more"),
        ({"max_tokens": "many"}, "--max-tokens cannot be 'many'"),
        ({"skip": "voice"}, "'audit' or 'critic'"),
        ({"judge_arg": "base_url"}, "NAME=VALUE"),
    ],
)
def test_a_wrong_value_is_refused_by_name(values, message):
    with pytest.raises(InputError, match=message):
        Example.given(values)


@pytest.mark.parametrize(
    ("message", "rewritten"),
    [
        ("See --max-tokens.", "See `max_tokens`."),
        ("Add --model SPEC, such as openai:NAME.", "Add model=SPEC, such as openai:NAME."),
        ("Pass --judge-arg base_url=URL.", "Pass judge_arg={'base_url': 'URL'}."),
        ("Pass --model openai:m or --rotate.", "Pass model='openai:m' or rotate=True."),
        ("Run `kobench curate --source X`.", "Run `kobench curate --source X`."),
        ("runs/m--source keeps --other.", "runs/m--source keeps --other."),
    ],
)
def test_a_message_names_keywords_to_a_python_caller(message, rewritten):
    assert Example.in_keywords(message) == rewritten
