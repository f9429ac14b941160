"""Korean."""

import re

from kobench.languages.ko import (
    answers,
    counting,
    loanwords,
    morphemes,
    numbers,
    refusals,
    transcripts,
)
from kobench.languages.language import Language

# A particle agrees with the word before a gloss or a closing quote: 세종(世宗)은, “서울”이.
_PARTICLE = re.compile(r"(?P<between>[\"'”’》〉」』]*(?:\([^()]*\))?[\"'”’)\]]*)(?P<word>[가-힣]+)")
_PREAMBLE = (
    r"(?:(?:네|물론입니다|알겠습니다)[,.!] )?(?:다음은 )?(?:(?:이|해당|주어진|제공된) )?"
    r"(?:(?:오디오|음성|녹음)(?: 파일)?[의을를]? (?:\S+ ){0,3}?(?:내용|텍스트|원문|결과|전사)"
    r"|(?:전사|받아쓰기|번역)(?: ?(?:결과|내용))?|전사[된한] (?:내용|텍스트))"
    r"(?:입니다|[은는](?: (?:다음|아래)[과와] 같습니다)?)?"
    r"|(?:(?:이 )?(?:오디오|음성)(?:에서| 속)? ?)?(?:화자[는가]|(?<=에서)는)(?= [\"'“‘])"
)
_REMARKS = (
    "오디오|음성|녹음|화자|발화|전사|번역|텍스트|문장|내용|받아 ?[쓰적써]|들리는|다음과 같"
    r"|필요하|필요한|궁금|말씀|옮겨|알려 ?주세요|도움이|^\W*(?:네|물론|알겠|참고)"
)


def read_aloud(text: str) -> tuple[str, list[str]]:
    """Give the text as it is said, and the pieces whose reading is a guess."""
    # These rules are slow to compile, and most scores need none.
    from kobench.languages.ko.aloud import read_aloud as by_rules

    return by_rules(text)


def _splice(before: str, name: str, after: str) -> str:
    from kobench.languages.ko.aloud.draft import agreeing

    sounds = re.findall("[가-힣A-Za-z]", read_aloud(re.sub(r"\([^()]*\)\Z", "", name))[0])
    particle = _PARTICLE.match(after)
    if sounds and particle:
        after = particle["between"] + agreeing(sounds[-1], particle["word"]) + after[particle.end() :]
    return before + name + after


LANGUAGE = Language(
    "ko",
    spacing="free",
    accents_matter=False,
    read_aloud=read_aloud,
    dialects=("capital", "gangwon", "chungcheong", "gyeongsang", "jeolla", "jeju"),
    speech_level=morphemes.honorific_level,
    speech_levels=("합쇼체", "해요체", "반말"),
    nouns=morphemes.nouns,
    without_particles=morphemes.without_particles,
    splice=_splice,
    homophones=str.maketrans("애얘왜외", "에예웨웨"),
    without_fillers=transcripts.without_fillers,
    respell=transcripts.respell,
    bleu_tokenizer="ko-mecab",
    bleu_module="mecab_ko",
    preamble=_PREAMBLE,
    remarks=_REMARKS,
    answers=answers.CUES,
    is_measured=True,
    refusals=refusals.CUES,
    instructions=counting.INSTRUCTIONS,
    numerals=numbers.numerals,
    signs=numbers.signs,
    units=numbers.units,
    aliases=loanwords.aliases,
    by_sound=loanwords.by_sound,
    find_loanword=loanwords.find_loanword,
    numbers=numbers.amounts,
    negation=numbers.NEGATION,
    bounds=numbers.BOUNDS,
    unit_sizes=numbers.UNIT_SIZES,
)
