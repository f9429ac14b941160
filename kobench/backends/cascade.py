"""A recognizer, a text model and optionally a voice, acting as one speech model."""

import re
import time
from dataclasses import dataclass, replace
from typing import Any, Literal

from kobench.audio.files import wav_bytes
from kobench.backends.base import Backend, Message, Model, Reply, Request, Synthesizer
from kobench.backends.calls import ask, cached_reply, preflight
from kobench.core.hashing import fingerprint
from kobench.core.items import SOURCE_LANGUAGE
from kobench.core.scheduler import Scheduler
from kobench.languages.detect import detect_language
from kobench.languages.replies import strip_reasoning
from kobench.languages.verbalize import verbalize

# Markdown that a voice would read out as "asterisk". The star in 3 * 4 or 3*4 stays.
_MARKUP = re.compile(r"^[ \t]*(?:#+|[-*>])[ \t]+|`+|(?<![\d\s])\*+|\*+(?![\d\s])|\*{2,}", re.MULTILINE)


@dataclass(frozen=True)
class Cascade:
    """Answers speech by transcribing it, asking a text model and, with a voice, speaking the reply.

    Each part is a call of its own, so a retry of one never repeats another.
    """

    recognizer: Model
    writer: Model
    speaker: Synthesizer | None = None
    kind: Literal["chat"] = "chat"

    @property
    def identity(self) -> dict[str, Any]:
        return {"backend": "cascade", "parts": [part.identity for part in self.parts()]}

    async def ask(self, request: Request, scheduler: Scheduler, salt: str) -> Reply:
        """Transcribe the request's clips, ask the text model, and speak its reply if there is a voice."""
        preflight(scheduler, self.writer, self.speaker)
        messages = []
        heard: Reply | None = None
        for message in request.messages:
            if message.audio is not None:
                listening = Request((Message("user", audio=message.audio),), request.language)
                heard = await ask(self.recognizer, listening, scheduler)
                message = Message(message.role, "\n".join(filter(None, (heard.text, message.text))))
            messages.append(message)
        reply = await ask(self.writer, replace(request, messages=tuple(messages)), scheduler, salt)
        spoken = await self._speak(reply.text, request.language, scheduler)
        return replace(
            reply,
            truncated=reply.truncated or bool(heard and heard.truncated),
            transcript=heard.text if heard else None,
            audio=spoken.audio if spoken else reply.audio,
            latency=sum(step.latency or 0 for step in (heard, reply, spoken) if step),
        )

    async def _speak(self, text: str, asked_in: str | None, scheduler: Scheduler) -> Reply | None:
        speaker, text = self.speaker, _MARKUP.sub("", strip_reasoning(text))
        if speaker is None or not any(character.isalnum() for character in text):
            return None
        language = detect_language(text) or asked_in or SOURCE_LANGUAGE
        spoken, voice = verbalize(text, language).text, speaker.voices(language)[0].name

        async def attempt() -> Reply:
            started = time.perf_counter()
            clip = await speaker.speak(spoken, language, voice)
            return Reply(text, audio=wav_bytes(clip), latency=time.perf_counter() - started)

        key = fingerprint("spoken-reply", speaker.identity, spoken, language, voice)
        return await cached_reply(speaker.lane, key, attempt, scheduler)

    def parts(self) -> list[Backend]:
        """List the recognizer, the text model and the voice, if there is one."""
        return [self.recognizer, self.writer, *([self.speaker] if self.speaker else [])]

    async def close(self) -> None:
        for part in self.parts():
            await part.close()
