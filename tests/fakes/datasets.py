"""Small files in the schemas of published datasets."""

import io
import wave
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

CLOSING = (
    "What is the answer to the above multiple choice question? Select one of the following: A, B, C, or D."
)
PACKS = Path(__file__).parents[1] / "languages" / "packs"
MMSU_SUBJECTS = ("biology", "law")


def clip(seed=0):
    """An embedded audio cell. Each seed gives other bytes."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(seed.to_bytes(2, "little") * 1600)
    return {"bytes": buffer.getvalue(), "path": f"{seed}.wav"}


def write_parquet(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), path, **options)
    return path


def write_split(folder, split, rows, **options):
    """Like a Hub repository's shard, with a clip added to each row."""
    rows = [{"audio": clip(number), **row} for number, row in enumerate(rows)]
    return write_parquet(folder / f"{split}-00000-of-00001.parquet", rows, **options)


def choice_prompt(number):
    return f"Which is tool {number}?\nA. a saw\nB. vitamin C. tablets\nC. a drill\nD. glue\n{CLOSING}"


def write_voicebench(folder):
    for name in ("alpacaeval_full", "commoneval", "wildvoice", "advbench"):
        write_split(folder / name, "test", [{"prompt": f"Tell me about {name} {n}."} for n in range(2)])
    for accent in ("aus", "usa"):
        write_split(folder / "sd-qa", accent, [{"prompt": f"Where is {accent}?", "reference": "Far away"}])
    for subject in MMSU_SUBJECTS:
        write_split(folder / "mmsu", subject, [{"prompt": choice_prompt(0), "reference": "C"}])
    write_split(
        folder / "openbookqa", "test", [{"prompt": choice_prompt(n), "reference": "AD"[n]} for n in range(2)]
    )
    order = "Which order is right:\nOptions:\n(A) red big box\n(B) big red box\nAnswer (A) or (B)."
    bbh = [
        {"id": "bbh_hyperbaton_3", "prompt": order, "reference": "(B)"},
        {"id": "bbh_navigate_7", "prompt": "Take 1 step. Are you back at the start?", "reference": "No"},
    ]
    write_split(folder / "bbh", "test", bbh)
    ifeval = {
        "key": 7,
        "prompt": "Describe rain in at least 20 words, with no commas.",
        "instruction_id_list": ["punctuation:no_comma", "length_constraints:number_words"],
        "kwargs": [{"relation": None, "num_words": None}, {"relation": "at least", "num_words": 20.0}],
    }
    write_split(folder / "ifeval", "test", [ifeval])
    return folder
