import csv
import re
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.languages.ko.numbers import native, sino
from kobench.languages.quantities import numbers_in
from kobench.languages.verbalize import speak_options, verbalize
from tests.support import shared

# Model-written readings, as "written = spoken".
READINGS = """
n!은 = 엔 팩토리얼은 | 한우 2근 = 한우 두 근 | 후반 30분께 = 후반 삼십 분께 | (가)~(라) = (가)에서 (라)
1/4분기 = 일사분기 | 10^5 Pa = 십의 오 제곱 파스칼 | 4000 mg=4 g = 사천 밀리그램은 사 그램
f(x)=2x-1 = 에프 엑스는 이 엑스 빼기 일 | |x|≥2이면 = 절댓값 엑스가 이보다 크거나 같으면
증가(E)는 = 증가 (이)는 | low cost = low cost | 5 g - 2 g=3 g = 오 그램 빼기 이 그램은 삼 그램
3개 = 세 개 | 3층 = 삼 층 | 20살 = 스무 살 | 21살 = 스물한 살 | 18세기 = 십팔 세기 | 100번째 = 백 번째
1번째 = 첫 번째 | 11번째 = 열한 번째 | 2째 = 둘째 | 101마리 = 백한 마리 | 120명 = 백이십 명 | 3 개 = 세 개
6개월 = 육 개월 | 3개국 = 삼 개국 | 3개년 = 삼 개년 | 3시간 = 세 시간 | 24시간 = 이십사 시간 | 2달 = 두 달
2달러 = 이 달러 | 3시즌 = 삼 시즌 | 2배 = 두 배 | 2배속 = 이 배속 | 2 장점 = 이 장점 | 20여 명 = 이십여 명
3입니다 = 삼입니다 | 3일까요? = 삼일까요? | 3일까지 = 삼 일까지 | 2개입니다 = 두 개입니다
제3장 = 제삼 장 | 제3자 = 제삼자 | 문제 3개 = 문제 세 개 | 종로 3가 = 종로 삼 가 | 제2과 = 제이 과
6월 = 유월 | 10월 3일 = 시월 삼 일 | 16월 = 십육월 | 3시 30분 = 세 시 삼십 분 | 13시 = 십삼 시
09시 05분 = 아홉 시 오 분 | 오후 3:00에 = 오후 세 시에 | 7:30 PM = 오후 일곱 시 삼십 분
2024-06-10은 = 이천이십사 년 유월 십 일은 | 6/10(월) = 유월 십 일 월요일 | 6·25 전쟁 = 육이오 전쟁
1,500원 = 천오백 원 | 1만 원 = 만 원 | 1억 2,000만 원 = 일억 이천만 원 | 100010000 = 일억 일만
1.5만 명 = 일 점 오만 명 | $5을 = 오 달러를 | $19.99 = 십구 달러 구십구 센트 | $1.5M = 백오십만 달러
5000원/kg = 킬로그램당 오천 원 | 3.14 = 삼 점 일사 | 2/3는 = 삼분의 이는 | 1½컵 = 일과 이분의 일 컵
-7 = 마이너스 칠 | 기온은 -3℃ = 기온은 영하 삼 도 | 98°F = 화씨 구십팔 도 | 84㎡ = 팔십사 제곱미터
시속 60km/h = 시속 육십 킬로미터 | 1/2km/h = 이분의 일 킬로미터 퍼 시간 | 몇 km = 몇 킬로미터
3~5개 = 세 개에서 다섯 개 | 10~20% = 십에서 이십 퍼센트 | 3~4만 원 = 삼만에서 사만 원
3-5명 = 세 명에서 다섯 명 | 9시~6시까지 = 아홉 시부터 여섯 시까지 | 2,3개 = 두 개에서 세 개
3:2로 이겼다 = 삼 대 이로 이겼다 | 2-1로 승리 = 이 대 일로 승리 | 점수는 21:19 = 점수는 이십일 대 십구
010-1234-5678로 = 공일공 일이삼사 오육칠팔로 | 119에 신고 = 일일구에 신고 | 119명 = 백십구 명
비밀번호는 1234입니다 = 비밀번호는 일이삼사입니다 | 2+3=5 = 이 더하기 삼은 오 | 3×4=12 = 삼 곱하기 사는 십이
y=-2x-1 = 와이는 마이너스 이 엑스 빼기 일 | x²+1 = 엑스 제곱 더하기 일 | x > 3 = 엑스는 삼보다 크다
2^10 = 이의 십 제곱 | $\\frac{1}{2}$ = 이분의 일 | DNA을 = 디엔에이를 | UN는 = 유엔은 | NASA = 나사
H2O = 에이치 투 오 | F-16 = 에프 십육 | A+를 = 에이 플러스를 | a1@naver.com = 에이 일 골뱅이 네이버 닷 컴
① 서울 ② 부산 = 일 번, 서울, 이 번, 부산 | ②는 = 이 번은 | (A) 배 (B) 감 = 에이, 배, 비, 감 | ㉠와 = 기역과
10%은 = 십 퍼센트는 | 6로 = 육으로 | 7으로 = 칠로 | 3라고 = 삼이라고 | 3예요 = 삼이에요 | 3다 = 삼이다
책을(를) = 책을 | 서울(으)로 = 서울로 | 2이(가) = 이가 | 철수(이)랑 = 철수랑 | ３개 = 세 개
3번 버스 = 삼 번 버스 | 하루에 3번 = 하루에 세 번 | 정답은 3번 = 정답은 삼 번 | 자동차 2대 = 자동차 두 대
20대 남성 = 이십 대 남성 | 세계 4대 문명 = 세계 사 대 문명 | 종이 3장 = 종이 세 장 | 3분 후 = 삼 분 후
3배이므로 = 세 배이므로 | 2 해서 = 이 해서 | 7대륙 = 칠 대륙 | 1번과 2번 중 = 일 번과 이 번 중
10가구가 = 열 가구가 | 1가구 2주택 = 일 가구 이 주택 | 3개 국어 = 삼 개 국어
6/2=3 = 육 나누기 이는 삼 | 2023-24 시즌 = 이천이십삼에서 이십사 시즌 | 월~금 = 월요일부터 금요일
H2SO4와 = 에이치 투 에스 오 포와 | Ca(OH)2 = 씨에이 오 에이치 투 | Fe3+ 이온 = 에프이 쓰리 플러스 이온
SO₄²⁻ = 에스 오 포 투 마이너스 | HCl(aq)을 = 에이치 씨엘 수용액을 | Cu가 = 씨유가 | hCG = 에이치씨지
US-중국 = 유에스 중국 | B-를 = 비 마이너스를 | GPUs를 = 지피유를 | 전류 3 A가 = 전류 삼 암페어가
9.8 m/s² = 구 점 팔 미터 퍼 초 제곱 | 3kJ/(kg·K) = 삼 킬로줄 퍼 킬로그램 켈빈 | 301[mV] = 삼백일 밀리볼트
몇 kg/cm2 = 몇 킬로그램 퍼 제곱센티미터 | 몇 m인가 = 몇 미터인가 | 6g/톤 = 육 그램 퍼 톤
1.3×10^-5 = 일 점 삼 곱하기 십의 마이너스 오 제곱 | 2e8 = 이 곱하기 십의 팔 제곱 | log₂8 = 로그 이의 팔
x>3일 때 = 엑스가 삼보다 클 때 | a≠0인 경우 = 에이가 영과 같지 않은 경우 | 3d/4 = 삼 디 나누기 사
x_1+x_2=3 = 엑스 원 더하기 엑스 투는 삼 | f'(x)=2x = 에프 프라임 엑스는 이 엑스 | A∩B = 에이 교집합 비
x += 1 = 엑스 플러스 이퀄 일 | a||b = 에이 바 바 비 | `my_list.pop()`은 = my 언더바 list 닷 pop은
이진수 1011 = 이진수 일영일일 | 5~10분 = 오 분에서 십 분 | 3-0으로 = 삼 대 영으로 | A~D = 에이에서 디
기록은 2:03:59 = 기록은 두 시간 삼 분 오십구 초 | PM 3:00에 = 오후 세 시에 | 손님 3분께 = 손님 세 분께
책 3권을 = 책 세 권을 | 《토지》 5권은 = 《토지》 오 권은 | 1권과 2권 = 일 권과 이 권 | 15000표 = 만 오천 표
기하학(幾何學, geometry)은 = 기하학(geometry)은 | 충[忠]은 = 충은 | 300 m2 = 삼백 제곱미터
넓이=가로 x 세로 = 넓이는 가로 곱하기 세로 | x²-4 = 엑스 제곱 빼기 사 | 키가 7척 = 키가 칠 척
f⁻¹(2) = 에프 인버스(이) | 0x1F = 영 엑스 일 에프 | (101)2 = 이진수 일 영 일 | TikTok = TikTok
₩500 x 9 = 오백 원 곱하기 구 | FROM users ORDER BY name = 프롬 users 오더 바이 name
"""
CASES = list(
    csv.DictReader(
        Path(__file__).with_name("spoken-korean.tsv").read_text("utf-8").splitlines(), delimiter="\t"
    )
)
PAIRS = [pair.split(" = ") for line in READINGS.strip().splitlines() for pair in line.split(" | ")]


@pytest.mark.parametrize(("written", "spoken"), PAIRS)
def test_reads_as_a_speaker_would(written, spoken):
    reading = verbalize(written, "ko")
    assert (reading.text, reading.ambiguous) == (spoken, ())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_reads_science_scores_and_glosses(case):
    reading = verbalize(case["written"], "ko")
    assert reading.text.replace(" ", "") in case["readings"].replace(" ", "").split("|")
    assert not reading.ambiguous


@pytest.mark.parametrize(
    ("written", "doubt"),
    [
        ("3번을 보세요", "3번"),
        ("1세트는 길었다", "1세트"),
        ("전집 12권을 샀다", "12권"),
        ("eSIM을 쓴다", "eSIM"),
        ("10 // 3의 값", "//"),
        ("s[1:3]의 값", "[1:3]"),
        ("2대가 있다", "2대"),
        ("1/2에 만나요", "1/2"),
        ("(2+3)×4", "(2+3)×4"),
        ("3-5", "3-5"),
        ("해리포터 3권을 읽었다", "3권"),
        ("美 대통령", "美"),
        ("x ∈ A", "∈"),
        ("|x-1|", "|x-1|"),
        ("5×10-3", "10-3"),
        ("구독자 5M", "5M"),
        ("t가 크면 2t는", "2t"),
        ("1011₂", "1011₂"),
        ("∫x", "∫"),
        ("n % 2 == 0", "%"),
        ("sqrt(270/31) = 2.85", "sqrt"),
        ("1950년 - 100명", "-"),
        ("24/7 운영", "24/7"),
        ("m3로 바꾸면", "m3"),
        ("(k-2)x+1=0", "(k-2)"),
        ("(1 + 이율)^n", "^n"),
        ("R=환류량/유출량", "/"),
    ],
)
def test_reports_a_guess(written, doubt):
    reading = verbalize(written, "ko")
    assert reading.ambiguous == (doubt,)
    assert not re.search(r"\d", reading.text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "  정오에  만나요. ",
        "길이/가격을 봐요，네",
        "I love you라는 노래",
        "좋아요~ ㅋㅋ ^^",
        "<보기>를 읽고",
        unicodedata.normalize("NFD", "한국어"),
    ],
)
def test_leaves_plain_text_alone(text):
    assert verbalize(text, "ko").text == text


def test_reads_options_after_their_letters():
    reading = speak_options("몇 개인가요?", ["3개", "2대", "없다."], "ko")
    assert reading.text == "몇 개인가요? 에이, 세 개. 비, 두 대. 씨, 없다."
    assert reading.ambiguous == ("2대",)


PIECES = [
    *"0123456789.,:/-~+=×^()%$ ²½①ⅡㄱAxm°√<!#\\{}@_*٣|`₂⁺e[]孝",
    *[
        "10",
        "2024",
        "000",
        "개",
        "번",
        "만",
        "월",
        "을(를)",
        "은",
        "제",
        "km",
        "/h",
        "DNA",
        "Na",
        "log",
        ".com",
        "\ufdd1",
        "대",
    ],
]


@settings(derandomize=True, max_examples=1000, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20))
def test_any_text_loses_its_digits_and_is_then_stable(text):
    for language in ("ko", "en"):
        spoken = verbalize(text, language).text
        assert not re.search("[0-9]", spoken)
        assert spoken.count("\n") <= text.count("\n")
        assert verbalize(spoken, language).text == spoken


@settings(derandomize=True, deadline=None)
@given(st.integers(11, 10**16 - 1))
def test_numerals_read_back_as_their_value(number):
    assert number in numbers_in(f"{sino(number)} 원", "ko")
    assert number % 99 + 1 in numbers_in(f"{native(number % 99 + 1)} 개", "ko")


def test_a_huge_number_is_read_digit_by_digit():
    assert verbalize("7" * 5000 + "개", "ko").text == "칠" * 5000 + " 개"


def test_does_not_load_the_morphological_analyzer():
    script = "import sys, kobench.languages.verbalize as v; v.verbalize('3번을', 'ko'); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert "kobench.languages.ko.aloud" in modules
    assert "kiwipiepy" not in modules


def test_agrees_with_the_public_normalization_pairs():
    folder = shared("nemo-ko-text-normalization", "data_text_normalization")
    agreed = []
    for kind in ("cardinal", "decimal", "fraction", "measure", "money", "ordinal", "time"):
        for line in (folder / f"test_cases_{kind}.txt").read_text(encoding="utf-8").splitlines():
            written, spoken = line.split("~")
            agreed.append(verbalize(written, "ko").text.replace(" ", "") == spoken.replace(" ", ""))
    assert sum(agreed) / len(agreed) >= 0.95


@pytest.mark.parametrize(
    ("written", "spoken", "ambiguous"),
    [
        ("두 곳을 이렇게 강조하세요: *강조한 단어*", "두 곳을 이렇게 강조하세요: 별표 강조한 단어 별표", ()),
        ("*중요한 말*처럼 쓰세요", "별표 중요한 말 별표처럼 쓰세요", ()),
        ("이렇게 나열하세요:\n* 첫 과일", "이렇게 나열하세요:\n별표 첫 과일", ()),
        ("이 형식으로 쓰세요:\n- 첫 과일", "이 형식으로 쓰세요:\n하이픈 첫 과일", ()),
        ("마크다운으로 **굵게** 쓰세요", "마크다운으로 별표 두 개 굵게 별표 두 개 쓰세요", ()),
        ("답을 ******로 나누세요", "답을 별표 여섯 개로 나누세요", ()),
        ("다음 중 **옳지 않은** 것은?", "다음 중 옳지 않은 것은?", ()),
        ("ㄲ과 ㅏ를 쓰지 마세요", "쌍기역과 아를 쓰지 마세요", ()),
        ("받침 ㄺ은?", "받침 리을기역은?", ()),
        ("초성이 ㅅㄱ인 과일", "초성이 시옷 기역인 과일", ("ㅅㄱ",)),
        ("슬퍼요 ㅠㅠ", "슬퍼요 ㅠㅠ", ("ㅠㅠ",)),
    ],
)
def test_format_examples_and_jamo_are_said_or_listed(written, spoken, ambiguous):
    said = verbalize(written, "ko")
    assert (said.text, said.ambiguous) == (spoken, ambiguous)
