"""A digest of the rules that read replies, for a score's signature."""

import re
from functools import cache
from pathlib import Path

from kobench.core.hashing import fingerprint
from kobench.languages.language import get_language

_PACKAGE = Path(__file__).parent
# A docstring, a comment on a line of its own, or a comment after code. Python's own parser would take ten
# times as long, and its output differs between versions.
_COMMENTARY = re.compile(r'(?:\A|(?<=:\n)) *""".*?"""|^ *#[^\n]*|  # [^\n]*', re.MULTILINE | re.DOTALL)


def rules_digest(language: str, *modules: str) -> str:
    """Hash the rules that read a language: the shared ones, its own, English's and those in `modules`.

    Comments and docstrings do not count, and neither do the rules of any other language.
    """
    folders = [_folder_digest(name) for name in ("", "en", language)]
    files = [_file_digest(Path(module)) for module in modules]
    return fingerprint(folders, files, get_language(language).pack_digest)[:8]


@cache
def _folder_digest(name: str) -> str:
    folder = _PACKAGE / name
    paths = folder.rglob("*.*") if name else folder.glob("*.*")
    return fingerprint(sorted(_file_digest(path) for path in paths if path.suffix in (".py", ".yaml")))


@cache
def _file_digest(path: Path) -> str:
    rules = _COMMENTARY.sub("", path.read_text(encoding="utf-8"))
    return fingerprint(" ".join(rules.split()))
