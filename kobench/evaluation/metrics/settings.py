"""What the command line or the Python API says about how to score."""

import json
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kobench.backends.base import Model, ModelSettings
    from kobench.backends.classifiers import Classifier


@dataclass(frozen=True)
class MetricSettings:
    """The models and options that metrics may use."""

    judge: "Model | None" = None
    # How the judge was opened, so that a rubric can open it again with its own temperature.
    judge_spec: str | None = None
    judge_settings: "ModelSettings | None" = None
    asr: "Model | None" = None
    # Options that only some metrics know. `normalize=off` compares transcripts as they are, and
    # `answer_format` is how the prompt asks for an option.
    arguments: dict[str, str] = field(default_factory=dict)
    # By the name of the metric that uses each.
    classifiers: "dict[str, Classifier]" = field(default_factory=dict)
    # The judges that rubrics have opened, by temperature and top_p.
    rubric_judges: "dict[tuple[float, float | None], Model]" = field(default_factory=dict)

    @property
    def normalize(self) -> bool:
        """Whether transcripts are normalized before they are compared."""
        return self.arguments.get("normalize", "on").lower() not in ("off", "false", "no", "none", "0")

    def sampling_judge(
        self, temperature: float | None, top_p: float | None
    ) -> "tuple[Model | None, float, float | None]":
        """Return the judge for a rubric, with the temperature and top_p at which it samples.

        A value that the user set for the judge outranks the rubric's.
        """
        from kobench.backends.specs import open_model

        given = self.judge_settings
        if given is None:
            return self.judge, 0.0, None
        if self.judge_spec is None:  # a judge that was given as an object cannot be opened again
            return self.judge, given.temperature, None
        body = given.extra_body()
        if temperature is None or given.temperature_given:
            temperature = given.temperature
        top_p = body.get("top_p", top_p)
        sampling = (temperature, top_p)
        if sampling == (given.temperature, body.get("top_p")):
            return self.judge, *sampling
        if sampling not in self.rubric_judges:
            arguments = dict(given.arguments)
            if top_p is not None:
                arguments["extra_body"] = json.dumps({**body, "top_p": top_p})
            settings = replace(given, temperature=temperature, arguments=arguments)
            self.rubric_judges[sampling] = open_model(self.judge_spec, settings)
        return self.rubric_judges[sampling], *sampling

    async def close(self) -> None:
        """Close the judges that rubrics have opened. Whoever opened the other models closes those."""
        for judge in self.rubric_judges.values():
            await judge.close()
