"""The earlier names of `trials`, until the report has moved to it."""

from kobench.analysis.trials import ScoredTrial as Outcome
from kobench.analysis.trials import ScoreTable as Sheet
from kobench.analysis.trials import by_question, with_scores

__all__ = ["Outcome", "Sheet", "by_question", "with_scores"]
