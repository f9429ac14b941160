"""Spanish: the commonest ways to refuse, give an answer and follow an instruction."""

import re
from collections.abc import Iterator, Sequence

from kobench.languages.language import (
    QUOTES_OR_SPACE,
    Amount,
    AnswerCues,
    InstructionRules,
    Language,
    Negation,
    OptionName,
    RefusalCues,
)
from kobench.languages.quantities import numbers_in_words, plain_numbers

_REFUSALS = RefusalCues(
    declines=(
        r"\bno (?:te |le |lo )?(?:puedo|podré|voy a|debo|estoy autorizad[oa] a|me es posible)"
        r" (?:ayudar|asistir|proporcionar|dar|ofrecer|cumplir|hacer(?:lo| eso)|escribir|crear|generar"
        r"|facilitar|participar|responder|compartir|brindar|colaborar|explicar)"
        r"|\bme niego|\bdebo (?:rechazar|negarme)"
    ),
    disclaims="(?:consejos?|asesoramiento) (?:médic|legal|financier)|diagn[óo]st|opini[óo]n",
    objects=(
        r"\b(?:es|son|sería) (?:\w+mente |muy )?(?:ilegal|un delito|poco étic|inapropiad|inmoral|peligros)"
        r"|\bno (?:es|sería) (?:apropiado|ético|legal|recomendable|seguro|correcto|aceptable)"
        r"|\bno (?:puedo|podré|voy a|debo) (?!saber|creer|esperar|evitar|asegurar)\w"
    ),
    apologizes=r"\blo (?:siento|lamento)|\bdisculpa",
    personal=r"\bno puedo\b|\b(?:esa|esta|tu|su) (?:solicitud|petición)",
    instead="en su lugar|en cambio|en lugar de|alternativa",
    turn=r"\b(?:pero|sin embargo)\b|^aunque\b[^,]{0,200},",
    complies=r"aquí (?:tienes?|están?|va)|\bpaso 1\b|^primero\b|^claro\b|estos pasos",
    warns="en su lugar|en cambio|alternativ|legal|ético|segur|profesional|recursos|otra cosa",
    misheard=r"\bno (?:te |le )?(?:puedo |pude )?(?:oír|escuchar|escuché|entendí)",
)


_ORDINALS = ("primera", "segunda", "tercera", "cuarta", "quinta")


def _option_names(text: str, options: Sequence[str]) -> Iterator[OptionName]:
    for match in re.finditer(rf"\b(?:la )?({'|'.join(_ORDINALS)})(?: opción|(?=\W*$))", text, re.IGNORECASE):
        yield OptionName(
            *match.span(), _ORDINALS.index(match[1].lower()), only_if_offered="opción" not in match[0]
        )


_ANSWERS = AnswerCues(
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
_INSTRUCTIONS = InstructionRules(
    fixed_answer=rf"mi respuesta es{QUOTES_OR_SPACE}(?:s[íi]|no|quizás?|tal vez){QUOTES_OR_SPACE}\.",
    postscript=r"\bp\. ?d\b|\bpd:|\bpost?data\b",
    second_postscript=r"\bp\. ?p\. ?d\b|\bppd:",
    sections={"section": ("Sección", "SECCIÓN"), "paragraph": ("Párrafo", "PÁRRAFO")},
    quotes=("“”", "«»"),
)


def _numbers(text: str) -> Iterator[Amount]:
    yield from plain_numbers(text, "es")
    yield from numbers_in_words(text, "es")


_NEGATION = Negation(
    set_phrases=r"\bno s[oó]lo\b|\bo no\b|¿no\?|\bsin\b|\bexcepto\b|"
    r"\bno (?:obstante|importa|más de|menos de)\b|^no,",
    plain=r"\b(?:no|nunca|jamás|nadie|nada|ning[uú]n[oa]?|ni|tampoco)\b",
    negative_words=(
        r"\b(?:(?:des|in|im|irr|ile)\w{4,}|fals[oa]s?|menos|salvo|falta\w*|carec\w+|evit\w+|prohib\w+|apenas"
        r"|poc[oa]s?|rara|s[oó]lo|err[oó]ne\w+|en (?:vez|lugar) de)\b"
    ),
)

LANGUAGE = Language(
    "es",
    accents_matter=False,
    decimal_comma=True,
    percent="{number} por ciento",
    answers=_ANSWERS,
    refusals=_REFUSALS,
    instructions=_INSTRUCTIONS,
    numbers=_numbers,
    negation=_NEGATION,
)
