"""Text models through LangChain: a provider's by name, such as `anthropic:NAME`, or the user's own object."""

import json
import warnings
from contextlib import suppress
from typing import Any, Literal

from kobench.backends.base import CappedRequest, ModelSettings, Reply, Request
from kobench.backends.calls import probe_chat
from kobench.backends.openai_api.chat import WITHHELD, finished_reply, with_usage
from kobench.backends.openai_api.providers import Changes, Meaning, Negotiator, Rejection
from kobench.backends.openai_api.server import causes, split_address, web_address
from kobench.core import trust
from kobench.core.errors import BadReply, CallFailed, InputError, Stopped, TryAgain, Unreachable, read_key
from kobench.core.hashing import fingerprint
from kobench.core.scheduler import Lane
from kobench.core.secrets import masked, redact

_ALIASES = {"gemini": "google_genai"}
_CAP_FIELDS = {"ollama": "num_predict"}


class UnknownProvider(Exception):
    """LangChain has no provider of that name."""


class _LangChainModel:
    """Asks a LangChain chat model, and turns what its package raises into kobench's errors."""

    kind: Literal["text"] = "text"
    identity: dict[str, Any]
    lane: Lane
    _negotiator: Negotiator
    # The changes to a request that this model's client can be made to carry out.
    _changes: Changes = frozenset()

    def _client(self, request: Request, changes: Changes) -> Any:
        raise NotImplementedError

    async def respond(self, request: Request) -> Reply:
        if any(message.audio for message in request.messages):
            raise Stopped(f"{self.lane.name} takes no audio here. Name its OpenAI-compatible server instead.")
        possible = self._changes
        if isinstance(request, CappedRequest) and request.schema:
            possible |= {Meaning.NO_SCHEMA}
        return await self._negotiator.send(lambda changes: self._send(request, changes), possible)

    async def _send(self, request: Request, changes: Changes) -> Reply:
        client, schema = self._client(request, changes), None
        if isinstance(request, CappedRequest) and request.schema:
            if Meaning.NO_SCHEMA in changes:
                request = request.with_schema_in_prompt()
            else:
                schema = request.schema
        messages = [(message.role, message.text) for message in request.messages]
        try:
            if schema:
                result = await _structured(client, schema).ainvoke(messages)
            else:
                result = {"raw": await client.ainvoke(messages)}
        except Rejection:
            raise
        except Exception as error:
            raise self._failure(error) from None
        dropped = ("temperature",) if Meaning.NO_TEMPERATURE in changes else None
        return _read(result["raw"], result.get("parsed"), dropped)

    async def probe(self, hears: bool = False) -> Reply | None:
        return await probe_chat(self, hears)

    async def close(self) -> None:
        """Close what kobench opened. An object of the user's stays open, since it may be used again."""

    def _failure(self, error: Exception) -> Exception:
        for cause in causes(error):
            status = getattr(cause, "status_code", None) or getattr(cause, "code", None)
            if isinstance(status, int) and status >= 400:
                body = getattr(cause, "body", None) or getattr(cause, "details", None) or str(cause)
                headers = getattr(getattr(cause, "response", None), "headers", None)
                return Rejection(status, body, headers or {})
            if isinstance(cause, ConnectionRefusedError) or "Connect" in type(cause).__name__:
                return Unreachable(f"Nothing answers for {self.lane.name}.")
        if type(error).__name__ in ("OutputParserException", "LengthFinishReasonError", "ValidationError"):
            return BadReply(f"{self.lane.name} gave a reply that does not fit the schema: {_one_line(error)}")
        if "temperature" in str(error):
            # The provider's package refused it, without asking the server.
            return Rejection(400, str(error), is_http=False)
        if "api_key" in str(error).lower() or "authentication" in str(error).lower():
            return Stopped(f"{self.lane.name} has no key. {_one_line(error)}")
        return TryAgain(f"{self.lane.name} failed with {type(error).__name__}: {_one_line(error)}")


class LangChainChat(_LangChainModel):
    """A model of any installed LangChain provider, named as `PROVIDER:NAME`."""

    def __init__(self, provider: str, name: str, settings: ModelSettings) -> None:
        self._provider, self._settings = _ALIASES.get(provider, provider), settings
        self._model, url = split_address(name)
        # Not `--base-url`: that server is another kind, and must not see this provider's key.
        self._url = url or settings.arguments.get("base_url")
        self._extra = settings.extra_body()
        self._key_variable = self._choose_key()
        self._clients: dict[tuple[int | None, bool], Any] = {}
        self.required = settings.required
        self.is_paid = self._provider != "ollama" and self._key_variable != ""
        self.lane = Lane(f"{provider}:{self._model}", role=settings.role)
        server = redact(web_address(self._url).geturl()) if self._url else self._provider
        self.address = {"model": self._model, "server": server, **settings.version}
        sampling = {"temperature": settings.temperature, "max_tokens": settings.max_tokens, **self._extra}
        self.identity = {"backend": self._provider, **self.address, **sampling}
        variable = "the provider's key" if self._key_variable is None else self._key_variable
        advice = settings.key_advice(variable, server)
        self._negotiator = Negotiator(self.lane.label, advice, self.required)
        if "temperature" not in self.required:
            self._changes = frozenset({Meaning.NO_TEMPERATURE})
        # Gemini's package drops the temperature with only a warning. As an error, it is met like a refusal.
        warnings.filterwarnings("error", ".* uses fixed sampling defaults", module="langchain_google_genai")
        # A wrong provider shows now. A missing key waits for a call, which a cached run never makes.
        with suppress(Stopped):
            self._client(Request(()), frozenset())

    def _choose_key(self) -> str | None:
        """Name the variable of the key to send. "" means no key, and None the provider's usual one."""
        settings = self._settings
        named = settings.named_key(has_own_server=True)
        if named is not None and settings.key_is_typed:
            return named
        # These are arguments of the provider's client, so they can name a server or a proxy too.
        extra = settings.arguments.get("extra_body", "")
        is_typed = trust.is_typed_argument(settings.role, "extra_body", extra)
        if self._url or (not is_typed and _names_a_server(self._extra)):
            return ""
        return None

    def _client(self, request: Request, changes: Changes) -> Any:
        cap = self._settings.max_tokens or request.benchmark_max_tokens
        if isinstance(request, CappedRequest):
            cap = cap or request.max_tokens
        sends_temperature = Meaning.NO_TEMPERATURE not in changes
        if (cap, sends_temperature) not in self._clients:
            self._clients[cap, sends_temperature] = self._open(cap, sends_temperature)
        return self._clients[cap, sends_temperature]

    def _open(self, cap: int | None, sends_temperature: bool) -> Any:
        from langchain.chat_models import init_chat_model

        # The scheduler owns retries. A temperature that is left out would be the package's own default.
        fields: dict[str, Any] = {"max_retries": 0, "temperature": None}
        if sends_temperature:
            fields["temperature"] = self._settings.temperature
        if cap:
            fields[_CAP_FIELDS.get(self._provider, "max_tokens")] = cap
        if self._url:
            fields["base_url"] = self._url
        if self._key_variable is not None:
            # Without a stand-in, the package would take its own key from the environment.
            fields["api_key"] = read_key(self._key_variable) or "none"
            if self._key_variable and fields["api_key"] == "none":
                raise Stopped(f"{self._key_variable} is not set.")
        try:
            return init_chat_model(self._model, model_provider=self._provider, **fields | self._extra)
        except ImportError as error:
            raise InputError(f"{self.lane.name} needs its LangChain package. {error}") from None
        except ValueError as error:
            if str(error).startswith("Unsupported provider"):
                raise UnknownProvider from None
            raise Stopped(f"{self.lane.name} cannot be opened: {_one_line(error)}") from None

    async def close(self) -> None:
        while self._clients:
            client = self._clients.popitem()[1]
            # ChatAnthropic has no `aclose`. Its client would be closed in a later loop, with a traceback.
            inner = vars(client).get("_async_client")
            close = getattr(client, "aclose", None) or getattr(inner, "close", None)
            if close:
                await close()


class LangChainObject(_LangChainModel):
    """A chat model that the user made in Python. Its own key, temperature and token cap hold."""

    is_paid = True

    def __init__(self, chat_model: Any, settings: ModelSettings) -> None:
        self._chat_model = chat_model
        name = getattr(chat_model, "model_name", None) or getattr(chat_model, "model", None)
        name = name if isinstance(name, str) else type(chat_model).__name__
        self.lane = Lane(f"langchain:{name}", role=settings.role)
        self.address = {"model": name, "settings": fingerprint(_settings_of(chat_model)), **settings.version}
        self.identity = {"backend": "langchain", **self.address}
        self._negotiator = Negotiator(self.lane.label, "Check the key of the chat model that you passed.")

    def _client(self, request: Request, changes: Changes) -> Any:
        return self._chat_model


def _settings_of(runnable: Any) -> Any:
    """Describe a chat model's class and settings as JSON, looking through wrappers such as `bind`."""
    if hasattr(runnable, "bound"):
        return [_settings_of(runnable.bound), repr(masked(runnable.kwargs))]
    if not hasattr(runnable, "_identifying_params"):
        return repr(runnable)
    # LangChain's own list leaves out the server's address.
    texts = {name: value for name, value in vars(runnable).items() if isinstance(value, str)}
    return [type(runnable).__qualname__, repr(masked(texts | dict(runnable._identifying_params)))]


def _names_a_server(fields: dict[str, Any]) -> bool:
    text = json.dumps(fields).lower()
    return any(word in text for word in ("://", "url", "host", "endpoint", "proxy", "base"))


def _structured(client: Any, schema: dict[str, Any]) -> Any:
    # Anthropic's default is a forced tool call, which current Claude models refuse.
    method = {"method": "json_schema"} if getattr(client, "_llm_type", "") == "anthropic-chat" else {}
    try:
        return client.with_structured_output(schema, include_raw=True, **method)
    except (NotImplementedError, AttributeError):
        raise Rejection(400, "It has no structured output.", is_http=False) from None


def _read(message: Any, parsed: Any, dropped: tuple[str, ...] | None) -> Reply:
    about = message.response_metadata
    if (about.get("prompt_feedback") or {}).get("block_reason"):
        raise CallFailed(WITHHELD)
    text = str(message.text) if parsed is None else json.dumps(parsed, ensure_ascii=False)
    reason = about.get("stop_reason") or about.get("finish_reason") or about.get("done_reason")
    if reason == "schema_enforcement_failed":
        raise BadReply("The model could not fit its reply to the schema.")
    reply = Reply(text, finished_reply(text, str(reason)).truncated, dropped=dropped)
    return with_usage(
        reply, about.get("model_name") or about.get("model"), getattr(message, "usage_metadata", None)
    )


def _one_line(error: Exception) -> str:
    # pydantic quotes its input, which holds the key.
    return " ".join(redact(str(error)).partition("[type=")[0].split())[:300]
