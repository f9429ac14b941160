"""English: how its replies offer, deny, take back and inflect an answer, and its `Language` record."""

import re
from collections.abc import Iterator, Sequence

from kobench.languages.en import counting, numbers, refusals, transcripts
from kobench.languages.language import AnswerCues, Language, OptionName, word_list

_NO_PLURAL = word_list("en", "no_plural")
_ADVERB = r"(?:\w+ly|most|more|very|therefore|thus|then|also|indeed|of course|still|just|now|to be|going)"
_ADVERBS = rf"(?:{_ADVERB},? ){{0,4}}"
_IS = r"(?:\b(?:is|are|was|be|remains)|'s)"
# The clause that offers the candidate is itself doubted: I don't think the answer is X.
_DISOWNED = rf"""(?:(?:\bnot|n't|cannot|\b(?:hard|difficult) to) (?:think|believe|say|sure|certain|mean|tell)
    (?: that| if)?|\bwhether|\bI doubt(?: that)?) (?:it|that|the (?:\w+ )?answer) ?{_IS}"""
# Ordinals are in digits by now. One without a noun may be anything, as in "he came 2nd".
_PLACE = r"(?<![\d.])(?<!to[- ])(?:(?P<place>\d\d?)(?:st|nd|rd|th)|\blast)"
_PLACE_WITH_NOUN = re.compile(rf"{_PLACE} (?:option|choice|answer|one|sentence|statement)\b", re.IGNORECASE)
_BARE_PLACE = re.compile(
    rf"(?:(?P<stated>(?<=\bis )the |(?<='s )the )|\bthe )?{_PLACE}(?=\W{{0,9}}$|\. |, (?:because|as|since) )"
    r"|\bthe (?P<judged>\d\d?)(?:st|nd|rd|th)(?= is (?:the )?(?:correct|right|best|wrong|incorrect)\b)",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?:\bnumber |\bno\. ?)(\d\d?)(?!\d|\.\d)", re.IGNORECASE)
_HAS_A_PLACE = re.compile(r"\d(?:st|nd|rd|th)\b|\b(?:first|second|third|fourth|fifth|last)\b", re.IGNORECASE)


def _option_names(text: str, options: Sequence[str]) -> Iterator[OptionName]:
    """Find the words that name an option by its place: "number 2", "the second one" or "the last"."""
    for match in _NUMBERED.finditer(text):
        yield OptionName(*match.span(), int(match[1]) - 1)
    for match in _PLACE_WITH_NOUN.finditer(text):
        yield OptionName(*match.span(), int(match["place"] or len(options)) - 1)
    # Among options such as "first" and "third", a bare ordinal is an answer and no place.
    for match in _BARE_PLACE.finditer(text):
        if not any(map(_HAS_A_PLACE.search, options)):
            index = int(match["place"] or match["judged"] or len(options)) - 1
            yield OptionName(*match.span(), index, only_if_offered=not (match["stated"] or match["judged"]))


_ANSWERS = AnswerCues(
    articles="the|an?",
    option_words="option|choice|letter|answer",
    announces=rf"""
        (?<!wrong )(?<!incorrect )\banswers?\b(?:[^.\n]{{0,200}}?{_IS}|[\")]? ?[:=\-\n]| ?)
        |\b(?:correct|right|best|final|appropriate|likely|closest) (?:option|choice|one|response)\b
        (?:[^.\n]{{0,80}}?{_IS}| ?:)
        |\b(?:I|we)(?:'d|'ll|'m| would| will| am)? (?:\w+ly )?
        (?:choose|chose|pick|select|go(?:ing)? with|say|vote for)
        |\b(?:choose|select)(?= option)|\bmy (?:choice|pick|guess)(?: is| ?:)""",
    concludes=r"""\b(?:so|therefore|thus|hence|leaves|leaving|overall|in (?:conclusion|summary|short))\b,? ?
        (?:(?:it|that)(?:'s| is| must be| has to be| should be) )?""",
    states=_IS,
    frames=r"""(?:it|that|this|they|he|she|there|(?:the|my) (?:correct |final )?answer)
        (?:['’](?:s|re)| is| was| are| were)\b|(?:final )?answer(?=\**:)""",
    maybe_before=r"\b(?:might|may|could) (?:also )?be",
    denies_before=_DISOWNED
    + r"""|
        (?:\b(?:not(?! only)|cannot|never|neither|nor|no|without|(?:hard|difficult|unlikely) to)|n't)
        (?: (?!but|so|because|since|and|doubt|it|other|is\b)[a-z]+){0,3}
        |\b(?:(?<!other )than|instead of|(?<!none )(?<!no )(?<!anything )other than|unlike|except|eliminat\w+
        |exclud\w+|rul\w+ out|discard\w*|I doubt(?: that)?)
        |\b(?:wrong|incorrect) (?:answer|option|choice)s? are""",
    corrects_before=rf"""(?:\b(?<!if )(?<!why )(?:not|cannot|neither|nor|rather than|instead of)|n't)
        (?: be)?(?: in| on| at| by)?|{_DISOWNED}
        |\b(?:many|some|most|people|might|may) (?:think|believe|assume) (?:that )?it ?{_IS}""",
    compared_before=r"(?<!other )\bthan",
    is_answer=rf"""(?:is|would be|seems to be) {_ADVERBS}(?:the|my) (?:\w+ ){{0,2}}(?<!wrong )(?<!incorrect )
        (?:answer|choice)\b""",
    praises=rf"""(?:(?:is|seems|looks|appears)(?: to be)?|[-:–(]) ?{_ADVERBS}(?:the )?(?:most )?
        (?:correct|right|best|appropriate)\b(?! (?:only|if))|(?:best )?(?:fits|matches)\b|[✓✔✅]""",
    denies_after=r"""
        (?:is|are|was|were|seems?|would be|can be|[-:–(,]) ?(?:(?:all|both|this is|which is|\w+ly|also) ){0,2}
        (?:not\b(?! (?:the |an? )?$)|wrong|incorrect|false|unlikely|irrelevant|impossible|ruled out
        |eliminated|excluded|out\b)(?<!, not)
        |(?:is|are|was|does|do|did|ca|could|would|wo)(?:n't| not)\b|can(?:not| hardly)\b|[✗✘❌]
        |contradicts|conflicts with|is inconsistent""",
    corrects_after=r"""is (?:wrong|incorrect)\b
        |is(?:n't| not) (?:correct|right|the (?:right |correct )?answer)\b""",
    joins=r",? ?(?:and|nor)\b",
    either=r",? ?(?:or(?: maybe| possibly| perhaps)?|maybe|possibly|perhaps)\b",
    guesses=r"\b(?:maybe|perhaps|possibly|either|one of|(?:might|could|may) be)\b",
    likely=r"\b(?:probably|likely)\b",
    doubts=r"""\b(?:whether|unable|not (?:sure|certain|clear|possible)|unclear|insufficient|impossible to)\b
        |\b(?:can(?:not|'t)|do(?: not|n't)) (?:\w+ )?
        (?:tell|know|determine|identify|say|answer|hear|decide)""",
    contrasts=r"\bbut\b|\b(?:while|although|though|whereas|unlike|followed by)\b[^,]*",
    none_fits=r"\bnone of the (?:\w+ )?(?:options|choices|answers)\b",
    supposes=r"\b(?:if|unless|suppose|might|may|could|(?:many|some|most) people|at first|initially)\b",
    retracts=r"""\b(?:wait|actually|on second thought|correction|I mean|sorry|oops|reconsider\w*|scratch that
        |my mistake)\b|(?:^|[\s.])no[,.]""",
    sums_up=r"\b(?:final\w*|therefore|thus|hence|so|but|however|conclusion)\b",
    next_question=r"\n(?:Question|Q) ?\d* ?:",
    names_a_letter="vitamin|plan|type|grade|class|hepatitis|group|point|speaker|person|key of",
    letter_in_a_name=r" (?:major|minor|sharp|flat)\b",
    small_words="us|who|it|may|will|am",
    letter_words="a|i",
    after_a_label=r"""is|was|and|or|nor|because|since|as|but|seems|looks|appears|would|fits|matches|has|does\w*
        |isn|best (?:fits|matches|describes)|can(?:not|'t)? be|should|must|with|for|given|which|says""",
    option_names=_option_names,
    yes="yes",
    no="no",
    true=r"""yeah|yep|true|plausible|(?:not|isn't) (?:false|wrong)
        |(?:(?<=^)|(?<=\bis )|(?<='s ))(?:correct|right|accurate)(?=[.!]|$)""",
    false=r"""nope|false|implausible|(?:not|isn't) (?:true|plausible|correct|right)|^(?:\w+ly not|not at all)
        |(?:(?<=^)|(?<=\bis )|(?<='s ))(?:incorrect|wrong|inaccurate)(?=[.!]|$)""",
    verdict_ends=r"(?:because|since|as|or|and|is the|it|he|she|they|you|the|this|that)\b",
    acknowledges=r"""let me|let's|I (?:see|heard|understand|can help|will check|'ll check)\b
        |(?:that's an? )?\w+ question\b""",
)


def _aliases(answer: str) -> Iterator[str]:
    """Yield the answer with its last word in the plural, or in the singular. A name has neither."""
    last = re.search(r"(?:^[A-Z]|\b[a-z])[a-z]{2,}$", answer)
    if last is None or last[0].lower() in _NO_PLURAL:
        return
    if re.search("[^aeiou]y$", answer):
        yield f"{answer[:-1]}ies"
    elif not answer.endswith("s"):
        yield from (f"{answer}s", re.sub("(?<=[la])f$|(?<=[nw]i)fe$", "ves", answer))
        if answer.endswith(("x", "ch", "sh", "o")):
            yield f"{answer}es"
    elif last[0].islower() and not answer.endswith(("ss", "us", "is", "ics")) and len(last[0]) > 3:
        yield from (answer[:-1], re.sub("ies$", "y", answer), re.sub("(?<=[xhos])es$", "", answer))


_ARTICLE = re.compile(r"(?<![\w'’])(?P<a>[Aa])n? (?P<quote>[\"'“‘]?)\Z")
_VOWEL_SOUND = re.compile(r"(?!uni|us[aeu]|eu|one\b|once)[aeiou]|hour|hon[eo]|heir", re.IGNORECASE)
_CLIP = r"(?:the|this|your) (?:given |provided )?(?:audio(?: clip| file| recording)?|speech|recording|clip)"
_PREAMBLE = (
    r"(?:(?:sure|certainly|of course|okay)[,.!] )?(?:here(?:'s| is) )?(?:"
    r"(?:(?:the|a) )?(?:\w+ )?(?:transcription|transcript|transcribed (?:text|speech)|translation)"
    rf"(?: (?:of|for|from) {_CLIP})?(?: (?:in|into) \w+)?"
    rf"|the (?:\w+ )?(?:content|text|words?|speech|sentence) (?:spoken )?(?:of|in|from) {_CLIP}"
    rf"|(?:the|this) (?:audio(?: clip)?|speaker(?: in {_CLIP})?) (?:says|states)"
    r")(?: is| are| reads)?(?: as follows)?"
)
_REMARKS = (
    r"\b(?:transcri|translat|audio|speech|speak|spoken|clip|recording|sentence|text|phrase|content|writ|words)"
    r"|\b(?:I hear|I can|can I|was said|let me know|tell me if|if you (?:need|have|want)|would you like)"
    r"|\b(?:(?:any|some)thing (?:else|more)|hope (?:this|that))"
    r"|^\W*(?:sure|certainly|of course|okay|alright|got it|here(?:'s| is| are| you)|note)\b"
)


def read_aloud(text: str) -> tuple[str, list[str]]:
    """Give the text as it is said, and the pieces that a voice would skip."""
    from kobench.languages.en import aloud  # it loads ICU, which scoring does not need

    return aloud.read_aloud(text)


def _splice(before: str, name: str, after: str) -> str:
    article = _ARTICLE.search(before)
    if article:
        ending = "n" if _VOWEL_SOUND.match(read_aloud(name)[0]) else ""
        before = f"{before[: article.start()]}{article['a']}{ending} {article['quote']}"
    return before + name + after


LANGUAGE = Language(
    "en",
    accents_matter=False,
    read_aloud=read_aloud,
    splice=_splice,
    silent_ending="(?:[aeiouy]le|[^aeiouyl]e|[^aeiouydt]ed|[^aeiouycghlsxz]es)$",
    normalize=transcripts.normalize,
    respell=transcripts.respell,
    preamble=_PREAMBLE,
    remarks=_REMARKS,
    answers=_ANSWERS,
    is_measured=True,
    refusals=refusals.CUES,
    instructions=counting.INSTRUCTIONS,
    numerals=numbers.numerals,
    signs=numbers.signs,
    units=numbers.units,
    aliases=_aliases,
    numbers=numbers.amounts,
    negation=numbers.NEGATION,
    bounds=numbers.BOUNDS,
    unit_sizes=numbers.UNIT_SIZES,
)
