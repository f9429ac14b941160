"""How each language writes IFEval's fixed answers and marks. The English forms hold in every language."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Forms:
    # Patterns, in lower case.
    fixed_answer: str | None = None
    postscript: str | None = None
    second_postscript: str | None = None
    # The words for an English section marker.
    sections: dict[str, tuple[str, ...]] = field(default_factory=dict)
    commas: str = ""
    # An opening and a closing mark each.
    quotes: tuple[str, ...] = ()
    title_marks: tuple[str, ...] = ()
    has_case: bool = True
    # Where writers differ over spacing, a phrase is the same however it is spaced.
    free_spacing: bool = False


_MARK = r"[\s\"'“”‘’「」«»:：*]*"

_FORMS = {
    "en": Forms(),
    "ko": Forms(
        fixed_answer=rf"(?:제|내|저의|나의) ?(?:대답|답변|답)은{_MARK}"
        rf"(?:예|네|아니[요오]|아마도?|글쎄요?){_MARK}(?:입니다|이다|예요|이에요|[.!]|$)",
        postscript=r"(?<![가-힣])(?:추신|덧붙임)(?![가-힣])",
        second_postscript=r"(?<![가-힣])(?:(?:추|재|추가 ?|두 ?번째 ?)추신(?![가-힣])|추신 ?2[:.)])",
        sections={
            "section": ("섹션",),
            "paragraph": ("문단", "단락"),
            "audience": ("청중",),
            "day": ("일차",),
        },
        commas="，、",
        quotes=("“”",),
        title_marks=("《》", "≪≫"),
        has_case=False,
        free_spacing=True,
    ),
    "ja": Forms(
        fixed_answer=rf"私の(?:答え|回答)は{_MARK}(?:はい|いいえ|たぶん|多分){_MARK}です",
        postscript="追伸",
        second_postscript="追々伸|追追伸|再追伸|再伸",
        sections={"section": ("セクション",), "paragraph": ("段落",)},
        commas="，、､",
        quotes=("“”", "「」", "『』"),
        title_marks=("《》", "≪≫"),
        has_case=False,
        free_spacing=True,
    ),
    "zh": Forms(
        fixed_answer=rf"我的(?:答案|回答)是{_MARK}(?:是|否|不|也许|可能)",
        postscript="附言",
        second_postscript="再附言|又及",
        sections={"section": ("部分", "节"), "paragraph": ("段落", "段")},
        commas="，",
        quotes=("“”", "「」"),
        title_marks=("《》",),
        has_case=False,
        free_spacing=True,
    ),
    "es": Forms(
        fixed_answer=rf"mi respuesta es{_MARK}(?:s[íi]|no|quizás?|tal vez){_MARK}\.",
        postscript=r"\bp\. ?d\b|\bpd:|\bpost?data\b",
        second_postscript=r"\bp\. ?p\. ?d\b|\bppd:",
        sections={"section": ("Sección", "SECCIÓN"), "paragraph": ("Párrafo", "PÁRRAFO")},
        quotes=("“”", "«»"),
    ),
}


def forms_of(language: str) -> Forms:
    return _FORMS.get(language, Forms(quotes=("“”", "«»", "„“")))
