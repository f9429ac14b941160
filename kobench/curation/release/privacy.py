"""Keeps people's addresses and this machine's folders out of a release."""

import re
from dataclasses import dataclass, field
from typing import Any

from kobench.core.errors import redact
from kobench.core.items import Item

_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]+@(?!https?:)[^\W\d][\w-]*(?:\.[\w-]+)+|(?<![\w.+-])[\w.+-]+@localhost\b"
)
_FOLDERS = re.compile(
    r"(?:(?<![\w/.<)])(?:~|\.\.?)?/|\b[A-Za-z]:[\\/])(?:[^\s/\\'\"]+(?: [^\s/\\'\"]+)?[\\/])+"
)
_SERVER = re.compile(r"@?https?://\S+")


@dataclass
class Anonymizer:
    """Gives each reviewer one number for the whole release."""

    _numbers: dict[str, int] = field(default_factory=dict)

    def item(self, item: Item) -> Item:
        """Only the records about an item are changed, never what it asks or answers."""
        for name in item.review.reviewers if item.review else ():
            self._alias(name)
        records = item.model_dump(mode="json", include={"history", "flags", "review"})
        cleaned = self.value(records) | {"metadata": self.value(item.metadata, keep_links=True)}
        if item.check:
            cleaned["check"] = item.check.replace(asr=self.text(item.check.asr))
        cleaned["turns"] = [
            turn.replace(check=turn.check.replace(asr=self.text(turn.check.asr))) if turn.check else turn
            for turn in item.turns
        ]
        return Item.model_validate(dict(item) | cleaned)

    def value(self, value: Any, keep_links: bool = False) -> Any:
        if isinstance(value, dict):
            return {key: self.value(member, keep_links) for key, member in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(member, keep_links) for member in value]
        return self.text(value, keep_links) if isinstance(value, str) else value

    def text(self, text: str, keep_links: bool = False) -> str:
        if text in self._numbers:
            return self._alias(text)
        if not keep_links:
            text = _SERVER.sub("", redact(text))
        return _FOLDERS.sub("", _EMAIL.sub(lambda found: self._alias(found[0]), text))

    def _alias(self, name: str) -> str:
        return f"person-{self._numbers.setdefault(name, len(self._numbers) + 1)}"
