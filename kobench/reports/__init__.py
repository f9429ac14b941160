"""Tables, figures and the HTML report, with the settings of `kobench report`."""

from kobench.core.settings import setting
from kobench.settings import GapSettings


class ReportSettings(GapSettings):
    """The settings of `kobench report`."""

    checkpoints: bool = setting(False, "The runs are checkpoints, earliest first: lead with the change.")
    no_audio: bool = setting(False, "Leave the clips out.")
    degraded_clips: int = setting(
        500, "The most degraded clips to make again, so that they can be played.", minimum=0
    )
