"""Korean's two sets of numerals: Sino-Korean (일, 이, 삼) and native (하나, 둘, 셋)."""

DIGITS = "영일이삼사오육칠팔구"
SMALL_UNITS = {"천": 1000, "백": 100, "십": 10}
LARGE_UNITS = {"해": 10**20, "경": 10**16, "조": 10**12, "억": 10**8, "만": 10**4}
_MOST_DIGITS = 24

_NATIVE_TENS = ("", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔")
_NATIVE_ONES = ("", "하나", "둘", "셋", "넷", "다섯", "여섯", "일곱", "여덟", "아홉")
_BEFORE_COUNTER = ("", "한", "두", "세", "네", *_NATIVE_ONES[5:])


def sino(number: int) -> str:
    """12345 is 만 이천삼백사십오: spaced by ten thousands, as the spelling rules have it."""
    if number < 0:
        return f"마이너스 {sino(-number)}"
    if number == 0 or number >= 10**_MOST_DIGITS:
        return digit_by_digit(str(number))
    groups: list[str] = []
    for unit, size in (*LARGE_UNITS.items(), ("", 1)):
        count, number = divmod(number, size)
        if count == 1 and unit == "만" and not groups:
            groups.append(unit)
        elif count:
            groups.append(_below_ten_thousand(count) + unit)
    return " ".join(groups)


def native(number: int, *, before_counter: bool = True) -> str:
    """3 is 세, as before a counter, or else 셋. Hundreds and up are Sino-Korean: 101 is 백한."""
    if number <= 0 or number % 100 == 0:
        return sino(number)
    rest = number % 100
    hundreds = sino(number - rest) if number > 100 else ""
    if rest == 20 and before_counter:
        return f"{hundreds}스무"
    ones = _BEFORE_COUNTER if before_counter else _NATIVE_ONES
    return hundreds + _NATIVE_TENS[rest // 10] + ones[rest % 10]


def digit_by_digit(digits: str, zero: str = "영") -> str:
    return "".join(zero if digit == "0" else DIGITS[int(digit)] for digit in digits)


def read_number(written: str) -> str:
    """Digits with optional thousands commas and decimals, in Sino-Korean: 1,200.5 is 천이백 점 오."""
    whole, _, decimals = written.replace(",", "").partition(".")
    words = digit_by_digit(whole) if len(whole) > _MOST_DIGITS else sino(int(whole or "0"))
    return f"{words} 점 {digit_by_digit(decimals)}" if decimals else words


def _below_ten_thousand(number: int) -> str:
    words = ""
    for unit, size in SMALL_UNITS.items():
        count, number = divmod(number, size)
        if count:
            words += unit if count == 1 else DIGITS[count] + unit
    return words + (DIGITS[number] if number else "")
