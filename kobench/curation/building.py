"""From settings to a finished build, whichever its kind."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from kobench.core.errors import InputError
from kobench.curation.costs import BuildEstimate
from kobench.curation.driver import Builder, Plan, Progress, Summary
from kobench.curation.faithfulness import altered, memory, position
from kobench.curation.native import pipeline as native
from kobench.curation.rules.rulebook import own_rulebook_path
from kobench.curation.settings import BuildSettings
from kobench.curation.translated import pipeline as translated

_PLANS: dict[str, Callable[[Builder], Awaitable[Plan[Any]]]] = {
    "translated": translated.plan,
    "native": native.plan,
    "altered": altered.plan,
    "position": position.plan,
    "memory": memory.plan,
}


async def run_build(settings: BuildSettings, on_progress: Progress = lambda *_: None) -> Summary:
    """Make or update the build that the settings describe."""
    users_rulebook = own_rulebook_path(settings.target)
    if settings.source and not settings.rules and users_rulebook.is_file():
        settings = replace(settings, rules=users_rulebook)
    async with Builder(settings, on_progress) as builder:
        plan = _PLANS[settings.compose or ("native" if settings.corpus else "translated")]
        return await builder.run(await plan(builder))


async def estimate(settings: BuildSettings) -> BuildEstimate:
    """Count the calls that the build still needs, without making any."""
    if settings.compose:
        raise InputError("--dry-run does not estimate a composed set. Cap it with --max-calls.")
    async with Builder(settings) as builder:
        return native.estimate(builder) if settings.corpus else translated.estimate(builder)
