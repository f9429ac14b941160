"""The Korean morphological analyzer."""

import threading
from functools import cache
from typing import Any

_LOADING = threading.Lock()


def kiwi() -> Any:
    """The one shared Kiwi. It takes seconds and hundreds of megabytes to load, so only on first use."""
    with _LOADING:
        return _load()


@cache
def _load() -> Any:
    from kiwipiepy import Kiwi

    # The dictionary of multi-word names only slows loading, and would glue words together.
    analyzer = Kiwi(load_multi_dict=False)
    analyzer.tokenize("가")  # Kiwi finishes loading on its first text; keep that under the lock.
    return analyzer
