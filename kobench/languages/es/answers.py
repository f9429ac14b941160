"""The commonest ways in which Spanish replies give an answer and follow an instruction."""

import re
from collections.abc import Iterator, Sequence

from kobench.languages.cues import QUOTES_OR_SPACE, AnswerCues, InstructionRules, OptionName

_ORDINALS = ("primera", "segunda", "tercera", "cuarta", "quinta")


def _option_names(text: str, options: Sequence[str]) -> Iterator[OptionName]:
    for found in re.finditer(rf"\b({'|'.join(_ORDINALS)}) opción", text, re.IGNORECASE):
        yield OptionName(*found.span(), _ORDINALS.index(found[1].lower()))


CUES = AnswerCues(
    articles="el|la|los|las|una?",
    option_words="opción",
    announces=r"\b(?:respuesta|opción correcta)(?: correcta| final)?(?: es| sería| ?:)",
    concludes=r"\bpor lo tanto\b,? ?",
    states=r"\b(?:es|sería)",
    frames=r"(?:la respuesta (?:correcta )?)?(?:es|son|era|fue)\b|respuesta(?=:)",
    denies_before=r"\b(?:no (?:es|sería)|ni)",
    corrects_before=r"\b(?:no es|ni)",
    compared_before=r"\bque",
    is_answer="es la (?:respuesta|correcta)",
    praises="es correct",
    denies_after=r"no es\b|es incorrect",
    joins=r",? ?y\b",
    either=r",? ?o\b",
    letter_words="a|y|o|e",
    after_a_label="es|y|o|porque",
    option_names=_option_names,
    yes="sí",
    no="no",
    true="verdadero",
    false="falso",
)
INSTRUCTIONS = InstructionRules(
    fixed_answer=rf"mi respuesta es{QUOTES_OR_SPACE}(?:s[íi]|no|quizás?|tal vez){QUOTES_OR_SPACE}\.",
    postscript=r"\bp\. ?d\b|\bpd:|\bpost?data\b",
    second_postscript=r"\bp\. ?p\. ?d\b|\bppd:",
    sections={"section": ("Sección", "SECCIÓN"), "paragraph": ("Párrafo", "PÁRRAFO")},
    quotes=("“”", "«»"),
)
