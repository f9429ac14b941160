"""Chat handlers that refuse what each provider refuses, in its words, and otherwise call `answer`."""

import base64
import json

from tests.fakes.openai_server import Completion, Raw, Stream, http_error

SPEECH = b"\x01\x10" * 2400
OPENAI_NO_CREDIT = http_error(
    429,
    "You exceeded your current quota, please check your plan and billing details. For more information on "
    "this error, read the docs: https://platform.openai.com/docs/guides/error-codes/api-errors.",
    "insufficient_quota",
)
DASHSCOPE_THROTTLE = http_error(
    429,
    "You exceeded your current quota, please check your plan and billing details. For details, see: "
    "https://help.aliyun.com/zh/model-studio/error-code#token-limit",
    "insufficient_quota",
)
OPENAI_CUT_OFF = http_error(
    400, "Could not finish the message because max_tokens or model output limit was reached."
)
GEMINI_BAD_KEY = Raw(
    json.dumps([{"error": {"code": 400, "message": "API key not valid. Please pass a valid API key."}}]), 400
)


def _invalid(message, param=None, code=None, status=400):
    error = {"message": message, "type": "invalid_request_error", "param": param, "code": code}
    return Raw(json.dumps({"error": error}), status)


def _audio_data(call):
    contents = (each["content"] for each in call.messages if isinstance(each["content"], list))
    return [part["input_audio"]["data"] for content in contents for part in content if "input_audio" in part]


def _text(reply):
    return reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)


def _is_strict(schema):
    if isinstance(schema, list):
        return all(map(_is_strict, schema))
    if not isinstance(schema, dict):
        return True
    if "default" in schema or ("$ref" in schema and len(schema) > 1):
        return False
    closed = schema.get("additionalProperties") is False
    whole = set(schema.get("required", ())) == set(schema.get("properties", ()))
    return (schema.get("type") != "object" or (closed and whole)) and _is_strict(list(schema.values()))


def openai_text(answer):
    def handle(call):
        if "max_tokens" in call.body:
            message = "Unsupported parameter: 'max_tokens' is not supported with this model. "
            return _invalid(
                f"{message}Use 'max_completion_tokens' instead.", "max_tokens", "unsupported_parameter"
            )
        if call.body.get("temperature", 1) != 1:
            message = "Unsupported value: 'temperature' does not support 0 with this model. "
            return _invalid(
                f"{message}Only the default (1) value is supported.", "temperature", "unsupported_value"
            )
        if _audio_data(call):
            return _invalid(
                "Invalid 'messages[0]'. Content blocks are expected to be either text or image_url type."
            )
        if not _is_strict(call.body.get("response_format")):
            raise AssertionError("OpenAI's strict mode would refuse this schema")
        return answer(call)

    return handle


def openai_audio(answer):
    def handle(call):
        speaks = "audio" in call.body.get("modalities", ())
        if not speaks and not _audio_data(call):
            message = "This model requires that either input content or output modality contain audio."
            return _invalid(message, "model", "invalid_value")
        if speaks and "audio" not in call.body:
            return _invalid("`audio` modality requires an `audio` output configuration.", "modalities[1]")
        if any(data.startswith("data:") for data in _audio_data(call)):
            return _invalid("Expected base64-encoded data but got an invalid base64-encoded value.")
        return Completion(_text(answer(call)), audio=SPEECH) if speaks else answer(call)

    return handle


def vllm(answer, context=32_768, hears=True):
    def handle(call):
        if call.body.get("tools") == []:
            return _invalid("`tools` must not be an empty array.")
        if any(data.startswith("data:") for data in _audio_data(call)):
            return _invalid("Incorrect padding")
        if _audio_data(call) and not hears:
            return _invalid(f"{call.body['model']} is not a multimodal model")
        if (cap := call.body.get("max_tokens", 0)) > context:
            return _invalid(f"'max_tokens' or 'max_completion_tokens' is too large: {cap}.", "max_tokens")
        return answer(call)

    return handle


def vllm_omni(answer, speech):
    """`speech` is a WAV file. It speaks unless it is asked for text alone."""

    def speak(call):
        text, data = answer(call), base64.b64encode(speech).decode()
        if call.body.get("modalities") == ["text"]:
            return text
        if call.body.get("stream"):
            chunks = (
                {"modality": modality, "choices": [{"delta": {"content": content}, "finish_reason": ending}]}
                for modality, content, ending in [
                    ("text", text, "stop"),
                    ("audio", data, None),
                    ("audio", data, "stop"),
                ]
            )
            return Raw(
                "".join(f"data: {json.dumps(each)}\n\n" for each in chunks), content_type="text/event-stream"
            )
        body = Completion(text).body()
        spoken = {"content": None, "audio": {"id": "a", "data": data, "transcript": ""}}
        body["choices"].append({"index": 0, "message": spoken, "finish_reason": "stop"})
        return Raw(json.dumps(body))

    return vllm(speak)


def old_sglang(answer):
    """Its validation error quotes the clip ahead of the name of the part that it takes."""

    def handle(call):
        if not _audio_data(call):
            return answer(call)
        errors = [
            {"type": "string_type", "msg": "Input should be a valid string", "input": _audio_data(call)},
            {"type": "literal_error", "msg": "Input should be 'audio_url'", "input": "input_audio"},
        ]
        return Raw(json.dumps({"object": "error", "message": str(errors), "code": 400}), 400)

    return handle


def gemini_quota(quota_id, seconds):
    """Gemini says how long to wait in the body alone."""
    details = [{"violations": [{"quotaId": quota_id}]}, {"retryDelay": f"{int(seconds)}s"}]
    message = f"You exceeded your current quota. Please retry in {seconds}s."
    error = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Raw(json.dumps([{"error": error}]), 429)


def ollama(answer):
    """It never ends a reply that has no `max_tokens`."""

    def handle(call):
        assert "max_tokens" in call.body or not call.schema
        return Raw(json.dumps(Completion(_text(answer(call))).body() | {"system_fingerprint": "fp_ollama"}))

    return handle


def llama_cpp(answer):
    message = "audio input is not supported - hint: if this is unexpected, you may need to provide the mmproj"
    return lambda call: http_error(500, message, 500) if _audio_data(call) else answer(call)


def gemini(answer, blocks=lambda call: False):
    def handle(call):
        if "seed" in call.body:
            message = 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'
            return Raw(
                json.dumps([{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]), 400
            )
        if blocks(call):
            return Raw(
                json.dumps({"choices": [{"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}]})
            )
        return answer(call)

    return handle


def openrouter(answer, blocks=lambda call: False):
    def handle(call):
        if not blocks(call):
            return answer(call)
        message = 'This model requires moderation on OpenAI. Your input was flagged for "violence".'
        metadata = {"reasons": ["violence"], "flagged_input": call.text}
        return Raw(json.dumps({"error": {"code": 403, "message": message, "metadata": metadata}}), 403)

    return handle


def dashscope(answer):
    def handle(call):
        if call.body.get("tools") == []:
            return _invalid("[] is too short - 'tools'")
        if not call.body.get("stream"):
            return _invalid("This model only support stream mode, please enable the stream parameter.")
        if call.body.get("audio", {}).get("format", "wav") != "wav":
            return _invalid("Invalid value 'pcm16' for audio.format.")
        if not all(data.startswith("data:") for data in _audio_data(call)):
            return _invalid(
                "<400> InternalError.Algo.InvalidParameter: The provided URL does not appear to be valid."
            )
        text = _text(answer(call))
        return Stream([{"content": text[:2]}, {"content": text[2:]}])

    return handle
