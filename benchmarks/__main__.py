"""Every speed and memory case beside its peer: python -m benchmarks [CASE...]. Use an idle machine."""

import sys
import tempfile
from pathlib import Path

from benchmarks import api_speed, build_speed, command_speed, review_speed, scale, whisper_speed

CASES = {
    "memory": api_speed.memory,
    "api": api_speed.run,
    "slow-api": lambda folder: api_speed.run(folder, latency=1),
    "whisper": whisper_speed.run,
    "whisper-int8": lambda folder: whisper_speed.run(folder, precision="int8"),
    "overlap": build_speed.overlap,
    "rebuild": build_speed.rebuild,
    "check": build_speed.check,
    "voiced": build_speed.voiced,
    "scoring": command_speed.scoring,
    "startup": command_speed.startup,
    "commands": command_speed.commands,
    "scale": scale.run,
    "reading": scale.reading,
    "export": scale.exporting,
    "review": review_speed.run,
}

if unknown := set(sys.argv[1:]) - set(CASES):
    sys.exit(f"There is no case {min(unknown)}. Choose from {', '.join(CASES)}.")
for case in sys.argv[1:] or CASES:
    with tempfile.TemporaryDirectory() as folder:
        print(case)
        for name, value in CASES[case](Path(folder)).items():
            print(f"  {name}: {value:.3g}" if isinstance(value, float) else f"  {name}: {value}", flush=True)
