"""The classes that describe a voice or a recording in any language."""

CLASSES = {
    "gender": ("female", "male"),
    "age": ("under_20", "20_to_39", "40_to_59", "over_59"),
    "noise": ("quiet", "moderate", "noisy"),
}
# The label that a native question's key rests on, by the question's subset.
LABEL_ASKED = {"gender": "gender", "age": "age", "dialect": "dialect", "honorific_level": "honorific"}
