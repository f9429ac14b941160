import json

import pytest
import yaml
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from kobench.core.configs import write_config
from kobench.core.secrets import masked, redact, remember_secrets

SECRET = "s3cr3t-0123456"
SECRET_NAMES = [
    "api_key",
    "apikey",
    "subscription_key",
    "Ocp-Apim-Subscription-Key",
    "x-api-key",
    "accessToken",
]
SECRET_NAMES += ["Authorization", "password", "client_secret", "llm.api_key", "credentials", "auth", "sig"]
SECRET_NAMES += ["api_keys", "client_secrets", "access_tokens", "db_pwd"]


@seed(0)
@settings(max_examples=150, deadline=None, database=None)
@given(st.sampled_from(SECRET_NAMES), st.lists(st.sampled_from(["map", "list", "json", "pair"]), max_size=4))
def test_a_secret_is_masked_at_any_depth(name, wrappers):
    value = {name: SECRET, "top_k": "kept"}
    for wrapper in wrappers:
        text = json.dumps(value)
        value = {"map": {"inner": value}, "list": [value], "json": text, "pair": f"extra_body={text}"}[
            wrapper
        ]
    stored = json.dumps(masked(value))
    assert SECRET not in stored and "kept" in stored


@pytest.mark.parametrize(
    "text",
    [
        f"subscription_key={SECRET}",
        f"base_url=https://me:{SECRET}@example.org/v1",
        f"https://me:p@{SECRET}@example.org/v1",
        f"openai:m@https://example.org/v1?api-version=1&subscription-key={SECRET}",
        f"header=X-Api-Key: {SECRET}",
        f'extra_body={{"headers": {{"X-Custom": "Bearer {SECRET}"}}}}',
        f'extra_body={{"api_key": "{SECRET}",}}',
    ],
)
def test_a_secret_is_masked_in_a_typed_value(text):
    assert SECRET not in masked(text)


def test_a_key_is_masked_by_its_form_and_as_a_number():
    key = "sk-proj-" + "a1" * 12
    assert masked({"user": key, "pin_token": 12345678}) == {"user": "***", "pin_token": "***"}


def test_a_prompt_that_shows_a_json_field_named_key_is_stored_as_it_was_typed(tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", SECRET)
    prompt = 'Reply as JSON, like {"key": "answer"}. See https://example.org/?token=5'
    write_config(tmp_path / "config.yaml", {"system_prompt": f"{prompt} {SECRET}"})
    assert yaml.safe_load((tmp_path / "config.yaml").read_text())["system_prompt"] == f"{prompt} ***"


def test_other_settings_are_stored_as_they_were_typed():
    typed = {
        "api_key_env": "MY_KEY",
        "max_tokens": 5,
        "max_tokens_field": "max_completion_tokens",
        "tokenizer": "ko-mecab",
        "column": ["answer_key=gold", "id=key"],
        "extra_body": '{"eos_token":  "</s>", "stop_token_ids": [1], "top_k": 1}',
        "system_prompt": "Key: answer briefly.",
    }
    assert masked(typed) == typed


def test_a_secret_that_was_given_is_hidden_where_a_server_quotes_it(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY_2", "from-the-environment")
    remember_secrets({"extra_body": '{"auth": {"user_id": "from-an-argument"}}'})
    assert redact("Bad: from-the-environment, from-an-argument") == "Bad: ***, ***"
