"""`kobench demo`: the main job on a few bundled questions, with no key."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kobench.cli.output import note, say

if TYPE_CHECKING:
    from kobench.core.runs import Run

_EXPLANATION = """
What this measured: the model is {model}, followed by a lookup table that knows every answer in both
languages. So nothing is lost to language, as the text condition shows. {split}
{voices}
`eval` leaves out items whose clips failed the check. The demo keeps them, as --include-flagged does, to show
what they do to a score.
The questions and their Korean are model-written.

Report: {report}

Next, with a model that answers (needs the internet and OPENAI_API_KEY):
  kobench curate --source voicebench --subset openbookqa --limit 50
  kobench eval --model openai:gpt-audio-1.5 --conditions speech,text,transcript"""
_TWO_RECOGNIZERS = """The table also answered the
transcripts of another recognizer, {asr}. What is lost there too counts against the audio, and what only
the model loses counts against its hearing."""
_ONE_RECOGNIZER = """The same recognizer checked the
clips, so nothing tells bad audio from bad hearing. Name a better one with --asr to split them."""
_VOICES = {
    "piper": "Piper spoke both languages.",
    "espeak": "espeak spoke both languages, and its Korean is far more robotic than its English.",
}


def demo(
    out: Annotated[Path, typer.Option(help="Where the build, the run and the report go.")] = Path(
        "kobench-demo"
    ),
    model: Annotated[str, typer.Option(help="The recognizer that is evaluated.")] = "whisper:tiny",
    asr: Annotated[str, typer.Option(help="A better recognizer, which checks the clips.")] = "whisper:base",
    limit: Annotated[int, typer.Option(help="How many of the 20 questions to use.", min=1)] = 12,
) -> None:
    """Build, evaluate and report on a few bundled questions. Needs no key."""
    from kobench.backends import lookup
    from kobench.backends.specs import model_name
    from kobench.backends.voices import best_offline_voice
    from kobench.reports.html import write_report

    tts, why_not_piper = best_offline_voice(lookup.LANGUAGE)
    if why_not_piper:
        note(f"Both languages are spoken by espeak, as Piper cannot be used. {why_not_piper}")
    note(f"1/3 Speaking with {tts}, and checking each clip with {model_name(asr)}, which downloads once.")
    _build(out / "build", tts, asr, limit)

    note("\n2/3 Asking each question as speech, as text, and as the recognizer's transcript.")
    run = _evaluate(out / "build", out / "run", model, asr)

    note("\n3/3 Writing the report.")
    report = write_report([run], out / "report")
    split = _ONE_RECOGNIZER if model == asr else _TWO_RECOGNIZERS.format(asr=model_name(asr))
    say(_EXPLANATION.format(model=model_name(model), split=split, voices=_VOICES[tts], report=report))


def _build(build: Path, tts: str, asr: str, limit: int) -> None:
    from kobench.backends import lookup
    from kobench.cli.curating import build_and_print
    from kobench.curation.settings import BuildSettings

    flags = {"source": lookup.QUESTIONS, "out": build, "limit": limit, "tts": tts, "asr": asr, "takes": 1}
    if asr.startswith("whisper:"):
        # The check decodes as the evaluation does, and shares its cache, so it transcribes each clip once.
        flags["asr_arg"] = {"decoding": "standard"}
    build_and_print(BuildSettings.of(flags), as_json=False)


def _evaluate(build: Path, out: Path, model: str, asr: str) -> "Run":
    from kobench.backends import lookup
    from kobench.backends.base import ModelSettings
    from kobench.backends.specs import Cascade, model_name, open_model, open_recognizer
    from kobench.cli.evaluating import evaluate_and_print
    from kobench.core import trust
    from kobench.core.cache import FILE_NAME
    from kobench.evaluation.runner import Evaluation
    from kobench.evaluation.settings import EvalSettings

    with trust.everything():
        table = open_model(f"python:{lookup.__name__}:answer", ModelSettings())
    cascade = Cascade(open_recognizer(model, ModelSettings()), table)
    settings = EvalSettings(
        name=f"{model_name(model)}+lookup",
        benchmark=(str(build),),
        out=out,
        conditions=("speech", "text", "transcript"),
        asr=asr,
        include_flagged=True,
    )
    evaluation = Evaluation.open(settings, model=cascade, cache=build / FILE_NAME)
    return evaluate_and_print(evaluation, as_json=False)


def register(app: typer.Typer) -> None:
    app.command()(demo)
