"""Rules proposed from a build's edits and failures, and tried on cases that they were not learned from.

No proposal applies until a person accepts it.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from kobench.backends.specs import is_paid
from kobench.core import storage
from kobench.core.builds import Build
from kobench.core.errors import BadReply, InputError, KobenchError, warn
from kobench.core.hashing import fingerprint
from kobench.core.items import Item
from kobench.curation.agents import Agents
from kobench.curation.driver import Builder, lost_calls
from kobench.curation.rules.cases import (
    FEWEST_CASES,
    Case,
    Cause,
    TranslatedRow,
    case_of,
    evident_causes,
    learn_trigger,
    translated_rows,
)
from kobench.curation.rules.rulebook import (
    FILE_NAME,
    Pattern,
    Rule,
    Rulebook,
    Trigger,
    accepted_rules,
    rulebook_of,
    text_hash,
    text_of,
)
from kobench.curation.settings import BuildSettings
from kobench.curation.translated import pipeline
from kobench.curation.translated.translate import Translator
from kobench.data.yaml_files import read_yaml
from kobench.languages.detect import language_name

PROPOSED = "proposed-rules.yaml"
# A rule's examples are paid for with every row that it fires for.
_MOST_EXAMPLES = 2
# A third of a cause's cases are held back, up to this many.
_MOST_HELD_BACK = 5
_MOST_CASES_TO_GROUP, _MOST_CASES_TO_LEARN_FROM = 60, 12
# A row is audited, translated and criticized.
_CALLS_A_ROW = 3


class ProposedRules(Rulebook):
    """The contents of proposed-rules.yaml."""

    # The ids of the rules that mended none of their held-back cases. `accept --all` leaves these out.
    failed_trial: tuple[str, ...] = ()


@dataclass(frozen=True)
class RuleTrial:
    """How a rule did on cases that it was not learned from."""

    held_back: int
    # Of those, how many its condition picks out, and how many lose the fault when translated under it.
    # `mended` is None where no model was there to translate them.
    matched: int
    mended: int | None

    @property
    def failed(self) -> bool:
        return self.held_back > 0 and (self.matched == 0 or self.mended == 0)

    def __str__(self) -> str:
        if not self.held_back:
            return "Not tried: it needs one more case, to hold back."
        matched = f"Its condition matches {self.matched} of {self.held_back} held-back case(s)"
        if self.mended is None:
            return f"{matched}. With --llm, those are also translated again."
        return f"{matched}, and translating again under it mends {self.mended}."


@dataclass(frozen=True)
class Proposal:
    """A rule for one cause, with the evidence that a person needs to accept it."""

    rule: Rule
    cases: tuple[Case, ...]
    # The unreviewed rows that accepting it would have translated again.
    rows: tuple[TranslatedRow, ...]
    trial: RuleTrial


@dataclass(frozen=True)
class Proposals:
    """The proposals for a build, the strongest first, and the cases for which no rule was found."""

    proposals: list[Proposal]
    unexplained: list[Case]


async def propose_rules(build: Build, flags: Mapping[str, Any] | None = None) -> Proposals:
    """Group a build's edits and failures by cause, and write a tried rule for each to proposed-rules.yaml.

    The agents are those that `flags` name, or else the build's own if they cost nothing. Without agents,
    only evident causes are found.
    """
    manifest, flags = build.manifest(), dict(flags or {})
    if manifest.kind != "translated" or "compose" in manifest.settings:
        raise InputError(f"{build.folder} was not translated, so it has no rulebook.")
    settings = BuildSettings.of_build(build, **flags)
    names_a_model = "llm" in flags
    # The build's arguments and servers belong to its own model.
    agents_settings = settings
    if names_a_model and flags["llm"] != manifest.settings.get("llm"):
        agents_settings = BuildSettings.of(flags | {"out": build.folder})
    async with Builder(replace(agents_settings, language=manifest.language)) as builder:
        builder.claim()
        rulebook = rulebook_of(settings, manifest.source_language)
        learner = _Learner(translated_rows(build), rulebook, accepted_rules(build.folder))
        try:
            if not names_a_model and settings.max_calls is None and _has_paid_agents(builder):
                raise InputError(f"Its calls are paid for. To allow them, add --llm {settings.llm}.")
            result = await replace(learner, agents=builder.agents, critic=builder.critic).propose()
        except KobenchError as error:
            if names_a_model:
                raise
            warn(f"The build's model could not be asked, so only evident causes were looked for. {error}")
            result = await learner.propose()
        proposed = ProposedRules(
            version=1,
            language=manifest.language,
            rules=tuple(proposal.rule for proposal in result.proposals),
            failed_trial=tuple(proposal.rule.id for proposal in result.proposals if proposal.trial.failed),
        )
        proposed.save(build.folder / PROPOSED, "Proposals: edit them here, then run `kobench rules accept`.")
    return result


def _has_paid_agents(builder: Builder) -> bool:
    roles = (builder.agents, builder.critic)
    return bool(builder.settings.price) or any(is_paid(role.model) for role in roles if role)


def accept_rules(build: Build, ids: tuple[str, ...] | None) -> tuple[Rule, ...]:
    """Add proposals to the build's rules. Without `ids`, take all but those that failed their trial.

    The rules are told which rows have been reviewed, so that a rebuild leaves those as they are.
    """
    path = build.folder / PROPOSED
    if not path.is_file():
        raise InputError(f"{build.folder} has no proposals. Run `kobench rules propose` first.")
    with storage.locked(build.folder):
        proposed = read_yaml(path, ProposedRules)
        known = [rule.id for rule in proposed.rules]
        if not known:
            raise InputError(f"{path} is empty: `kobench rules propose` found nothing to suggest.")
        if unknown := set(ids or ()) - set(known):
            raise InputError(f"{path} has no rule {min(unknown)!r}. It has: {', '.join(known)}.")
        wanted = set(known) - set(proposed.failed_trial) if ids is None else set(ids)
        if not wanted:
            raise InputError(f"Every rule in {path} failed its trial. To accept one anyway, name it.")
        reviewed = [row for row in translated_rows(build).values() if row.is_reviewed]
        chosen = tuple(_sparing(rule, reviewed) for rule in proposed.rules if rule.id in wanted)
        rulebook = Rulebook(version=1, language=build.manifest().language, rules=accepted_rules(build.folder))
        heading = "Rules accepted for this build. They apply on top of the language's rulebook."
        rulebook.extended(chosen).save(build.folder / FILE_NAME, heading)
    return chosen


def rows_to_redo(build: Build, rules: Sequence[Rule]) -> list[TranslatedRow]:
    """List the rows that must be translated again under these rules."""
    return [row for row in translated_rows(build).values() if any(_redoes(rule, row) for rule in rules)]


def _redoes(rule: Rule, row: TranslatedRow) -> bool:
    return row.by_agent and not row.is_reviewed and rule.when.holds_for(row.source)


async def check_redo(settings: BuildSettings, rows: int) -> None:
    """Refuse a rebuild that would cost money, or would translate more than this many rows. Nothing is called.

    A cap on the calls is consent to pay for them.
    """
    async with Builder(settings) as builder:
        estimate = pipeline.estimate(builder)
        if estimate.llm_calls > _CALLS_A_ROW * rows:
            raise InputError(f"The source, the settings or kobench have changed since the build.\n{estimate}")
        if settings.max_calls is None and pipeline.paid_calls(builder, estimate):
            raise InputError(f"The calls are paid for.\n{estimate}")


def _sparing(rule: Rule, reviewed: Sequence[TranslatedRow]) -> Rule:
    """Keep a rule from firing for reviewed rows, apart from those that were translated under it."""
    spared = {
        text_hash(row.source)
        for row in reviewed
        if rule.when.holds_for(row.source) and rule.id not in row.draft.facts.rules
    }
    return rule.replace(when=rule.when.replace(except_reviewed=tuple(sorted(spared))))


class SharedFault(BaseModel):
    """A fault, and the numbers of the cases that have it."""

    fault: str
    cases: list[int]


class Grouping(BaseModel):
    """The reply of the agent that groups cases by cause."""

    causes: list[SharedFault]


class Guidance(BaseModel):
    """The reply of the agent that writes a rule."""

    guidance: str
    pattern: Pattern = ""


class FaultCheck(BaseModel):
    """The reply of the agent that looks for an old fault in a new translation."""

    has_fault: bool


@dataclass(frozen=True)
class _Learner:
    """Makes the proposals for one build."""

    rows: dict[str, TranslatedRow]
    rulebook: Rulebook
    accepted: tuple[Rule, ...]
    agents: Agents | None = None
    critic: Agents | None = None

    async def propose(self) -> Proposals:
        cases = [case for row in self.rows.values() if (case := case_of(row))]
        accepted_ids = {rule.id for rule in self.accepted}
        causes = evident_causes(cases, self.rulebook.language)
        proposals = await self._proposals([cause for cause in causes if _rule_id(cause) not in accepted_ids])
        answered = {text for rule in self.accepted for text in rule.when.except_reviewed}
        rest = [case for case in _unexplained(cases, proposals) if text_hash(case.source) not in answered]
        if self.agents and len(rest) >= FEWEST_CASES:
            proposals += await self._proposals(await self._causes_by_agent(rest, self.agents))
        proposals.sort(key=lambda proposal: (proposal.trial.failed, -len(proposal.cases)))
        return Proposals(proposals, _unexplained(rest, proposals))

    async def _causes_by_agent(self, cases: list[Case], agents: Agents) -> list[Cause]:
        causes = []
        # Cases with like notes are put together, in case there are too many for one request.
        cases = sorted(cases, key=lambda case: case.note)
        for start in range(0, len(cases), _MOST_CASES_TO_GROUP):
            batch = dict(enumerate(cases[start : start + _MOST_CASES_TO_GROUP], 1))
            shown = [{"number": number, **_shown(case)} for number, case in batch.items()]
            grouping = await agents.ask("rules/group", self._payload(cases=shown), Grouping)
            for shared in grouping.causes:
                members = tuple(batch.pop(number) for number in shared.cases if number in batch)
                if len(members) >= FEWEST_CASES:
                    name = ("learned", *sorted(text_hash(case.source) for case in members))
                    causes.append(Cause(name, shared.fault, members))
        return causes

    async def _proposals(self, causes: list[Cause]) -> list[Proposal]:
        proposals = [await self._proposal(cause) for cause in causes]
        return [proposal for proposal in proposals if proposal]

    async def _proposal(self, cause: Cause) -> Proposal | None:
        """Learn a rule from most of a cause's cases, and try it on the others."""
        shuffled = sorted(cause.cases, key=lambda case: text_hash(case.source))
        count = min(max(1, len(shuffled) // 3), _MOST_HELD_BACK)
        held_back = shuffled[:count]
        rule = await self._rule(cause, shuffled[count:], held_back)
        if rule is None and len(shuffled) == FEWEST_CASES:
            # One case alone may show no condition, and then the second cannot be spared.
            held_back = []
            rule = await self._rule(cause, shuffled, held_back)
        if rule is None:
            return None
        rows = tuple(row for row in self.rows.values() if _redoes(rule, row))
        return Proposal(rule, cause.cases, rows, await self._trial(rule, cause, held_back))

    async def _rule(self, cause: Cause, cases: list[Case], held_back: list[Case]) -> Rule | None:
        trigger: Trigger | None
        if cause.shows_in is None:
            guidance, trigger = await self._written_by_agent(cases)
        else:
            guidance, trigger = cause.description, self._trigger(cause, cases, held_back)
        if trigger is None:
            return None
        examples = tuple(case.example for case in cases if case.wrong)[:_MOST_EXAMPLES]
        return Rule(id=_rule_id(cause), action="adapt", when=trigger, guidance=guidance, examples=examples)

    def _trigger(self, cause: Cause, cases: list[Case], held_back: list[Case]) -> Trigger | None:
        """Find an evident cause's condition. Unreviewed drafts that show the fault are evidence too."""
        usual = cause.usual_trigger
        if usual and all(usual.holds_for(case.source) for case in cases):
            return usual
        assert cause.shows_in
        unseen = {case.source.source_id for case in held_back}
        rows = {id: row for id, row in self.rows.items() if id not in unseen}
        faulty = {case.source.source_id for case in cases}
        faulty |= {id for id, row in rows.items() if not row.is_reviewed and cause.shows_in(row.draft)}
        return learn_trigger([row.source for row in rows.values()], faulty)

    async def _written_by_agent(self, cases: list[Case]) -> tuple[str, Trigger]:
        assert self.agents
        cases = cases[:_MOST_CASES_TO_LEARN_FROM]

        def check(reply: Guidance) -> None:
            if not reply.guidance.strip():
                raise BadReply("`guidance` is empty.")
            if not any(Trigger(pattern=reply.pattern).holds_for(case.source) for case in cases):
                raise BadReply("`pattern` matches no case's `source`.")

        payload = self._payload(cases=list(map(_shown, cases)))
        reply = await self.agents.ask("rules/write", payload, Guidance, check)
        return reply.guidance, Trigger(pattern=reply.pattern)

    async def _trial(self, rule: Rule, cause: Cause, held_back: list[Case]) -> RuleTrial:
        matched = [case for case in held_back if rule.when.holds_for(case.source)]
        if self.agents is None:
            return RuleTrial(len(held_back), len(matched), mended=None)
        translator = Translator(self.rulebook.extended((rule,)), self.agents, self.critic)
        outcomes = await asyncio.gather(*(translator.translate(case.source) for case in matched))
        mended = 0
        for case, outcome in zip(matched, outcomes, strict=True):
            # A lost call says nothing about the rule, and must not fail its trial.
            if lost := lost_calls(outcome):
                raise KobenchError(lost[0])
            if isinstance(outcome, Item) and not outcome.is_untranslated:
                mended += not await self._has_fault(outcome, cause, case)
        return RuleTrial(len(held_back), len(matched), mended)

    async def _has_fault(self, translation: Item, cause: Cause, case: Case) -> bool:
        if cause.shows_in:
            return cause.shows_in(translation)
        assert self.critic
        text = "\n".join([text_of(translation), *translation.answer_texts])
        payload = self._payload(fault=cause.description, **_shown(case), translation=text)
        return (await self.critic.ask("rules/judge", payload, FaultCheck)).has_fault

    def _payload(self, **fields: Any) -> dict[str, Any]:
        return {"language": language_name(self.rulebook.language), **fields}


def _rule_id(cause: Cause) -> str:
    return f"{cause.name[0].replace('_', '-')}-{fingerprint(cause.name)[:4]}"


def _shown(case: Case) -> dict[str, str]:
    """Lay out a case for an agent."""
    fields = {**case.example.model_dump(), "note": case.note}
    return {name: text for name, text in fields.items() if text}


def _unexplained(cases: list[Case], proposals: list[Proposal]) -> list[Case]:
    explained = {case.source.source_id for proposal in proposals for case in proposal.cases}
    return [case for case in cases if case.source.source_id not in explained]
