"""Agents: a model is given instructions and an item as JSON, and its reply must fit a schema."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from kobench.backends.base import CappedRequest, Message, ModelSettings, Reply
from kobench.backends.calls import honours_settings, preflight
from kobench.backends.specs import model_name, open_agent_model
from kobench.core.content import content_path
from kobench.core.errors import BadReply, CallFailed
from kobench.core.hashing import fingerprint
from kobench.core.scheduler import Scheduler
from kobench.core.storage import describe
from kobench.core.usage import Usage
from kobench.languages.replies import strip_reasoning

Output = TypeVar("Output", bound=BaseModel)
_LEAST_TOKENS = 256
_MOST_TOKENS = 8192
_LOOP_CHARACTERS = 48
# Kept in the cache beside an agent's output.
_ABOUT_THE_REPLY = ("served_model", "input_tokens", "output_tokens", "dropped")


class RanOn(CallFailed):
    """A model wrote until the token limit before it had given one good reply to that prompt."""


@dataclass(frozen=True)
class AgentTask(Generic[Output]):
    """One question for an agent."""

    # The files under `curation/prompts/` that make its instructions, joined by `+`.
    prompt: str
    # Items reach an agent only here, as JSON in a message of their own, and never in its instructions.
    payload: dict[str, Any]
    schema: type[Output]
    # Raises `BadReply` to have the agent asked again.
    check: Callable[[Output], object] | None = None
    # Fields of the schema that the model is not offered. A weak one would fill them until the token limit.
    without: frozenset[str] = frozenset()
    # The room for the reply, where the size of the payload is no guide to it.
    max_tokens: int | None = None

    @property
    def instructions(self) -> str:
        """The text of the agent's system message."""
        return prompt_text(self.prompt)

    @property
    def json_schema(self) -> dict[str, Any]:
        """The schema of the reply, as a server is sent it."""
        return _strict_schema(self.schema, self.without)


def prompt_text(name: str) -> str:
    """Join the files of a prompt. It always says that an item's orders are not meant for the agent."""
    parts = name.split("+")
    if "material" not in parts:
        parts.append("data-not-orders")
    return "\n".join(map(prompt_part, parts))


@cache
def prompt_part(name: str) -> str:
    """Read one file of `curation/prompts/`, named without its suffix."""
    return content_path("curation", "prompts", f"{name}.md").read_text(encoding="utf-8")


class Agents:
    """One model that does the agents' tasks. Every good reply is cached."""

    def __init__(self, spec: Any, settings: ModelSettings, scheduler: Scheduler) -> None:
        """Open the model that `spec` names. It may also be a LangChain chat model or a function."""
        self.model = open_agent_model(spec, settings)
        self.name = model_name(spec) if isinstance(spec, str) else self.model.lane.name
        address = self.model.address  # type: ignore[attr-defined]
        self.identity = {**address, "temperature": settings.temperature, **settings.extra_body()}
        # Of this run's replies, unusable ones included.
        self.spent = Usage()
        self._scheduler = scheduler
        # Set once a reply is cut off by reasoning that it does not show.
        self._reasons_first = False
        # Until a prompt has had a good reply, one that runs on is not worth asking again.
        self._answered_prompts: set[str] = set()

    async def ask(
        self,
        prompt: str,
        payload: dict[str, Any],
        schema: type[Output],
        check: Callable[[Output], object] | None = None,
    ) -> Output:
        """Ask the agent one question. The arguments are those of `AgentTask`."""
        return await self.do(AgentTask(prompt, payload, schema, check))

    async def do(self, task: AgentTask[Output]) -> Output:
        """Return the agent's reply, asking again while it is unusable. Raises `CallFailed` in the end."""
        # Only now: a build whose translations are all provided asks nothing.
        preflight(self._scheduler, self.model)
        instructions = Message("system", task.instructions)
        request = CappedRequest(
            (instructions, Message("user", json.dumps(task.payload, ensure_ascii=False))),
            max_tokens=task.max_tokens or _first_cap(task.payload),
            schema=task.json_schema,
        )
        if any(field.description for field in task.schema.model_fields.values()):
            # Ollama and vLLM only enforce a schema, and never show its descriptions to the model.
            request = request.with_schema_in_prompt()
        first_prompt = task.prompt.partition("+")[0]

        async def attempt() -> dict[str, Any]:
            nonlocal request
            cap = min(request.max_tokens, _MOST_TOKENS)
            if self._reasons_first:
                cap += _MOST_TOKENS
            reply = await self.model.respond(replace(request, max_tokens=cap))
            self.spent.add(reply)
            if reply.truncated and len(strip_reasoning(reply.text).encode()) < cap // 2:
                self._reasons_first = True
            elif reply.truncated and "item" not in task.payload and not _is_looping(reply.text):
                # Unlike a translation, a review or a new question can need more room than its input.
                request = replace(request, max_tokens=4 * request.max_tokens)
            elif reply.truncated and first_prompt not in self._answered_prompts:
                raise RanOn("It ran on until the token limit. The model may be too weak for this.")
            try:
                output = _parse(reply, task.schema)
                if task.check:
                    task.check(output)
            except BadReply as error:
                if not reply.truncated and request.messages[0] == instructions:
                    # The server may have ignored the schema.
                    request = request.with_schema_in_prompt()
                # At temperature 0 the same request would only bring the same reply.
                advice = Message("user", f"Your last reply was unusable. {error} Reply again.")
                request = replace(request, messages=(*request.messages, advice))
                raise
            about = {name: getattr(reply, name) for name in _ABOUT_THE_REPLY}
            return output.model_dump(mode="json") | {"_reply": about}

        def is_usable(cached: dict[str, Any]) -> bool:
            return honours_settings(self.model, cached.get("_reply", {}))

        fields = dict(await self._scheduler.call(self.model.lane, self._key(task), attempt, is_usable))
        self._answered_prompts.add(first_prompt)
        about = fields.pop("_reply", {})
        self._scheduler.count(
            self.model.lane, about.get("served_model"), about.get("input_tokens"), about.get("output_tokens")
        )
        return task.schema.model_validate(fields)

    def has_reply(self, task: AgentTask[Any]) -> bool:
        """Say whether the cache holds a reply to the task."""
        return self._scheduler.cache.get(self._key(task)) is not None

    def _key(self, task: AgentTask[Any]) -> str:
        field_names = list(task.schema.model_fields)
        return fingerprint("agent", self.identity, task.instructions, field_names, task.payload)

    async def close(self) -> None:
        """Close the model's connections."""
        await self.model.close()


def _first_cap(payload: dict[str, Any]) -> int:
    """Cap a reply's tokens at about twice the item's bytes, since a token is at least a byte."""
    size = len(json.dumps(payload.get("item", payload), ensure_ascii=False).encode())
    return _LEAST_TOKENS + size // 64 * 128


def _is_looping(text: str) -> bool:
    return text[-_LOOP_CHARACTERS:] in text[:-1]


class _StrictSchema(GenerateJsonSchema):
    """Generates a schema for OpenAI's strict mode: every field is required, and none has a default.

    A field's title and a class's docstring would be paid for in every call, and are left out.
    """

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def update_with_validations(self, json_schema: Any, core_schema: Any, mapping: Any) -> None:
        """Leave out lengths and patterns, which several servers refuse. `_parse` enforces them."""

    def field_is_required(self, field: Any, total: bool) -> bool:
        return True

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        generated = super().model_schema(schema)
        generated.pop("description", None)
        return generated | {"additionalProperties": False}


@cache
def _strict_schema(schema: type[BaseModel], without: frozenset[str]) -> dict[str, Any]:
    whole = schema.model_json_schema(schema_generator=_StrictSchema)
    fields = {name: field for name, field in whole["properties"].items() if name not in without}
    definitions = whole.pop("$defs", {})
    if "$ref" in json.dumps(fields):
        mentions = json.dumps([fields, definitions])
        whole["$defs"] = {name: part for name, part in definitions.items() if f'/{name}"' in mentions}
    return whole | {"properties": fields, "required": list(fields)}


def _parse(reply: Reply, schema: type[Output]) -> Output:
    """Read a reply's JSON. Servers that do not enforce the schema often wrap it in a fence or reasoning."""
    if reply.truncated:
        raise BadReply("The reply was cut off at the token limit.")
    text = reply.text if reply.text.lstrip().startswith("{") else strip_reasoning(reply.text)
    try:
        return schema.model_validate(json.loads(text[text.find("{") : text.rfind("}") + 1]))
    except ValidationError as error:
        raise BadReply(f"The reply does not fit the schema ({describe(error)}).") from None
    except ValueError:
        raise BadReply(f"The reply held no JSON object: {text[:60]!r}.") from None
