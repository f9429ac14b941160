"""Which numerals a counter takes: native in 세 개, Sino-Korean in 삼 층."""

import re
from dataclasses import dataclass

from kobench.languages.ko.aloud.draft import only_particles
from kobench.languages.ko.numbers import NATIVE_COUNTERS, SINO_COUNTERS, native, sino
from kobench.languages.word_lists import any_of, word_list

_COUNTER = re.compile(any_of(NATIVE_COUNTERS | SINO_COUNTERS))
# Above these, speakers turn to Sino-Korean: 십삼 시, 삼십 배, 백이십 명.
_NATIVE_UP_TO = {"시": 12, "시간": 39} | dict.fromkeys(word_list("ko", "native_up_to_twenty"), 20)
_LARGEST_NATIVE = 109
# After 제 these still count things, and the 제 means "my".
ALWAYS_COUNTS = ("개", "명", "살", "마리", "번째", "째", "가지", "시간")

# "2 해서" and "3 되면" count nothing.
_ALSO_VERBS = ("해", "되", "모", "알", "돌")

_VERB = r" [가-힣]*(?:[었았였했갔왔봤샀탔쳤졌렸됐겠]|있|없|[세어아해]요|니다|[하되으]면|해야|[하해][고서는])"
_COUNTED = r"(?:총|모두|각각|약|무려|최소|최대|적어도|단|딱) $"
_HOW_MANY = r"씩|이?나(?![가-힣])|밖에| ?(?:이상|이하|정도|가량|쯤|넘|더|만에)"


@dataclass(frozen=True)
class _Senses:
    """A counter that counts (native) or names a rank or a number (Sino-Korean), and the cues for each."""

    counted_after: str
    named_after: str
    named_before: str
    # With no cue, it is taken to count when this follows.
    likely_counted: str


_SENSES = {
    "번": _Senses(
        counted_after=r"(?:하루|일주일|한 달|[년주일달월]에|매일|매주|매달|매년|연속)에? $",
        named_after=r"(?:답[은이:]?|보기|문제|문항|번호[는가]?|교향곡|협주곡|소나타|선택지|기호|번[과,]|질문"
        r"|등번호|배번|백넘버|원자 ?번호|출석|그림|표|예제|작품) ?$",
        named_before=r" ?(?:버스|문제|문항|출구|방(?![문송])|선수|타자|게이트|국도|채널|항목|트랙|보기|선택지"
        r"|테이블|염색체"
        r"|교향곡|창구|좌석|자리|질문(?![을하했])|노선|도로|플랫폼|승강장|후보|버튼|홀|고객|손님"
        r"|환자|확진자|학생|참가자|지원자|응시자|교향|협주곡|소나타|가설|조건|규칙|선지|사례|예제|문장|문단"
        r"|기호|유니폼|등번호|코트|레인|척추|요추|경추|갈비뼈|원소|포트|핀|라인|열차|마을버스|탑승구"
        r"|지문|그림|아이언|중(?![가-힣])|중에)|[과,] ?\d+번",
        likely_counted=r"의|만|$|[^가-힣]",
    ),
    "대": _Senses(
        counted_after=r"(?:차|차량|버스|택시|트럭|자전거|오토바이|비행기|항공기|헬기|전투기|컴퓨터|노트북|폰"
        r"|전화|기계"
        r"|피아노|카메라|냉장고|세탁기|에어컨|텔레비전|TV|로봇|드론|탱크|프린터"
        r"|엘리베이터)[가이는은를을도]? ?$",
        named_after=r"(?:세계|한국|조선|고려|국내|우리나라|역대)의? ?$",
        named_before=r" ?(?:대통령|국회|총선|대선|왕|임금|황제|회장|총리|교황|문명|요소|영양소|원칙|의무|기업"
        r"|명절|발명"
        r"|성인|천왕|남|여[성자]|청년|초반|중반|후반|직장인|청소년|젊은|주부|에 걸)",
        likely_counted=f"$|[^ ]|{_VERB}",
    ),
    "장": _Senses(
        counted_after=r"(?:종이|사진|표|티켓|카드|지폐|우표|수건|김|치즈|접시|벽돌|타일|셔츠|마스크|앨범|용지"
        r"|짜리|권|그림"
        r"|엽서|스티커|쿠폰)[가이는은를을도]? ?$",
        named_after=r"(?:복음|창세기|출애굽기|계시록|교과서|교재|책|논문|\d[부막편])의? ?$",
        named_before=r" ?\d+절|에서",
        likely_counted="",
    ),
    "권": _Senses(
        counted_after=r"(?:책|공책|노트|잡지|사전|도서|앨범|교재|참고서|문제집)[가이는은를을도]? ?$",
        named_after=r"(?:시리즈|전집|실록|[》〉」』>])의? ?$|\d권[과,] ?$",
        named_before=r" ?(?:제 ?)?\d+[호장쪽절]|에서|에는|[과,] ?\d+권|부터|의 (?:저자|제목|내용|표지|결말)"
        r"|에 (?:실|수록|나오|나온|등장)| ?(?:분립|보장)|[이은] (?:출간|발간|발매|나왔|나온)",
        likely_counted="",
    ),
    "편": _Senses(
        counted_after=r"(?:영화|시|논문|소설|작품|글|드라마|영상|에세이)[가이는은를을도]? ?$",
        named_after=r"(?:시리즈|시편|[A-Z])의? ?$",
        named_before=r" ?\d+[장절]|에서",
        likely_counted="",
    ),
}
_PEOPLE = re.compile(r"(?:손님|어르신|선생님|고객님?|어른|성인|교수님)[이은]? $")
# Sino-Korean counters that count in native Korean after these nouns: 그림 세 점, 마늘 두 쪽.
_SOMETIMES_COUNTS = {
    counter: f"(?:{nouns})[이은을가는를]? $"
    for counter, nouns in {
        "점": "작품|그림|유물|회화|도자기|고기",
        "쪽": "마늘|사과|빵|생강|귤",
        "단": "파|시금치|부추|미나리|장작",
        "부": "신문|사본|서류|계약서|증명서",
        "기": "무덤|고분|탑|원전|미사일|발굴된",
        "학기": "총|모두|지난|연속",
    }.items()
}


def counter_at(text: str) -> str:
    """The longest counter that the text starts with, or ""."""
    found = _COUNTER.match(text)
    return found[0] if found else ""


def takes_native(number: int, counter: str, before: str, after: str, spaced: bool) -> tuple[bool, bool]:
    """Whether the number is read in native Korean, and whether that is sure. `after` follows the counter."""
    if not 0 < number <= _NATIVE_UP_TO.get(counter, _LARGEST_NATIVE) or (counter, number) == ("시간", 24):
        return False, True
    if re.search(r"(?<![가-힣])제 ?$", before) and counter not in ALWAYS_COUNTS:
        return False, True
    if counter == "분":
        if re.search(r"(?:시|시간|[전후]반|시작) ?$", before):
            return False, True
        people = bool(re.match(r"께서|이? (?:계|오셨|오십)", after))
        if after.startswith("께") and not people:  # "to them", or "at about"
            return True, bool(_PEOPLE.search(before))
        return (True, people) if people or _PEOPLE.search(before) else (False, True)
    if counter in ("척", "푼") and re.search("(?:키|길이|높이|너비|신장)[은는이가]? $|할 ?$", before):
        return False, True
    if counter in _SOMETIMES_COUNTS and re.search(_SOMETIMES_COUNTS[counter], before):
        return True, False
    if counter not in NATIVE_COUNTERS or re.match(r"개 국어|가구 ?\d주택", counter + after):
        return False, True
    if spaced and (counter in _ALSO_VERBS or counter + after[:1] == "가지고"):
        return False, True
    if not only_particles(after) and not re.match("배기|입|들이|용", after) and (spaced or len(counter) == 1):
        # A longer word that only starts like the counter, unless the writer left out a space.
        return not spaced and counter in ALWAYS_COUNTS, spaced
    if counter in _SENSES:
        return _by_context(number, counter, before, after)
    if counter in ("세트", "게임") and number <= 7:  # or a match's first one
        return True, bool(re.match(_HOW_MANY, after) or re.search(_COUNTED, before))
    return True, counter != "경기" or not after.startswith("에서")


def _by_context(number: int, counter: str, before: str, after: str) -> tuple[bool, bool]:
    senses = _SENSES[counter]
    if re.search(senses.counted_after, before):
        # 책 3권에서 may be the third volume.
        return True, counter != "권" or not re.match(senses.named_before, after)
    if re.match(senses.named_before, after):
        return False, True
    if counter == "권" and re.match(
        "의 (?:책|도서|공책|노트|소설|시집)|(?:으로|에) (?:되|된|구성|이루|달하)|짜리", after
    ):
        return True, True
    if re.match("씩| ?(?:반복|연속)", after) or re.search(_COUNTED, before):
        return True, True
    if re.search(senses.named_after, before):
        # 전집 12권을 샀다 may be all twelve.
        return False, counter != "권" or not after.startswith(("을", "이 "))
    if counter == "대" and number % 10 == 0 and not after.startswith("의 차"):  # people in their twenties
        return False, False
    if re.match(_HOW_MANY, after):
        return True, True
    return bool(re.match(senses.likely_counted, after)) and number < 100, False


def numeral(number: int, counter: str, is_native: bool) -> str:
    """The form that the number has before this counter."""
    if counter == "월" and number in (6, 10):
        return "유" if number == 6 else "시"
    if not is_native:
        return sino(number)
    if number == 1 and counter in ("번째", "째"):
        return "첫"
    return native(number, before_counter=not (counter == "째" and (number < 10 or number % 10 in (3, 4))))
