"""A digest of the rules that read replies, for a score's signature."""

import hashlib
import re
from functools import cache
from pathlib import Path

from kobench.core.hashing import fingerprint

_PACKAGE = Path(__file__).parent
# A docstring, a comment on a line of its own, or a comment after code. Python's own parser would take ten
# times as long, and its output differs between versions.
_COMMENTARY = re.compile(r'(?:\A|(?<=:\n)) *""".*?"""|^ *#[^\n]*|  # [^\n]*', re.MULTILINE | re.DOTALL)


def rules_digest(language: str) -> str:
    """Eight hex digits that change with the shared rules, the language's own and English's.

    Comments and docstrings do not count, and neither do the rules of any other language.
    """
    return fingerprint(language, [_folder_digest(name) for name in ("", "en", language)])[:8]


@cache
def _folder_digest(name: str) -> str:
    folder = _PACKAGE / name
    paths = folder.rglob("*.*") if name else folder.glob("*.*")
    digest = hashlib.sha256()
    for path in sorted(paths, key=Path.as_posix):
        if path.suffix in (".py", ".yaml"):
            rules = _COMMENTARY.sub("", path.read_text(encoding="utf-8"))
            digest.update(" ".join(rules.split()).encode())
    return digest.hexdigest()
