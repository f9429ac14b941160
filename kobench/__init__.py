"""Build non-English speech benchmarks and evaluate speech language models on them."""

from typing import TYPE_CHECKING, Any

from kobench.core.errors import KobenchError

if TYPE_CHECKING:
    from kobench.api import compare, curate, evaluate, gap, leaderboard, load_benchmark, score

__version__ = "0.2.0"
__all__ = ["KobenchError", "compare", "curate", "evaluate", "gap", "leaderboard", "load_benchmark", "score"]


def __getattr__(name: str) -> Any:
    # The API is imported on first use, so that the command line starts quickly.
    if name not in __all__:
        raise AttributeError(f"module 'kobench' has no attribute {name!r}")
    from kobench import api

    return getattr(api, name)
