import pytest

from kobench.core.errors import InputError
from kobench.core.usage import Prices, Usage

MILLION = 10**6
SPOKEN = Usage([], 3 * MILLION, 2 * MILLION, input_audio_tokens=2 * MILLION, output_audio_tokens=MILLION)


def test_audio_tokens_are_priced_apart_and_never_as_text():
    assert Prices.parse([2.5, 10, 32, 64]).cost(SPOKEN) == 2.5 + 10 + 2 * 32 + 64
    assert Prices.parse([2.5, 10]).cost(SPOKEN) is None
    assert Prices.parse([2.5, 10]).cost(Usage([], MILLION, MILLION)) == 12.5


def test_the_last_of_an_odd_number_of_prices_is_for_characters():
    assert Prices.parse(["1", "2", "15"]).cost(Usage(), characters=MILLION) == 15
    assert Prices.parse([0, 0, 1, 1, 15]).cost(SPOKEN, characters=MILLION) == 18


@pytest.mark.parametrize("given", [["1"], ["1", "x"], [1, -2], [1, "nan"], [1] * 6])
def test_other_prices_are_refused(given):
    with pytest.raises(InputError, match="--price"):
        Prices.parse(given)
