import icu
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.languages.cldr import spells_numbers
from kobench.languages.detect import language_code
from kobench.languages.matching import contains
from kobench.languages.quantities import changed_numbers, numbers_in
from kobench.languages.verbalize import Spoken, verbalize
from tests.support import kobench

# One of each way to build a number: units first, by twenties, scale first, in lakhs, with no spaces.
LANGUAGES = ("vi", "de", "th", "sw", "es", "fr", "pt", "tr", "hi", "ar", "ka", "lt", "tl", "ja", "zh")


@pytest.mark.parametrize(
    ("language", "written", "spoken", "ambiguous"),
    [
        ("vi", "Một tuần có 7 ngày.", "Một tuần có bảy ngày.", ()),
        ("vi", "1.005 người và 2,5 kg", "một nghìn không trăm lẻ năm người và hai phẩy năm kilôgam", ()),
        ("vi", "tăng 5%", "tăng năm%", ("%",)),
        ("de", "21 Tage bei -5 °C", "einundzwanzig Tage bei minus fünf Grad Celsius", ()),
        ("de", "1 Katze, seit 1945", "eins Katze, seit eintausendneunhundertfünfundvierzig", ("1", "1945")),
        ("de", "am 3. Mai um 14:30 für 5 €", "am 3. Mai um 14:30 für 5 €", ("3", "14:30", "5")),
        ("de", "2 + 2.5", "zwei + 2.5", ("+", "2.5")),
        ("th", "มี 7 วัน", "มี เจ็ด วัน", ()),
        ("sw", "50% ya 20", "asilimia hamsini ya ishirini", ()),
        ("es", "21", "veintiuno", ()),
        ("ja", "猫の足は4本", "猫の足は四本", ()),
        ("zh", "增长了5%", "增长了百分之五", ()),
        ("fr", "le 1er, H2O, 007", "le 1er, H2O, 007", ("1er", "H2O", "007")),
    ],
)
def test_amounts_are_spoken_and_the_rest_is_listed(language, written, spoken, ambiguous):
    assert verbalize(written, language) == Spoken(spoken, ambiguous)


def test_the_computers_own_language_never_stands_in():
    assert not spells_numbers("zu") and not spells_numbers("ht")
    korean = {"LC_ALL": "ko_KR.UTF-8"}
    assert kobench("verbalize", "--language", "zu", "3", env=korean, own_process=True).stdout == "3\n"


def test_every_language_that_cldr_spells_has_a_code():
    spelled = filter(spells_numbers, {locale.split("_")[0] for locale in icu.Locale.getAvailableLocales()})
    assert len({language_code(code) for code in spelled}) >= 78


@pytest.mark.parametrize("language", LANGUAGES)
@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(number=st.integers(-20, 120) | st.integers(0, 99_999), unit=st.sampled_from(["", "", " km", "%"]))
def test_whatever_is_spoken_is_scored_and_checked(language, number, unit):
    spoken = verbalize(f"{number}{unit}", language).text
    assert not any(map(str.isdecimal, spoken))
    assert contains(f"{spoken}.", f"{number}{unit}", language)
    assert not contains(f"{spoken}.", f"{number + 1}{unit}", language)
    if not unit:
        assert abs(number) in numbers_in(spoken, language)


@pytest.mark.parametrize(
    ("language", "reply", "answer", "right"),
    [
        ("vi", "Một tuần có bảy ngày.", "7", True),
        ("vi", "Một tuần có bảy ngày.", "1", False),
        ("vi", "Tôi không biết.", "0", False),
        ("vi", "Năm 1945.", "5", False),
        ("vi", "Hai mươi năm.", "20", True),
        ("vi", "Hai mươi năm.", "25", False),
        ("vi", "Hai mươi mốt.", "20", False),
        ("vi", "Khoảng 1,5 triệu người", "1.500.000", True),
        ("vi", "Ba phẩy một bốn", "3,14", True),
        ("de", "Es sind ZWEI Millionen.", "2", False),
        ("de", "Achtung!", "8", False),
        ("de", "Im Jahr neunzehnhundertfünfundvierzig", "1945", True),
        ("fr", "vingt et un", "21", True),
        ("ru", "Из двух частей", "2", True),
        ("th", "😀หนึ่งสัปดาห์มีเจ็ดวัน", "7", True),
        ("th", "ฉันไม่สามารถตอบได้", "3", False),
        ("th", "มี ๗ วัน", "7", True),
        ("ar", "١٢ شهرا", "12", True),
        ("de", "minus fünf Grad", "-5", True),
        ("de", "minus fünf Grad", "5", False),
        ("th", "อุณหภูมิลบห้าองศา", "5", False),
        ("es", "Al menos cinco.", "5", True),
        ("sw", "Wiki ina siku saba.", "7", True),
    ],
)
def test_number_words_in_replies(language, reply, answer, right):
    assert contains(reply, answer, language) is right


@pytest.mark.parametrize(
    ("translation", "changed"),
    [("Bảy người có 1,5 triệu đô la.", (set(), set())), ("Tám người có 1,5 triệu đô la.", ({7}, {8}))],
)
def test_a_number_that_a_translation_changes_in_words_is_seen(translation, changed):
    assert changed_numbers("Seven people have $1.5 million.", "en", translation, "vi") == changed
