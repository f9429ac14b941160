"""The one rule for what is a secret, and how it is kept out of everything that is shown or saved."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

MASK = "***"

# Matched against a name's words, in lower case and joined by underscores.
_SECRET_NAME = re.compile(
    r"(keys?|token|secrets?|passwords?|passwd|passphrase|credentials?)(_|$)"
    r"|(api|access|auth)_?tokens$|(^|_)(auth|authorization|bearer|cookies?|jwt|pass|sig)$|_pwd$"
    r"|^x_\w*signature$"
)
# The name of a key's variable or file, a tokenizer's special tokens, and a benchmark's answer key.
_HARMLESS_NAME = re.compile(
    r"_(env|file|path|dir|field)$|(^|_)(eos|bos|pad|unk|sep|stop|audio|image|max|min)_token"
    r"|(^|_)answer_keys?$"
)
_WORD_BREAK = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z0-9])(?=[A-Z])")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_QUERY_PARAMETER = re.compile(r"(?<=[?&])([\w.-]+)=[^&\s'\"]+")
# NAME=VALUE, or a header. A sentence such as "Key: be brief." is neither.
_NAMED_VALUE = re.compile(r"([\w.-]+)(=|: (?=(?:Bearer |Basic )?\S+$))(.*)", re.DOTALL)
_JSON_FIELD = re.compile(r"""["']([\w.-]+)["']\s*:\s*["']([^"']+)""")
_HEADER_VALUE = re.compile(r"Basic [\w.~+/=-]{16,}|Bearer \S+")
# The form of OpenAI's, Anthropic's, Google's and Hugging Face's keys, which are masked under any name.
_KEY = re.compile(r"\b(?:sk-[\w-]{20,}|AIza[\w-]{35}|hf_[A-Za-z0-9]{30,})")
# A shorter value would be found inside ordinary words.
_SHORTEST_SECRET = 6

_known_secrets: set[str] = set()


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """Say whether a variable, setting, header or URL parameter of this name holds a secret."""
    words = _WORD_BREAK.sub("_", name).lower()
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)


def redact(text: str) -> str:
    """Remove secrets from free text, such as a model's spec or an error in which a server quotes the key."""
    text = _JSON_FIELD.sub(_masked_field, without_known_keys(text))
    return _QUERY_PARAMETER.sub(_masked_parameter, _URL_CREDENTIALS.sub("", text))


def without_known_keys(text: str) -> str:
    """Remove only what is certainly a key. This is for a prompt, where `"key": "value"` is an example."""
    in_environment = {os.environ[name].strip() for name in os.environ if is_secret_name(name)}
    for secret in sorted(_known_secrets | in_environment, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    return _KEY.sub(MASK, text)


def masked(settings: Any) -> Any:
    """Copy settings for storing, with every secret in them replaced by `MASK`.

    It looks inside mappings, lists, `NAME=VALUE` texts, JSON texts and URLs, at any depth. What holds no
    secret comes back equal, except that a tuple becomes a list.
    """
    return _masked(settings, is_secret=False)


def remember_secrets(settings: Any) -> None:
    """Have `redact` hide the secrets in these settings from now on, wherever they turn up."""
    _known_secrets.update(_secrets_in(settings, is_secret=False))


def _masked(value: Any, is_secret: bool) -> Any:
    if isinstance(value, Mapping):
        return {name: _masked(inner, is_secret or is_secret_name(str(name))) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(inner, is_secret) for inner in value]
    if is_secret and isinstance(value, int) and len(str(value)) >= _SHORTEST_SECRET:
        return MASK
    if not isinstance(value, str) or not value:
        return value
    if is_secret or _HEADER_VALUE.fullmatch(value):
        return MASK
    parsed = _json_inside(value)
    if parsed is not None:
        cleaned = _masked(parsed, is_secret=False)
        return value if cleaned == parsed else json.dumps(cleaned, ensure_ascii=False)
    named = _NAMED_VALUE.fullmatch(value)
    if named:
        name, separator, inner = named.groups()
        return f"{name}{separator}{_masked(inner, is_secret_name(name))}"
    return redact(value)


def _secrets_in(value: Any, is_secret: bool) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _secrets_in(inner, is_secret or is_secret_name(str(name)))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _secrets_in(inner, is_secret)
    elif isinstance(value, str) and is_secret:
        yield value.removeprefix("Bearer ").strip()
    elif isinstance(value, str):
        yield from _secrets_in(_json_inside(value), is_secret=False)


def _json_inside(text: str) -> Any:
    """Parse a text that holds a JSON object, list or string. Any other text gives None."""
    if not text.lstrip().startswith(("{", "[", '"')):
        return None
    try:
        return json.loads(text)
    except ValueError:
        return None


def _masked_parameter(parameter: re.Match[str]) -> str:
    if is_secret_name(parameter[1]):
        return f"{parameter[1]}={MASK}"
    return parameter[0]


def _masked_field(field: re.Match[str]) -> str:
    if is_secret_name(field[1]):
        return field[0].removesuffix(field[2]) + MASK
    return field[0]
