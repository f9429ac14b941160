import pytest

from kobench.languages.verbalize import Spoken, has_verbalizer, speak_options, verbalize
from tests.support import kobench, kobench_json


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("July 4, 1776", "July fourth, seventeen seventy-six"),
        ("1500 people in the 1990s", "one thousand five hundred people in the nineteen nineties"),
        ("$1.05 or $2.5 million", "one dollar and five cents or two point five million dollars"),
        ("at 3:05 pm or 4:00", "at three oh five pm or four o'clock"),
        ("3/4 of 15%", "three quarters of fifteen percent"),
        ("1 km at -5°C", "one kilometer at minus five degrees Celsius"),
        ("5-3=2, pages 3-5", "five minus three equals two, pages three to five"),
        ("10²³ and 2^-n", "ten to the power of twenty-three and two to the power of minus n"),
        ("What is 7-3?", "What is seven minus three?"),
        ("2x - √4 at 3 m/s²", "two x minus the square root of four at three meters per second squared"),
        ("the 21st DNA test", "the twenty-first DNA test"),
        ("like this: *a word*, not 2*3", "like this: asterisk a word asterisk, not two times three"),
        ("9 × 10^4 V in 5+ years", "nine times ten to the power of four volts in five plus years"),
        ("a placeholder such as [price]", "a placeholder such as price in square brackets"),
        ("a title, as in <<joy>>", "a title, as in joy in double angle brackets"),
        ("a charge of –Q, an X-ray", "a charge of minus Q, an X-ray"),
        ("He [the king] left", "He [the king] left"),
        ("Which is **not** a fish?", "Which is not a fish?"),
    ],
)
def test_reads_english(written, spoken):
    assert verbalize(written, "English").text == spoken


@pytest.mark.parametrize(
    ("language", "written", "ambiguous"),
    [
        ("en", "4.0 nC at (1/25) AU", ("4.0 nC", "1/25) AU")),
        ("en", "3 V/m and e^(x)", ("/m", "^")),
        ("en", "At 5 PM in 44 BC, 2 kg and/or C++", ()),
        ("en", "μv^2/(rg)", ("μ", "/(")),
        ("en", "Elizabeth II after World War II", ("II",)),
        ("de", "Königin Elisabeth II. und Karl V. von Spanien", ("II", "V")),
        ("el", "ο ήλιος και η γη", ()),
        ("de", "eine Ladung von –Q", ("–Q",)),
        ("de", "120 V und 4,0 nC", ("120 V", "4,0 nC")),
        ("de", "Es sind 2,5 cm. Wie viele?", ()),
        ("de", "wie [Preis] oder <<Titel>>", ("[Preis]", "<<Titel>>")),
        ("zu", "*a* [igama]", ("*", "[igama]")),
        ("ko", "4.0 pC과 (2 + 3) AU", ("4.0 pC", "3) AU")),
    ],
)
def test_what_a_voice_would_skip_or_spell_is_listed(language, written, ambiguous):
    assert verbalize(written, language).ambiguous == ambiguous


def test_korean_says_a_minus_before_a_capital():
    assert verbalize("전하 –Q", "ko").text == "전하 마이너스 큐"


def test_korean_initials_are_no_labels():
    assert verbalize("J. K. 롤링의 책", "ko").text == "제이케이 롤링의 책"


def test_korean_says_the_brackets_of_a_format_example():
    assert verbalize("[주소]와 같은 자리를 두세요", "ko").text == "대괄호 안의 주소와 같은 자리를 두세요"
    assert verbalize("예: <<기쁨의 시>>", "ko").text == "예: 이중 꺾쇠괄호 안의 기쁨의 시"
    assert verbalize("[보기]를 읽으세요", "ko").text == "[보기]를 읽으세요"


def test_a_language_without_rules_keeps_its_digits_and_lists_them():
    assert not has_verbalizer("zu")
    assert speak_options("Zingaki?", ["3", "4.5"], "zu") == Spoken("Zingaki? A, 3. B, 4.5.", ("3", "4.5"))


def test_prints_a_line_for_each_line_in():
    done = kobench("verbalize", "--language", "ko", stdin="\ufeff3개\r\n\n[b]가\u2028나[/]\n6월")
    assert done.stdout.split("\n") == ["세 개", "", "[비]가\u2028나[/]", "유월", ""]


def test_text_may_start_with_a_minus_sign():
    line = kobench_json("verbalize", "--language", "ko-KR", "-5와 3번을")["lines"][0]
    assert line == {"written": "-5와 3번을", "spoken": "마이너스 오와 삼 번을", "ambiguous": ["3번"]}


@pytest.mark.parametrize(
    ("arguments", "hint"), [(("--language", "kr"), "use ko"), (("--lang", "ko"), "--lang")]
)
def test_bad_usage_names_the_fix(arguments, hint):
    assert hint in kobench("verbalize", *arguments, "3개", code=2).stderr


def test_a_lexicon_comes_before_the_rules_and_particles_agree_with_it(tmp_path):
    lexicon = tmp_path / "lexicon.csv"
    lexicon.write_text(
        "written,spoken\nNaCl,염화나트륨\nC,탄소\n해리포터 3권,해리포터 삼 권\n3권,삼권\n", "utf-8"
    )
    lines = "NaCl는 C을 13권과 CPU\n해리포터 3권을 읽었다"
    printed = kobench_json("verbalize", "--lexicon", lexicon, stdin=lines)["lines"]
    assert printed[0]["spoken"] == "염화나트륨은 탄소를 열세 권과 씨피유"
    assert (printed[1]["spoken"], printed[1]["ambiguous"]) == ("해리포터 삼 권을 읽었다", [])


def test_a_lexicon_serves_a_language_without_rules():
    assert speak_options("何個？", ["3個"], "ja", {"3個": "さんこ"}).text == "何個？ A、さんこ。"


@pytest.mark.parametrize(("rows", "hint"), [("a,b\na,c", "earlier row"), ("a,", "Fill both in")])
def test_a_bad_lexicon_names_its_row(tmp_path, rows, hint):
    (lexicon := tmp_path / "lexicon.csv").write_text(f"written,spoken\nx,y\n{rows}\n")
    said = kobench("verbalize", "--lexicon", lexicon, "a", code=2).stderr
    assert hint in said and "lexicon.csv" in said
