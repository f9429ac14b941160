"""What a model written outside kobench needs. See docs/extending.md."""

from kobench.backends.base import Message, Model, ModelSettings, Reply, Request
from kobench.core.errors import CallFailed, RateLimited, Stopped, TryAgain
from kobench.core.scheduler import Lane

__all__ = [
    "CallFailed",
    "Lane",
    "Message",
    "Model",
    "ModelSettings",
    "RateLimited",
    "Reply",
    "Request",
    "Stopped",
    "TryAgain",
]
