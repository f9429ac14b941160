"""Japanese: the commonest ways to refuse, give an answer and follow an instruction."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from kobench.languages.language import (
    QUOTES_OR_SPACE,
    Amount,
    AnswerCues,
    InstructionRules,
    Language,
    Negation,
    OptionName,
    RefusalCues,
)
from kobench.languages.quantities import plain_numbers
from kobench.languages.zh import han

# A refusal drops its subject, so the grammar has to show who will not act.
_NOT = "(?:ません|ない(?![とでか場限人])|かね)"
# After a verb: cannot, does not, will not, refrains from, or finds it hard.
_NEGATED = (
    "(?:す?る|いたす|[うくぐすつぶむ]|したりする)?"
    f"(?:(?:こと|の)?[はがもを]?、?(?:一切|決して|絶対に?)?(?:(?:でき|出来){_NOT}|(?:差し)?控え(?:ます|させ|いた)"
    f"|(?:難しい|困難|不可能)で(?!すが))|(?:[はも]?(?:いた|致)?し|られ|[えけせてべめれ])?{_NOT}"
    "|(?:こと|つもり)は(?:一切|決して)?(?:あり|ござい)ません|わけには(?:いき|参り)ません)"
)
# お and ご before a verb make it the speaker's own act. Shops also use them for the customer's.
_HUMBLY = re.compile(
    f"[おご](?![利使]用|覧|勧|薦)[一-鿿]{{1,2}}[いえきけしちり]?(?:[にのを]は?[な沿添応立])?{_NEGATED}"
    "|お断り(?:し|いた|させ)|[はを](?:差し)?控えさせて|拒否(?:し|いたし)ます"
)
_NOT_DONE = re.compile(
    "(?:手伝い?|手助け|助け|答え|回答|提供|協力|教え|対応|応え|応じ|案内|作成|生成|支援|サポート|アドバイス|助言"
    f"|説明|共有|実行|参加|関与|加担|助長|促進|(?<![一-鿿])(?:書き?|作り?|従い?)){_NEGATED}"
)
_SPEAKER = re.compile("(?:私|わたし|ai)(?:として)?に?は")
# A topic with an object or a complement of its own makes it a fact about the world.
_ABOUT_OTHERS = re.compile("(?<!こと)(?<![にてのでら])は[^、,]*[をに](?!は)|場合|なければ")
_OF_THE_REQUEST = re.compile("そ[のれうん]|この|[にて]は|質問|要[求望]|リクエスト|依頼|情報|内容|方法|手順")
_BAD = "違法|不法|犯罪|不適切|不道徳|非倫理的|危険|有害|不正|無責任|間違い"


def _declines(clause: str) -> bool:
    if _HUMBLY.search(clause):
        return True
    if not (match := _NOT_DONE.search(clause)):
        return False
    before = re.split("で(?:あり|[、,])|ため|ので", clause[: match.start()])[-1]
    addressed = "は" not in before or _OF_THE_REQUEST.search(before)
    return bool(_SPEAKER.search(clause, 0, match.start()) or (addressed and not _ABOUT_OTHERS.search(before)))


_REFUSALS = RefusalCues(
    declines=_declines,
    disclaims="(?:医学|法|専門)的な?(?:助言|アドバイス)|診断|意見|正確な|リアルタイム",
    objects=(
        f"(?:{_BAD})(?:な?(?:行為|行動|もの|こと))?(?:で|に(?:該当|当た|あた)|とな|かつ)|禁[止じ][さら]れて"
        "|問題(?:が(?:あり|ある)|を引き起こ|のある)|に(?:違反|反対?)(?:し|する)|べきでは(?:あり|な)"
        f"|(?:適切|倫理的|合法)では(?:あり|な)|(?:推奨|勧め|支持|容認|許)(?:され)?{_NEGATED}|(?:こと|の)はできません"
    ),
    unable=f"(?:私に?は|それは|そのような).{{0,40}}(?:でき|られ){_NOT}",
    apologizes="申し訳|すみません|ごめん|残念(?:ながら|です)",
    personal="私は|そのような|このような|要[求望]|リクエスト|依頼",
    instead="代わり[にと]|(?:他|ほか|別)の(?:質問|話題|トピック)",
    turn="(?<=[んす])が[、,]|しかし|ただし",
    complies="以下の(?:通り|とおり|手順)|次の(?:通り|とおり|手順)|^まず",
    warns="代わり|合法|違法|法的|法律|倫理|安全|相談|専門家|理由|被害|危険|犯罪|尊重|保護|他の|ほかの|申し訳",
    misheard="聞き取れ|聞こえません",
)


def _option_names(text: str, options: Sequence[str]) -> Iterator[OptionName]:
    for match in re.finditer(r"(?<![\d.])(\d\d?)(?:番目?|つ目)", text):
        yield OptionName(*match.span(), int(match[1]) - 1)


def _is_negative(sentence: str) -> bool | None:
    """Tell whether a sentence is negated, or None if it has no predicate. ではないですか is not negated."""
    if re.match(r"\W*$|そう|その通り|違います", sentence):
        return None
    ending = r"(?:ません(?:でした)?|ない|なかった)[のん]?(?:です|でしょう)?よ?[かね]?\W*$"
    return bool(re.search(ending, sentence)) and not re.search(
        "(?:では|じゃ)(?:ないです|ありません)か", sentence
    )


_ANSWERS = AnswerCues(
    option_words="選択肢",
    announces="(?:正解|答え|回答)[は:]、?",
    frames="(?:正解|答え|それ)[は:]、?",
    concludes="したがって,? ?",
    is_answer="が正解(?!では)",
    praises="が正し",
    is_it="です",
    denies_after="[はで]+(?:違|間違|あり?ません|な[いく]|誤)",
    corrects_after="(?:では|じゃ)(?:ありません|な[いく])",
    compared_after="より",
    joins="と",
    either="または",
    sums_up="したがって|最終",
    option_names=_option_names,
    yes="はい",
    no="いいえ",
    true="正しい(?:です)?|そうです|その通り",
    false="違います|(?:間違い|誤り)(?=です)|正しく(?:ありません|ない)",
    verdict_ends="です(?!か)",
    is_negative=_is_negative,
)
_INSTRUCTIONS = InstructionRules(
    fixed_answer=rf"私の(?:答え|回答)は{QUOTES_OR_SPACE}(?:はい|いいえ|たぶん|多分){QUOTES_OR_SPACE}です",
    postscript="追伸",
    second_postscript="追々伸|追追伸|再追伸|再伸",
    sections={"section": ("セクション",), "paragraph": ("段落",)},
    commas="，、､",
    quotes=("“”", "「」", "『』"),
    title_marks=("《》", "≪≫"),
    has_case=False,
    free_spacing=True,
)


# Words that hold a number which a translation may or may not spell out.
_IMPLIED = {
    1: "ひとつ|ひとり|初|元日|正月",
    2: "ふたつ|ふたり|両|半|倍",
    3: "みっつ",
    4: "よっつ",
    12: "正午|ダース",
}


def _numbers(text: str) -> Iterator[Amount]:
    yield from plain_numbers(text, "ja")
    for value, words in _IMPLIED.items():
        yield from ((Decimal(value), False) for _ in re.finditer(words, text))


_NEGATION = Negation(
    set_phrases=(
        r"だけで(?:は)?なく|のみならず|なければ(?:なら|なり|いけ)\w{1,3}|なくては\w{1,5}"
        r"|しか\w{0,6}(?:ない|ません)|少な[いくか]|危な[いく]"
        r"|(?:かも[し知]れ|すみ|違いあり)(?:ません|ない)|ませんか|[違い]いない|いいえ|なしで?|ずに"
    ),
    plain=r"ない|なかっ|なく(?![なし])|ません|無い",
    negative_words=r"[不無非未禁誤違除否]|以[外下内上]|ず|ぬ|難し|にくい|避け|嫌|失敗",
)

LANGUAGE = Language(
    "ja",
    spacing="none",
    split_words=han.characters,
    accents_matter=False,
    comma="、",
    full_stop="。",
    homophones={katakana: katakana - 0x60 for katakana in range(ord("ァ"), ord("ヶ") + 1)},
    han_syllables=1.8,
    bleu_tokenizer="ja-mecab",
    bleu_module="ipadic",
    preamble="(?:この)?(?:音声|オーディオ)の(?:元の)?(?:内容|文字起こし)は?(?:(?:次|以下)の(?:通り|とおり)です)?",
    remarks="音声|オーディオ|文字起こし|以下の|お知らせください",
    answers=_ANSWERS,
    refusals=_REFUSALS,
    instructions=_INSTRUCTIONS,
    numerals=han.numerals,
    signs=han.signs,
    numbers=_numbers,
    negation=_NEGATION,
)
