"""YAML as people write it: in any usual encoding, and with each value kept as it was typed."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from kobench.core.errors import InputError
from kobench.core.storage import Model, describe
from kobench.data.tables import limits
from kobench.data.tables.text import whole_text

_TAG = "tag:yaml.org,2002:"
_FENCE = re.compile(r"\A(\s*)```\w*(.*)^```\s*\Z", re.DOTALL | re.MULTILINE)
_WHOLE_NUMBER = re.compile(r"0|-?[1-9]\d{0,99}")
_FRACTION = re.compile(r"-?\d+\.\d+")
_YAML_FIXES = {
    "blank": ". Fill it in, or delete the line.",
    "missing": ". Add it.",
    "extra_forbidden": ". Check the key's spelling and indent.",
    "string_type": ". Put it in quotes.",
}


class _AsTypedLoader(yaml.SafeLoader):
    """A safe YAML loader that never turns what was typed into another value."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """Choose a value's type, keeping as text whatever YAML would change.

        YAML 1.1 reads `no` as false, `010` as 8, `1:30` as 90 and `1.10` as 1.1. A record's field turns
        such text into a number or a truth value if it is one.
        """
        tag = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        match tag.removeprefix(_TAG):
            case "bool":
                as_typed = value.lower() in ("true", "false")
            case "int":
                as_typed = bool(_WHOLE_NUMBER.fullmatch(value))
            case "float":
                as_typed = bool(_FRACTION.fullmatch(value)) and repr(float(value)) == value
            case name:
                as_typed = name not in ("timestamp", "value")
        return tag if as_typed else f"{_TAG}str"


@dataclass(frozen=True)
class Document:
    """A YAML file's value, with the nodes that say on which line each part of it stands."""

    value: Any
    root: yaml.Node

    def line_of(self, steps: Sequence[str | int]) -> int:
        """Find the line of the value that these keys and positions lead to, or of the nearest above it."""
        node, line = self.root, self.root.start_mark.line
        for step in steps:
            if isinstance(node, yaml.MappingNode):
                matches = [(key, value) for key, value in node.value if key.value == str(step)]
            elif isinstance(node, yaml.SequenceNode):
                matches = [(member, member) for index, member in enumerate(node.value) if index == step]
            else:
                break
            if not matches:
                break
            line, node = matches[-1][0].start_mark.line, matches[-1][1]
        return int(line) + 1


def load_yaml(path: Path) -> Document:
    """Read a YAML file of any shape. A syntax error names its line."""
    if not path.is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}. Check the path.")
    return parse_yaml(whole_text(path, limits.YAML_CHARACTERS), path)


def parse_yaml(text: str, path: Path) -> Document:
    """Parse YAML text. `path` names it in errors."""
    # Text pasted from a web page or a chat has no-break spaces, which YAML does not take for spaces.
    text = _FENCE.sub(r"\1\2", unicodedata.normalize("NFC", text).replace("\u00a0", " "))
    try:
        loader = _AsTypedLoader(text)
        root = loader.get_single_node()
        if root is None:
            raise InputError(f"{path} is empty. Write its settings as `key: value` lines.")
        _check(root, path)
        return Document(loader.construct_document(root), root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        start = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
        cause = f"{error.context}{start}, {error.problem}" if error.context else error.problem
        raise InputError(
            f"{path}, line {line} is not valid YAML ({cause}). "
            "Indent with spaces, and put 'single quotes' around text with a colon or a backslash."
        ) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{path}, line {line} has a control character. Delete it.") from None
    except RecursionError:
        raise _too_deep(str(path)) from None
    except (ValueError, LookupError, AttributeError):
        raise InputError(f"{path} has a value that does not fit its `!!` tag. Delete the tag.") from None


def _check(root: yaml.Node, path: Path) -> None:
    """Refuse repeated keys, deep nesting, and aliases that stand for more than memory holds."""
    waiting, size = [(root, 0)], 0
    while waiting:
        node, depth = waiting.pop()
        size += 1 + len(node.value)
        if size > limits.YAML_EXPANDED_CHARACTERS:
            raise InputError(
                f"{path} expands to more than the limit of {limits.YAML_EXPANDED_CHARACTERS:,} characters. "
                "Use fewer `*` aliases."
            )
        if isinstance(node, yaml.ScalarNode):
            continue
        if depth > limits.NESTING:
            raise _too_deep(f"{path}, line {node.start_mark.line + 1}")
        members = node.value
        if isinstance(node, yaml.MappingNode):
            _check_keys(node, path)
            members = [member for pair in node.value for member in pair]
        waiting += ((member, depth + 1) for member in members)


def _check_keys(mapping: yaml.MappingNode, path: Path) -> None:
    """Refuse a key that appears twice, of which YAML would silently keep the last."""
    seen = set()
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode) and key.tag != f"{_TAG}merge":
            if key.value in seen:
                raise InputError(
                    f"{path}, line {key.start_mark.line + 1}: the key {key.value[:80]!r} appears twice. "
                    "Join the two, or delete one."
                )
            seen.add(key.value)


def _too_deep(place: str) -> InputError:
    return InputError(f"{place} is nested deeper than the limit of {limits.NESTING} levels. Flatten it.")


def read_yaml(path: Path, model: type[Model]) -> Model:
    """Read a YAML file as a record of this model. An error names the line and the fix."""
    document = load_yaml(path)
    if not isinstance(document.value, dict):
        raise InputError(f"{path} holds no settings. Write them as `key: value` lines.")
    try:
        return model.model_validate(document.value)
    except ValidationError as error:
        problem = error.errors()[0]
        place = f"{path}, line {document.line_of(problem['loc'])}" if problem["loc"] else path
        fix = _YAML_FIXES.get("blank" if problem["input"] is None else problem["type"], "")
        raise InputError(f"{place}: {describe(error)}{fix}") from None
