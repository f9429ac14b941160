"""What rules cannot read aloud goes to an agent, and the agent's reading is checked."""

import asyncio

import pytest

from kobench.backends.base import ModelSettings
from kobench.core.cache import Cache
from kobench.core.scheduler import Limits, Scheduler
from kobench.curation.agents import Agents
from kobench.curation.voicing.reading import write_script


def read(text, language, spoken, read_back=None):
    """Return the script, and how often the agent was asked to read back."""
    read_backs = []

    def agent(request):
        if '"draft"' in request.messages[1].text:
            return {"spoken": spoken}
        read_backs.append(request.messages[1].text)
        return {"written": read_back}

    async def run():
        with Cache() as cache:
            agents = Agents(agent, ModelSettings(), Scheduler(cache, Limits(first_wait=0.001)))
            return await write_script(text, (), language, {}, agents)

    return asyncio.run(run()), read_backs


@pytest.mark.parametrize(
    ("text", "language", "spoken", "read_back", "flags"),
    [
        ("Was geschah 1988?", "de", "Was geschah neunzehnhundertachtundachtzig?", None, []),
        ("Was war am 3. Mai?", "de", "Was war am dritten Mai?", "Was war am 3. Mai?", []),
        ("Was war am 3. Mai?", "de", "Was war am vierten Mai?", "Was war am 4. Mai?", ["reading_differs"]),
        # CLDR does not spell out Zulu, so every number goes to the agent.
        ("Izinja 27?", "zu", "Izinja amashumi amabili nesikhombisa?", "Izinja 27?", []),
        ("Izinja 27?", "zu", "Izinja amashumi amabili?", "Izinja 20?", ["reading_differs"]),
    ],
)
def test_a_reading_must_say_the_texts_numbers(text, language, spoken, read_back, flags):
    script, read_backs = read(text, language, spoken, read_back)
    assert (script.text, [flag.code for flag in script.flags]) == (spoken, flags)
    assert len(read_backs) == (read_back is not None)
    assert not any(character.isdigit() for request in read_backs for character in request)


@pytest.mark.parametrize(
    ("spoken", "problem"),
    [
        ("Trenne die Absätze mit ***, und schreibe über den Wald.", "It still has *"),
        ("Trenne die Absätze mit 3 Sternchen, und schreibe über den Wald.", "It still has digits"),
        ("Trenne die Absätze mit drei Sternchen.", "It changed more"),
    ],
)
def test_a_reading_that_leaves_a_symbol_or_loses_words_is_refused(spoken, problem):
    script, _ = read("Trenne die Absätze mit ***, und schreibe über den Wald.", "de", spoken)
    (flag,) = script.flags
    assert flag.code == "ambiguous_reading" and problem in flag.message


@pytest.mark.parametrize(("said", "flags"), [("minus Q", []), ("–Q", ["ambiguous_reading"])])
def test_a_minus_must_be_said_and_a_dash_may_stay(said, flags):
    script, _ = read("Sie trägt –Q – oder nicht?", "de", f"Sie trägt {said} – oder nicht?")
    assert [flag.code for flag in script.flags] == flags
