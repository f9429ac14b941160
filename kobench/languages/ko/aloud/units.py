"""The names of units and currencies."""

import re

from kobench.languages.ko.aloud.draft import any_of, table

UNITS = table(
    """% 퍼센트, %p|%P 퍼센트포인트, ‰ 퍼밀, °|º|°C|ºC|°c 도, °F|ºF 도, nm 나노미터, μm|µm 마이크로미터,
    mm 밀리미터, cm|CM 센티미터, m 미터, km|Km|KM 킬로미터, in 인치, ft 피트, yd 야드, mi 마일,
    ha 헥타르, μg|µg|mcg 마이크로그램, mg 밀리그램, g 그램, kg|Kg|KG 킬로그램, t 톤, oz 온스,
    lb|lbs 파운드, μl|μL 마이크로리터, ml|mL|ML 밀리리터, dl|dL 데시리터, l|L 리터, kl|kL 킬로리터,
    cc 씨씨, gal 갤런, ns 나노초, μs|µs 마이크로초, ms 밀리초, s|sec 초, min 분, h|hr 시간, Hz|hz 헤르츠,
    kHz|KHz 킬로헤르츠, MHz 메가헤르츠, GHz 기가헤르츠, N 뉴턴, kN 킬로뉴턴, J 줄, kJ 킬로줄, cal 칼로리,
    kcal|Kcal 킬로칼로리, eV 전자볼트, W 와트, mW 밀리와트, kW|KW|kw 킬로와트, MW 메가와트, GW 기가와트,
    Wh 와트시, kWh|kwh 킬로와트시, MWh 메가와트시, GWh 기가와트시, V 볼트, mV 밀리볼트, kV 킬로볼트,
    A 암페어, mA 밀리암페어, mAh 밀리암페어시, Ω 옴, kΩ 킬로옴, K 켈빈, Pa 파스칼, hPa 헥토파스칼,
    kPa 킬로파스칼, MPa 메가파스칼, atm 기압, bar 바, psi 피에스아이, mmHg 수은주밀리미터, dB 데시벨,
    mol 몰, mmol 밀리몰, ppm 피피엠, ppb 피피비, rpm|RPM 알피엠, bpm 비피엠, fps 에프피에스,
    dpi 디피아이, px 픽셀, pt 포인트, hp 마력, lx 럭스, lm 루멘, rad 라디안, mSv 밀리시버트, bit 비트,
    KB|kB|kb 킬로바이트, MB|mb 메가바이트, GB|gb 기가바이트, TB|tb 테라바이트, PB 페타바이트,
    bps 비피에스, kbps|Kbps 킬로비피에스, Mbps 메가비피에스, Gbps 기가비피에스, mph 마일, kph 킬로미터"""
)
CURRENCIES = table(
    """₩|KRW|krw 원, $|US$|USD|usd 달러, ¢ 센트, €|EUR|eur 유로, £|GBP|gbp 파운드, ¥|JPY|jpy|JP¥ 엔,
    CNY|cny|RMB|CN¥ 위안, ₹|INR 루피, ₽|RUB 루블, ₫|VND 동, ฿|THB 바트, ₱|PHP 필리핀 페소, ₺ 리라,
    ₿|BTC 비트코인, CAD|cad|C$|CA$ 캐나다 달러, AUD|aud|A$|AU$ 호주 달러, NZD|nzd|NZ$ 뉴질랜드 달러,
    HKD|hkd|HK$ 홍콩 달러, SGD|sgd|S$ 싱가포르 달러, TWD|NT$ 대만 달러, CHF|chf 스위스 프랑,
    AED|aed 아랍에미리트 디르함, MXN 멕시코 페소, BRL|R$ 브라질 헤알, SEK 스웨덴 크로나,
    NOK 노르웨이 크로네, DKK 덴마크 크로네, IDR 루피아, MYR 링깃, SAR 사우디 리얄, ZAR 랜드"""
)
_NAMES = UNITS | CURRENCIES
_POWERS = {"²": "제곱", "2": "제곱", "³": "세제곱", "3": "세제곱"}
_POWER = r"(?:[²³]|(?<=[ms])\^?[23](?!\d))?"
UNIT = f"{any_of(_NAMES)}{_POWER}(?:/{any_of(UNITS)}{_POWER}){{0,2}}(?![A-Za-z])"

# Said before the number: 시속 육십 킬로미터.
_LEADS = {
    "km/h": "시속",
    "km/hr": "시속",
    "Km/h": "시속",
    "mph": "시속",
    "kph": "시속",
    "°F": "화씨",
    "ºF": "화씨",
}


def read_unit(written: str, *, may_lead: bool = True) -> tuple[str, str]:
    """The words before the number, often none, and the words after it."""
    if may_lead and written in _LEADS:
        return _LEADS[written], _NAMES[written.split("/")[0]]
    return "", " 퍼 ".join(map(_read_power, written.split("/")))


def _read_power(written: str) -> str:
    base = re.sub(r"\^?[23²³]$", "", written)
    if base == written:
        return _NAMES[base]
    name, power = _NAMES[base], _POWERS[written[-1]]
    return f"{name} {power}" if name.endswith("초") else power + name
