"""A scripted LLM for the curation agents, behind FakeOpenAI."""

import zlib
from pathlib import Path

from kobench.data.yaml_files import load_yaml

_PACKS = Path(__file__).parents[1] / "languages" / "packs"


def pack_words(language):
    """An agent's reply with the words of Thai or, for any other language, of Vietnamese."""
    words = load_yaml(_PACKS / ("th.yaml" if language == "Thai" else "vi.yaml")).value
    del words["language"]
    return words


def first_rules(language):
    points = [{"point": f"point {n}", "right": "right", "wrong": "wrong"} for n in range(8)]
    kinship = {"name": "Kinship words", "english_words": ["brother"], "guidance": "Do not say who is older."}
    style = f"Polite spoken {language}."
    return {"style": style, "word_for_english": "tiếng Anh", "grammar_points": points, "rules": [kinship]}


def pseudo_korean(text):
    """Hangul of about the right length for any English text, the same for the same words, numbers kept."""

    def word(english):
        if not any(character.isalpha() for character in english):
            return english
        if english.lower() in ("not", "no", "never"):
            return "않는"
        code = zlib.crc32(english.lower().encode())
        syllables = "가나다라마바서소주치코타포하"
        return "".join(
            syllables[(code >> 4 * index) % len(syllables)] for index in range(1 + len(english) // 3)
        )

    return " ".join(map(word, text.rstrip("?.").split())) + ("?" if text.endswith("?") else "")


def translation(item, words=None):
    """A faithful reply to the translator's payload. `words` has real translations to prefer."""

    def say(text):
        return (words or {}).get(text) or pseudo_korean(text)

    return {
        "question": say(item.get("question", "")),
        "instruction": say(item.get("instruction", "")),
        "options": [say(option) for option in item.get("options", [])],
        "answer": say(item.get("answer", "")),
        "aliases": [say(alias) for alias in item.get("aliases", [])],
        "dialogue": [
            {
                "question": say(turn["question"]),
                "reply": say(turn["reply"]),
                "answers": list(map(say, turn["answers"])),
            }
            for turn in item.get("dialogue", [])
        ],
        "arguments": [
            {"constraint": each["constraint"], "name": each["name"], "values": list(map(say, each["values"]))}
            for each in item.get("arguments", [])
        ],
    }


def agents(words=None, **overrides):
    """A chat handler that approves and translates. An override, named for a schema, defers with None."""

    def handle(call):
        override = overrides.get(call.schema)
        if override and (reply := override(call.payload)) is not None:
            return reply
        match call.schema:
            case None:
                return "OK"
            case "Translation":
                return translation(call.payload["item"], words)
            case "AnswerReview":
                return {"verdict": "correct"}
            case "Critique":
                return {"back_translation": "a back-translation", "verdict": "faithful"}
            case "Reading":
                return {"spoken": call.payload["draft"]}
            case "ReadBack":
                return {"written": call.payload["spoken"]}
            case "PackWords":
                return pack_words(call.payload["language"])
            case "FirstRules":
                return first_rules(call.payload["language"])
            case "QuestionTexts":
                return {name: f"vi {text}" for name, text in call.payload["texts"].items()}
        raise AssertionError(f"no scripted reply for {call.schema}")

    return handle
