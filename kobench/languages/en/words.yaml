# English word lists. A list is words with spaces between them.

months:
  January February March April May June July August September October November December

# Months that are also other words. They count only in a date.
vague_months:
  May March April
before_month:
  in of

# Words that hold a number which a translation may or may not spell out.
implied_numbers:
  0: nonzero
  0.25: quarter
  0.5: half
  1: once single jan freshman freshmen penny
  2: half twice both pair couple double doubles doubled halves twin twins binary ii feb duo duet bilingual
    biweekly biannual biennial fortnight sophomore sophomores secondary squared square quadratic overnight
    runner
  3: thrice triple triples tripled trio triangle iii mar trilogy triplet triplets triathlon hat quarterly
    tertiary cubed cube cubic junior juniors senior seniors thirds
  4: quarter senior seniors quarters quadruple quartet semifinal semifinals quadrilateral iv apr fourths
  5: pentagon quintet pentathlon nickel nickels v fifths
  6: hexagon vi jun sixths
  7: week weekly heptagon vii jul sevenths
  8: octagon octal quarterfinal quarterfinals viii aug eighths
  9: ix sep sept ninths
  10: decade decades decimal decathlon dime dimes teen teens teenager teenagers tens oct tenths
  11: nov xi
  12: noon midnight dec xii dozens
  13: xiii
  14: fortnight xiv
  15: quarter xv
  16: xvi hexadecimal
  20: twenties
  25: quarter quarters
  30: half thirties
  40: forties
  50: half fifties
  60: sixties
  70: seventies
  80: eighties
  90: nineties
  100: century centuries centennial hundreds
  1000: thousands millennium thousand
  2000: millennium
  1000000: millions million
  1000000000: billions billion

# Patterns for words with a negative meaning, which a translation may express with "not".
negative_words:
  un(?!der|it|ion|iv|iq|if|cle)\w{3,} non-?\w+ dis(?!c[ou]|h|t|p|e)\w{3,} \w+less(?:ly|ness)? \w+-free
  i(?:ncorrect|naccura|nvalid|nappropri|ncompl|nconsist|nvisib|nsuffic|ndepend|nfinit|mposs|mprop|lleg|rre|gnor|nevit)\w*
  false error mistake wrong\w* least lack\w* fail\w* avoid\w* exclu\w+ rare\w* hardly barely seldom few
  little only absen\w+ miss\w* prevent\w* prohibit\w* forbid\w* ban(?:ned)? refus\w+ refrain skip\w* omit\w*
  broken trouble struggl\w+ hard difficult\w* hate\w* immune \w+proof resistant doubt\w* stuck remember
  forg[eo]t\w* blind deaf awake silent den(?:y|ie[sd]) stop\w* instead rather other(?:wise|\sthan) apart
  aside besides regardless free empty zero yet less\sthan too bad poor\w* out\sof keep\w*\s\w+\sfrom

# Units, as they are said. The plural has an s in place of the asterisk.
units: {
  percent: "%", degree* Celsius: "°C ℃", degree* Fahrenheit: °F, degree*: °, kilometer* per hour: km/h,
  meter* per second: m/s, meter* per second squared: m/s² m/s^2, gram* per cubic centimeter: g/cm³,
  kilogram* per cubic meter: kg/m³, gram* per mole: g/mol, mole*: mol, newton*: N, joule*: J,
  kilojoule*: kJ, pascal*: Pa, kilopascal*: kPa, mile* per hour: mph, square kilometer*: km²,
  square meter*: m², square centimeter*: cm², cubic meter*: m³, cubic centimeter*: cm³, kilometer*: km,
  centimeter*: cm, millimeter*: mm, nanometer*: nm, meter*: m, feet: ft, mile*: mi, kilogram*: kg,
  milligram*: mg, gram*: g, pound*: lbs lb, ounce*: oz, milliliter*: ml mL, liter*: L, kilocalorie*: kcal,
  hertz: Hz, kilohertz: kHz, megahertz: MHz, gigahertz: GHz, kilowatt hour*: kWh, kilowatt*: kW, watt*: W,
  volt*: V, decibel*: dB, millisecond*: ms, kilobyte*: KB, megabyte*: MB, gigabyte*: GB, terabyte*: TB,
}

# Words whose other number is another word.
no_plural:
  new good mean news goods means mar the her it physic

# Number words, by their value.
cardinals: {
  0: zero, 1: one, 2: two, 3: three, 4: four, 5: five, 6: six, 7: seven, 8: eight, 9: nine, 10: ten,
  11: eleven, 12: twelve, 13: thirteen, 14: fourteen, 15: fifteen, 16: sixteen, 17: seventeen, 18: eighteen,
  19: nineteen, 20: twenty, 30: thirty, 40: forty, 50: fifty, 60: sixty, 70: seventy, 80: eighty, 90: ninety,
}
ordinals: {
  1: first, 2: second, 3: third, 4: fourth, 5: fifth, 6: sixth, 7: seventh, 8: eighth, 9: ninth, 10: tenth,
  11: eleventh, 12: twelfth, 13: thirteenth, 14: fourteenth, 15: fifteenth, 16: sixteenth, 17: seventeenth,
  18: eighteenth, 19: nineteenth, 20: twentieth, 30: thirtieth, 40: fortieth, 50: fiftieth, 60: sixtieth,
  70: seventieth, 80: eightieth, 90: ninetieth,
}
scales: {
  12: dozen, 100: hundred, 1000: thousand, 1000000: million, 1000000000: billion, 1000000000000: trillion,
}

# The one name that a unit gets in scoring, and its other names. An underscore stands for a space.
unit_names: {
  m: meter metre, km: kilometer kilometre, cm: centimeter centimetre, mm: millimeter millimetre, g: gram,
  kg: kilogram, mg: milligram, l: liter litre, ml: milliliter millilitre, w: watt, kw: kilowatt,
  mw: milliwatt, hz: hertz, khz: kilohertz, mi: mile, ft: feet foot, pound: lb, hour: hr, minute: min, v: volt,
  deg: ° °c °_c degree degrees_celsius degrees_c celsius, degf: °f °_f degrees_fahrenheit degrees_f fahrenheit,
}

# Symbols, as they are said.
symbols: {
  plus: "+", minus: "- −", times: "× * x", divided by: "÷ /", equals: "=", and: "&", is less than: "<",
  is greater than: ">", is at most: ≤, is at least: ≥, plus or minus: ±, is not equal to: ≠, is about: ≈,
  the square root of: √, pi: π, infinity: ∞, factorial: "!",
}
