# Spanish word lists. A list is words with spaces between them.

months:
  enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre

# Months that are also other words. They count only in a date.
vague_months:
  julio
before_month:
  en de

# Words that hold a number which a translation may or may not spell out.
implied_numbers:
  1: primer primero primera
  2: ambos ambas par doble mitad medio media ii segundo segunda
  3: tercer tercio tercios triple iii tercero tercera
  4: iv cuarto cuarta
  5: quinto quinta
  6: sexto sexta
  7: séptimo séptima
  8: octavo octava
  9: noveno novena
  10: década décimo décima
  12: mediodía medianoche docena docenas
  15: quincena
  18: xviii
  19: xix
  20: xx
  21: xxi
  100: siglo cientos
  1000: miles
  1000000: millones
