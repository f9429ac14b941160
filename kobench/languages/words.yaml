# The names of languages, the words that tell them apart, and their words for fractions.

# English names, by ISO 639 code.
names: {
  af: Afrikaans, am: Amharic, ar: Arabic, as: Assamese, az: Azerbaijani, ba: Bashkir, be: Belarusian,
  bg: Bulgarian, bn: Bengali, bo: Tibetan, br: Breton, bs: Bosnian, ca: Catalan, ceb: Cebuano, cs: Czech,
  cy: Welsh, da: Danish, de: German, el: Greek, en: English, eo: Esperanto, es: Spanish, et: Estonian,
  eu: Basque, fa: Persian, ff: Fula, fi: Finnish, fo: Faroese, fr: French, ga: Irish, gl: Galician,
  gu: Gujarati, ha: Hausa, haw: Hawaiian, he: Hebrew, hi: Hindi, hr: Croatian, ht: Haitian Creole,
  hu: Hungarian, hy: Armenian, id: Indonesian, ig: Igbo, is: Icelandic, it: Italian, ja: Japanese,
  jv: Javanese, ka: Georgian, kk: Kazakh, km: Khmer, kn: Kannada, ko: Korean, ku: Kurdish, ky: Kyrgyz,
  la: Latin, lb: Luxembourgish, lg: Ganda, ln: Lingala, lo: Lao, lt: Lithuanian, lv: Latvian, mg: Malagasy,
  mi: Maori, mk: Macedonian, ml: Malayalam, mn: Mongolian, mr: Marathi, ms: Malay, mt: Maltese, my: Burmese,
  ne: Nepali, nl: Dutch, nn: Nynorsk, no: Norwegian, ny: Nyanja, oc: Occitan, om: Oromo, or: Odia,
  pa: Punjabi, pl: Polish, ps: Pashto, pt: Portuguese, qu: Quechua, ro: Romanian, ru: Russian,
  rw: Kinyarwanda, sa: Sanskrit, sd: Sindhi, si: Sinhala, sk: Slovak, sl: Slovenian, sn: Shona, so: Somali,
  sq: Albanian, sr: Serbian, su: Sundanese, sv: Swedish, sw: Swahili, ta: Tamil, te: Telugu, tg: Tajik,
  th: Thai, ti: Tigrinya, tk: Turkmen, tl: Tagalog, tr: Turkish, tt: Tatar, ug: Uyghur, uk: Ukrainian,
  ur: Urdu, uz: Uzbek, vi: Vietnamese, wo: Wolof, xh: Xhosa, yi: Yiddish, yo: Yoruba, yue: Cantonese,
  zh: Chinese, zu: Zulu, ak: Akan, ccp: Chakma, chr: Cherokee, ee: Ewe, kl: Kalaallisut, lrc: Northern Luri,
  se: Northern Sami, vec: Venetian,
}

# Other codes and names that a user may give.
other_names: {
  ko: kor 한국어 한국말, en: eng 영어, ja: jpn 日本語 일본어, zh: zho chi cmn mandarin 中文 중국어,
  es: spa español espanol 스페인어, fr: fra fre français 프랑스어, de: deu ger deutsch 독일어,
  pt: por português, it: ita italiano, ru: rus русский, ar: ara, hi: hin, id: ind, nl: nld, pl: pol,
  th: tha, tr: tur, vi: vie, fa: farsi, he: iw, jv: jw, no: nb, tl: fil filipino,
}

# The commonest words of the languages that are written in Latin letters.
common_words:
  en:
    the of and to in is it that for was on are as with his they at be this have from or by but not what all
    were we when your can there an which she do how their if will would you i a he has no yes my me so who why
    where does did its answer correct sorry cannot because about than been our please
  es:
    el la los las de del y en que es un una por con para no se su al lo como más pero sus le ya o este esta sí
    porque muy sin sobre también me hay donde qué cuál cómo son está fue a respuesta puedo yo mi tu ha he era
    quién cuántos dónde hola gracias eso siento
  fr:
    le la les de des du et en un une est que qui dans pour pas sur au aux avec ce cette il elle ne se je vous
    nous sont ou mais à a on l d qu c quelle quel réponse oui non me y son été
  de:
    der die das und ist nicht ein eine zu den von mit sich des auf für im dem auch es an als wie ich sie er
    wir sind oder aber was in antwort ja nein wird kann bei aus so hat will
  pt:
    o a os as de do da dos das e em um uma que é não para com por no na se mais como mas ao foi são está você
    eu resposta qual sim também seu sua me isso muito
  it:
    il lo la i gli le di del della e è in un una che non per con si da al sono come ma più anche questo qual
    risposta a nel alla ha se no mi io l
  nl:
    de het een en van is dat niet in op te zijn voor met ik je er maar ook wat antwoord aan naar was die we of
    hij
  id:
    yang dan di ini itu dengan untuk tidak dari dalam adalah ke pada saya anda akan apa juga atau bisa ada
    jawaban
  vi:
    là của và có không một những các được trong cho người này với tôi bạn để đã gì
  tr:
    bir ve bu için ile çok değil ne mi olarak daha gibi ama ben evet hayır cevap nedir de da en
  pl:
    i w nie na się z jest to że do jak ale co tak od po czy dla są odpowiedź a o

# CLDR has no fractions. These model-written words follow a figure, and are read as the sign: "2 Drittel" is
# 2/3. After a bare slash comes another figure. An underscore is a space.
fractions:
  de: {
    /3: drittel dritteln, /4: viertel vierteln, /5: fünftel, /6: sechstel, /7: siebtel, /8: achtel, /9: neuntel,
    /10: zehntel, /100: hundertstel, /1000: tausendstel, .5: einhalb und_ein_halb und_ein_halbes,
  }
  es: {
    /3: tercio tercios terceras_partes, /4: cuarto cuartos cuartas_partes, /5: quinto quintos quintas_partes,
    /6: sextos, /7: séptimos, /8: octavos, /9: novenos, /10: décimos décimas, /100: centésimos centésimas,
    .5: y_medio y_media,
  }
  fr: {
    /3: tiers, /4: quart quarts, /5: cinquièmes, /6: sixièmes, /7: septièmes, /8: huitièmes, /9: neuvièmes,
    /10: dixièmes, /100: centièmes, .5: et_demi et_demie, /: sur,
  }
  it: {
    /3: terzi, /4: quarti, /5: quinti, /6: sesti, /7: settimi, /8: ottavi, /9: noni, /10: decimi,
    .5: e_mezzo e_mezza,
  }
  pt: {
    /3: terço terços, /4: quartos, /5: quintos, /6: sextos, /7: sétimos, /8: oitavos, /9: nonos, /10: décimos,
    .5: e_meio e_meia,
  }
  nl: {/3: derde derden, /4: kwart vierde vierden, /5: vijfde vijfden, /10: tiende tienden, .5: en_een_half}
  pl: {/3: trzecia trzecie, /4: czwarta czwarte, /5: piąta piąte, /10: dziesiąte dziesiątych, .5: i_pół}
  ru: {/3: треть трети третьих, /4: четверть четверти, /5: пятых, /8: восьмых, .5: с_половиной}
  sv: {/3: tredjedel tredjedelar, /4: fjärdedel fjärdedelar, /5: femtedelar, /10: tiondelar, .5: och_en_halv}
  hi: {/3: तिहाई, /4: चौथाई, /: बटा बटे}
  id: {/3: pertiga, /4: perempat, /5: perlima, /: per, .5: setengah}
  ms: {/3: pertiga, /4: perempat, /5: perlima, /: per, .5: setengah}
  sw: {.5: na_nusu}
  th: {/: ส่วน, .5: ครึ่ง}
  vi: {/: phần, /4: phần_tư, .5: rưỡi}
