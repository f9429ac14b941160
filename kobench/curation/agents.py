"""LangChain agents with structured output, over any OpenAI-compatible server."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from kobench.backends.base import ModelSettings
from kobench.backends.openai_api.endpoint import Endpoint, Rotation
from kobench.backends.openai_api.failures import translating_failures
from kobench.backends.specs import model_name
from kobench.core.content import content_path
from kobench.core.errors import BadReply, InputError, TryAgain, redact
from kobench.core.hashing import fingerprint
from kobench.core.scheduler import Scheduler
from kobench.core.storage import describe

if TYPE_CHECKING:
    from langchain_openai import ChatOpenAI

Output = TypeVar("Output", bound=BaseModel)
_THINKING = re.compile(r"^.*</think>", re.DOTALL)


@cache
def prompt_text(name: str) -> str:
    """An agent's instructions. Items reach it only as JSON data in another message, never in this text."""
    folder = content_path("curation", "prompts")
    return "\n".join(
        (folder / f"{part}.md").read_text(encoding="utf-8") for part in (name, "data-not-orders")
    )


class Agents:
    def __init__(self, spec: str, settings: ModelSettings, scheduler: Scheduler) -> None:
        kind, _, name = spec.partition(":")
        if kind != "openai" or not name:
            raise InputError(
                f"{redact(spec)!r} cannot drive the agents. Write openai:NAME, for any such server."
            )
        self.name = model_name(spec)
        self._endpoint = Endpoint.parse(name, settings)
        self._temperature = settings.temperature
        self.identity = {**self._endpoint.identity, "temperature": self._temperature}
        self._scheduler = scheduler
        self._servers = Rotation(self._endpoint.urls, self._connect)
        self._agents: dict[tuple[str, str, type[BaseModel]], Any] = {}

    async def ask(
        self,
        prompt: str,
        payload: dict[str, Any],
        schema: type[Output],
        check: Callable[[Output], object] | None = None,
    ) -> Output:
        """Raises `CallFailed` once the retries are spent. `check` may raise `BadReply` to ask again."""
        messages = [{"role": "user", "content": json.dumps(payload, ensure_ascii=False)}]

        async def attempt() -> dict[str, Any]:
            try:
                output = await self._invoke(prompt, schema, messages)
                if check:
                    check(output)
            except BadReply as error:
                # At temperature 0 the same request would only bring the same reply.
                messages.append(
                    {"role": "user", "content": f"Your last reply was unusable. {error} Reply again."}
                )
                raise
            return output.model_dump(mode="json")

        key = fingerprint("agent", self.identity, prompt_text(prompt), list(schema.model_fields), payload)
        return schema.model_validate(await self._scheduler.call(self._endpoint.lane("llm"), key, attempt))

    async def _invoke(self, prompt: str, schema: type[Output], messages: list[dict[str, str]]) -> Output:
        import openai
        from langchain.agents.structured_output import StructuredOutputError

        url, model = self._servers.next()
        if (url, prompt, schema) not in self._agents:
            self._agents[url, prompt, schema] = _create_agent(model, prompt, schema)
        try:
            with translating_failures(self._endpoint, url):
                # One request an attempt: left alone, an agent would repeat paid calls up to its own limit.
                state = await self._agents[url, prompt, schema].ainvoke(
                    {"messages": messages}, {"recursion_limit": 2}
                )
        except openai.LengthFinishReasonError:
            raise BadReply("The reply was cut off at the token limit.") from None
        except openai.ContentFilterFinishReasonError:
            raise BadReply("The server's content filter withheld the reply.") from None
        except StructuredOutputError as error:
            return _salvage(getattr(error, "ai_message", None), schema)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise TryAgain(f"{self.name} sent a reply that is not a chat completion.") from None
        if state.get("structured_response") is None:
            raise BadReply("The reply held no JSON object.")
        return _validate(state["structured_response"], schema)

    def _connect(self, url: str) -> "ChatOpenAI":
        import openai
        from langchain_openai import ChatOpenAI
        from pydantic import SecretStr

        return ChatOpenAI(
            model=self._endpoint.model,
            base_url=url,
            api_key=SecretStr(self._endpoint.key()),
            temperature=self._temperature,
            max_retries=0,
            use_responses_api=False,
            # LangChain's default client is shared for the whole process, and outlives this event loop.
            http_async_client=openai.DefaultAsyncHttpxClient(),
        )

    async def close(self) -> None:
        while self._servers.opened:
            await self._servers.opened.popitem()[1].root_async_client.close()


class _NoDefaults(GenerateJsonSchema):
    """OpenAI's strict mode refuses a schema with defaults."""

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])


def _create_agent(model: "ChatOpenAI", prompt: str, schema: type[BaseModel]) -> Any:
    from langchain.agents import create_agent
    from langchain.agents.structured_output import ProviderStrategy

    # `response_format`, not a forced tool call, because Ollama has no `tool_choice`.
    strategy: Any = ProviderStrategy(schema.model_json_schema(schema_generator=_NoDefaults), strict=True)
    return create_agent(model, system_prompt=prompt_text(prompt), response_format=strategy)


def _salvage(message: Any, schema: type[Output]) -> Output:
    """Servers that do not enforce the schema often wrap good JSON in a code fence or in reasoning."""
    if message is not None and message.additional_kwargs.get("refusal"):
        raise BadReply("The model refused.")
    text = _THINKING.sub("", message.text if message is not None else "")
    try:
        return _validate(json.loads(text[text.find("{") : text.rfind("}") + 1]), schema)
    except ValueError:
        raise BadReply("The reply held no JSON object.") from None


def _validate(value: object, schema: type[Output]) -> Output:
    try:
        return schema.model_validate(value)
    except ValidationError as error:
        raise BadReply(f"The reply does not fit the schema ({describe(error)}).") from None
