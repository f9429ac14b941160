"""The transcription and translation routes."""

import json
from typing import Any, Literal

from kobench.backends.base import ModelSettings, Reply, Request
from kobench.backends.openai_api.endpoint import ServedThroughClient
from kobench.backends.openai_api.failures import translating_failures
from kobench.core.errors import CallFailed, TryAgain


class OpenAITranscription(ServedThroughClient):
    kind: Literal["recognizer"] = "recognizer"

    def __init__(self, name: str, settings: ModelSettings) -> None:
        super().__init__(name, settings, "openai-asr")
        self.identity = {"backend": "openai-asr", **self.endpoint.identity}

    async def respond(self, request: Request) -> Reply:
        sound = request.messages[-1].audio
        if sound is None:
            raise CallFailed(f"{self.lane.name} needs audio.")
        fields: dict[str, Any] = {
            "model": self.endpoint.model,
            "file": ("audio.wav", await sound.wav(), "audio/wav"),
            "response_format": "verbose_json" if request.task == "identify_language" else "json",
        }
        if request.task == "transcribe" and request.language:
            plural = self.endpoint.model.startswith("gpt-transcribe")
            fields["extra_body"] = (
                {"languages": [request.language]} if plural else {"language": request.language}
            )
        url, client = self.clients.next()
        with translating_failures(self.endpoint, url):
            if request.task == "translate":
                response: Any = await client.audio.translations.with_raw_response.create(**fields)
            else:
                response = await client.audio.transcriptions.with_raw_response.create(**fields)
            body = json.loads(response.http_response.content)
        wanted = "language" if request.task == "identify_language" else "text"
        if not isinstance(body, dict) or not isinstance(body.get(wanted), str):
            raise TryAgain(f"{self.lane.name} sent a reply with no {wanted}.")
        return Reply(body[wanted].strip())
