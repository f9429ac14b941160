"""Keeps people's addresses and this machine's folders out of a release."""

import re
from dataclasses import dataclass, field
from typing import Any

from kobench.core.hashing import fingerprint
from kobench.core.items import Item
from kobench.core.secrets import redact

_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]+@(?!https?:)[^\W\d][\w-]*(?:\.[\w-]+)+|(?<![\w.+-])[\w.+-]+@localhost\b"
)
# The folders of a path within a text: from a root, a drive, a share or a file: URL, up to the last separator.
_ROOT = r"file://[\w.-]*/|(?<![\w/.<)])(?:~|\.\.?)?/|\b[A-Za-z]:[\\/]|\\\\(?=\w)"
_FOLDERS = re.compile(rf"(?:{_ROOT})(?:[^\s/\\'\"]+(?: [^\s/\\'\"]+){{0,3}}[\\/])+")
# The folders of a text that is a path and nothing else, or a model's spec with one. These may have any name.
_FOLDERS_OF_WHOLE = re.compile(
    r"\A((?:[\w-]{2,}:)?)(?:/(?=[^\s/])|[A-Za-z]:[\\/])(?:[^/\\\n]+[\\/])*(?=[^\s/\\])"
)
_SERVER = re.compile(r"@?https?://\S+")


@dataclass
class Anonymizer:
    """Takes names, addresses and folders out of records. Each reviewer gets one number for the release."""

    _numbers: dict[str, int] = field(default_factory=dict)

    def item(self, item: Item) -> Item:
        """Clean the records about an item. What it asks and answers is never changed."""
        for name in item.review.reviewers if item.review else ():
            self._alias(name)
        records = item.model_dump(mode="json", include={"history", "flags", "review"})
        cleaned = self.value(records) | {"metadata": self.value(item.metadata, keep_links=True)}
        cleaned |= {
            name: _name_without_folders(getattr(item, name)) for name in ("id", "source_id", "subset")
        }
        if item.voice:
            cleaned["voice"] = self.text(item.voice)
        if item.check:
            cleaned["check"] = item.check.replace(asr=self.text(item.check.asr))
        cleaned["turns"] = [
            turn.replace(check=turn.check.replace(asr=self.text(turn.check.asr))) if turn.check else turn
            for turn in item.turns
        ]
        return Item.model_validate(dict(item) | cleaned)

    def value(self, value: Any, keep_links: bool = False) -> Any:
        """Clean every text in a JSON value. `keep_links` leaves web addresses in."""
        if isinstance(value, dict):
            return {
                self.value(key, keep_links): self.value(member, keep_links) for key, member in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.value(member, keep_links) for member in value]
        return self.text(value, keep_links) if isinstance(value, str) else value

    def text(self, text: str, keep_links: bool = False) -> str:
        if text in self._numbers:
            return self._alias(text)
        if not keep_links:
            text = _SERVER.sub("", redact(text))
        text = _EMAIL.sub(lambda address: self._alias(address[0]), text)
        return _FOLDERS.sub("", _FOLDERS_OF_WHOLE.sub(r"\1", text))

    def _alias(self, name: str) -> str:
        return f"person-{self._numbers.setdefault(name, len(self._numbers) + 1)}"


def _name_without_folders(name: str) -> str:
    """Shorten an id that is a file's whole path. A hash of the folders keeps two such ids apart."""
    folders = _FOLDERS_OF_WHOLE.match(name)
    return f"{fingerprint(folders[0])[:6]}-{name[folders.end() :]}" if folders else name
