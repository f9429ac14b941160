"""The numbers and negations in a text, to check that its translation keeps them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

from kobench.languages import number_words
from kobench.languages.detect import language_code
from kobench.languages.number_words import Mention

# 15:00 and 15시 are 3 p.m., and :00 is no number.
_CLOCK = re.compile(r"(?<![\d:.,])([01]?\d|2[0-4])(?::([0-5]\d)(?!\d)| ?(?=시(?![간즌리대장])|時(?!間)))")


def numbers_in(text: str, language: str, *, certain: bool = False) -> Counter[Decimal]:
    """The magnitude of each number in the text, however it is written: 1.5 million, 150만, June, 6월.

    With `certain`, only those that a translation must keep: not the "one" of "one of", nor an 이 that may
    be "this". So `numbers_in(a, certain=True)` should lie within `numbers_in(b)`, and the other way round.
    """
    code = language_code(language)
    # Exponents and the 2 of CO₂ are not amounts.
    text = unicodedata.normalize("NFKC", re.sub("([¼-¾⅐-⅞])", r" \1", re.sub("[²³₀-₉]", " ", text)))
    text = _CLOCK.sub(_twelve_hour, text)
    return Counter(_plain(value) for value, sure in _mentions(text, code) if sure or not certain)


def _plain(value: Decimal) -> Decimal:
    """1500000, not 1500000.0: the values end up in messages."""
    return value.to_integral_value() if value == value.to_integral_value() else value


def _twelve_hour(clock: re.Match[str]) -> str:
    hour = int(clock[1])
    minute = f":{clock[2]}" if clock[2] and clock[2] != "00" else ""
    return f"{hour - 12 if hour > 12 else hour}{minute}"


def _mentions(text: str, code: str) -> Iterator[Mention]:
    if code in ("ko", "ja", "zh"):
        return number_words.east_asian(text, code)
    return number_words.european(text, code)


# For each language: set phrases that only look negative, plain negation, and words with a negative
# meaning that another language may well express by negation.
_NEGATION = {
    "en": (
        r"\bnot only\b|\b(?:whether )?or not\b|\byes\W+(?:or\W+)?no\b|\bno\. ?\d|\bno (?:matter|doubt)\b"
        r"|, \w+n't \w+\?|\bwhy (?:not|don't)\b|\b(?:no|not) (?:more|less|fewer|later|longer) than\b"
        r"|\bnot\b[^.?!]{0,80}\buntil\b|\bwithout\b|\bexcept\b|\bnothing but\b|\bcan't wait\b|^no,",
        r"\b(?:not|no|never|none|nobody|nothing|nowhere|neither|nor|cannot)\b|n't\b",
        r"\b(?:un(?!der|it|ion|iv|iq|if|cle)\w{3,}|non-?\w+|dis(?!c[ou]|h|t|p|e)\w{3,}"
        r"|\w+less(?:ly|ness)?|\w+-free"
        r"|i(?:ncorrect|naccura|nvalid|nappropri|ncompl|nconsist|nvisib|nsuffic|ndepend|nfinit|mposs|mprop"
        r"|lleg|rre|gnor|nevit)\w*|false|wrong\w*|least|lack\w*|fail\w*|avoid\w*|exclu\w+|rare\w*|hardly"
        r"|barely|seldom|few|little|only|absen\w+|miss\w*|prevent\w*|prohibit\w*|forbid\w*"
        r"|ban(?:ned)?|refus\w+"
        r"|refrain|den(?:y|ie[sd])|stop\w*|instead|rather|other(?:wise| than)|apart|aside|besides|regardless"
        r"|free|empty|zero|yet|less than|too|bad|poor\w*|out of|keep\w* \w+ from)\b",
    ),
    "ko": (
        r"뿐만?\s?아니|아니면|아니[오요]|(?:틀림|상관|관계|끊임|어김|다름|수|끝|빠짐|거침|한)없"
        r"|밖에\s?(?:없|안|못|\w+지 않)"
        r"|없어서는 안|잘못|못지않|없이|없애|제외|지 않(?:을까|나요|습니까)|않으면 안",
        r"않|아니[다라고며었지야에냐]|아[닌닙님닐냐녜]|없|(?<![가-힣])못(?:\s|[하한할함합해했])"
        r"|지못|지\s?(?:마|말)(?:[세십시라고아자며것]|\b)"
        r"|(?<![가-힣])안(?:\s(?!에)|[돼되된됩됐])",
        r"(?<![가-힣])(?:불(?![교고꽃국어을이은로리린러과])[가-힣]|무[관료해효죄능시례한의제색독]"
        r"|비[정공현효합논금폭영전대]|미[만완성혼지해포확]|부[정적족재당주])|틀[린리렸]"
        r"|모[르른를릅릴]|몰[라랐]|금[지물기]|거짓|[이그] ?외|(?<![가-힣])외[에의]|빼[고면]"
        r"|말고|싫|다[른르] (?:것|하나)|어[렵려]|힘[들든]|드[물문]|피[하해]|삼가|실패|거[부절]"
        r"|이[하내]|전혀|대신|그만|멈[추춰췄]",
    ),
    "ja": (
        r"だけで(?:は)?なく|のみならず|なければ(?:なら|なり|いけ)\w{1,3}|なくては\w{1,5}"
        r"|しか\w{0,6}(?:ない|ません)|少な[いくか]|危な[いく]"
        r"|(?:かも[し知]れ|すみ|違いあり)(?:ません|ない)|ませんか|[違い]いない|いいえ|なしで?|ずに",
        r"ない|なかっ|なく(?![なし])|ません|無い",
        r"[不無非未禁誤違除否]|以[外下内上]|ず|ぬ|難し|にくい|避け|嫌|失敗",
    ),
    "es": (
        r"\bno s[oó]lo\b|\bo no\b|¿no\?|\bsin\b|\bexcepto\b|\bno (?:obstante|importa|más de|menos de)\b|^no,",
        r"\b(?:no|nunca|jamás|nadie|nada|ning[uú]n[oa]?|ni|tampoco)\b",
        r"\b(?:(?:des|in|im|irr|ile)\w{4,}|fals[oa]s?|menos|salvo|falta\w*|carec\w+|evit\w+|prohib\w+|apenas"
        r"|poc[oa]s?|rara|s[oó]lo|err[oó]ne\w+|en (?:vez|lugar) de)\b",
    ),
}


def is_negated(text: str, language: str) -> bool | None:
    """Whether the text has a negation. Only True against False shows that a translation lost or gained one.

    None: it could go either way ("incorrect", "without", 불가능), or the language has no rules.
    """
    patterns = _NEGATION.get(language_code(language))
    if patterns is None:
        return None
    set_phrases, negation, negative_words = patterns
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    rest, phrases = re.subn(set_phrases, " ", text)
    if re.search(negation, rest):
        return True
    return None if phrases or re.search(negative_words, rest) else False
