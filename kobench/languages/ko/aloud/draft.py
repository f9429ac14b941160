"""A text on its way from written to spoken, what all the rules share, and the agreement of particles."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from kobench.languages.language import any_of, word_list

# Two Unicode noncharacters mark where new words start (a space may be needed) and where they end (the
# particle that follows may have to change). The reader settles and removes them last.
START, END = "\ufdd0", "\ufdd1"
# A third asks for a comma after the word before, unless it has punctuation already.
PAUSE = "\ufdd2"

NUMBER = r"(?>\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?+"
_CONTEXT = 30

Match = re.Match[str]


@dataclass
class SpeechDraft:
    """A text that the rules are rewriting, and the pieces of it whose reading is a guess."""

    text: str
    ambiguous: list[str] = field(default_factory=list)

    def doubt(self, written: str) -> None:
        """Note that the reading chosen for `written` is a guess."""
        self.ambiguous.append(unmarked(written).strip())


ReadingRule = Callable[[SpeechDraft], None]


def rule(pattern: str) -> Callable[[Callable[[Match, SpeechDraft], str | None]], ReadingRule]:
    """Make a rule of a function that gives each match's replacement, or None to leave it."""
    compiled = re.compile(pattern)

    def decorate(read: Callable[[Match, SpeechDraft], str | None]) -> ReadingRule:
        def apply(draft: SpeechDraft) -> None:
            def replace(match: Match) -> str:
                words = read(match, draft)
                return match[0] if words is None else words

            draft.text = compiled.sub(replace, draft.text)

        return apply

    return decorate


def said(words: str) -> str:
    """Mark words as newly read, so that spaces and particles are fitted to them later."""
    return START + words + END


def unmarked(text: str) -> str:
    """Remove the marks that the rules leave for one another."""
    return text.replace(START, "").replace(END, "").replace(PAUSE, "")


def before(match: Match) -> str:
    """Get the few words before a match."""
    return unmarked(match.string[max(0, match.start() - _CONTEXT) : match.start()])


def after(match: Match) -> str:
    """Get the few words after a match."""
    return unmarked(match.string[match.end() : match.end() + _CONTEXT])


def near(match: Match, cue: str) -> bool:
    """Tell whether the pattern `cue` is among the few words around a match."""
    return bool(re.search(cue, f"{before(match)} {after(match)}"))


# A particle agrees with the sound before it: 삼은 but 이는, 삼으로 but 일로.
_RIEUL = 8  # the index of ㄹ among a syllable's final consonants
_WORD_END = "(?![가-힣])"
# After a consonant, after a vowel, and what must follow for it to be that particle and not a word.
_PAIRS = (
    ("은", "는", f"요?{_WORD_END}"),
    ("을", "를", f"요?{_WORD_END}"),
    ("이", "가", _WORD_END),
    ("과", "와", f"(?:는|의|도|만|를)?{_WORD_END}"),
    ("으로", "로", f"(?:는|의|도|만|서|써|부터|서는|서의|부터의)?{_WORD_END}"),
    ("이나", "나", _WORD_END),
    ("이랑", "랑", f"(?:은|도)?{_WORD_END}"),
    ("이란", "란", _WORD_END),
    ("이야", "야", _WORD_END),
    ("이라", "라", f"(?:고|고도|는|면|서|도|니)?{_WORD_END}"),
    ("이에요", "예요", ""),
    ("이었", "였", ""),
)
# The copula keeps its 이 after a vowel if the writer chose to, but needs it after a consonant.
_COPULA = re.compile(f"(?:다|며|고|지만|니까|니|냐|죠|든|든지){_WORD_END}")
_AGREEING = [(re.compile(f"(?:{full}|{short})(?={rest})"), full, short) for full, short, rest in _PAIRS]
_ATTACHED = re.compile(
    f"{any_of(word_list('ko', 'endings'))}{{0,4}}(?:{_WORD_END}|입니|이었|였|예요|이에요|인[가지데]|일[까지]"
    f"|이?(?:므로|거나|잖|겠|기에)|이[냐니지네던군기어겠]|여[서야도])"
)


def only_particles(ending: str) -> bool:
    """Tell whether an ending is only particles or a copula: "", 를 and 씩입니다 are, but 월 is not."""
    return bool(_ATTACHED.match(ending))


def starts_with_particle(word: str) -> bool:
    """Tell whether a word that is not empty is only particles or a copula."""
    return bool(word) and only_particles(word)


def _fitting(last: str, full: str, short: str) -> str:
    if "가" <= last <= "힣":
        final = (ord(last) - ord("가")) % 28
    else:  # a word in Latin letters, by how Korean usually borrows it
        final = {"l": _RIEUL, "m": 1, "n": 1, "g": 1, "k": 1}.get(last.lower(), 0)
    return short if final == 0 or (final == _RIEUL and full == "으로") else full


@rule(f"(?<=[가-힣]){END}+[\"'”’)\\]」』]*{END}*(?P<word>[가-힣]+)")
def agree(match: Match, draft: SpeechDraft) -> str | None:
    """Fit the particle after newly read words to their last sound: 삼는 becomes 삼은."""
    last, word = match.string[match.start() - 1], match["word"]
    fitted = _fitted(last, word)
    return None if fitted is None else match[0].removesuffix(word) + fitted


def agreeing(last: str, ending: str) -> str:
    """Fit the particle that opens `ending` to the sound `last`. Any other ending stays as it is."""
    return _fitted(last, ending) or ending


def _fitted(last: str, word: str) -> str | None:
    for pattern, full, short in _AGREEING:
        if match := pattern.match(word):
            return _fitting(last, full, short) + word[match.end() :]
    return _fitting(last, "이", "") + word if _COPULA.match(word) else None


@rule(f"(?<=[가-힣])(?=\\({START}이{END}\\))")
def set_apart(match: Match, draft: SpeechDraft) -> str:
    """Put a space before the label of 증가(E), which would otherwise look like the particle 가(이)."""
    return " "


_UNDECIDED = {
    form: (full, short)
    for full, short, _ in _PAIRS
    for one, other in ((full, short), (short, full))
    for form in (f"{one}({other})", f"({one}){other}", f"{one}/{other}")
} | {"(으)로": ("으로", "로"), "(이)": ("이", "")}


@rule(f"(?<=[가-힣A-Za-z])(?P<between>[{END}\"'”’)\\]」』]*)(?P<form>{any_of(_UNDECIDED)})(?P<rest>[가-힣]*)")
def decide(match: Match, draft: SpeechDraft) -> str | None:
    """Choose the right form of a particle that the writer left open: 을(를), (으)로, 이/가."""
    form, rest = match["form"], match["rest"]
    if form == "(이)":
        if not re.match("[나라랑란며고다든야]", rest):
            return None
    elif rest and ("/" in form or not only_particles(rest)):  # 길이/가격 is two words
        return None
    return match["between"] + _fitting(match.string[match.start() - 1], *_UNDECIDED[form]) + rest
