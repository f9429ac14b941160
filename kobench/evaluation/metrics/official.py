"""What the benchmarks' own scorers do, faults included, for `--profile official`."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from kobench.core.items import letter
from kobench.languages.en.transcripts import whisper_normalizer


def koala_transcript(text: str) -> str:
    """KoALa-Bench keeps Hangul and digits, so Latin words count for nothing."""
    return re.sub("[^\uac00-\ud7af\u1100-\u11ff\u3130-\u318f0-9]", "", text)


def kimi_transcript(text: str) -> str:
    """Kimi-Audio runs Whisper's English normalizer and then its basic one, which splits `2.5`."""
    from whisper_normalizer.basic import BasicTextNormalizer

    text = re.sub(r" ?([!,.?;:])", r"\1", " ".join(re.sub(r"<\|.*?\|>", " ", text).split()))
    return " ".join(BasicTextNormalizer()(whisper_normalizer()(text)).split())


# By metric and language: the name for signatures, and the normalizer.
TRANSCRIPT_NORMALIZERS: dict[tuple[str, str], tuple[str, Callable[[str], str]]] = {
    ("cer", "ko"): ("koala", koala_transcript),
    ("wer", "en"): ("kimi-audio", kimi_transcript),
}


def mmau_is_right(reply: str, options: Sequence[str], key: int) -> bool:
    """Every word of the right option, and no word that only wrong options have."""
    said, *offered = (set(re.findall(r"\w+", text.lower())) for text in (reply, *options))
    return bool(said) and said & set().union(*offered) == offered[key]


def koala_choice(reply: str, count: int) -> int:
    """The earliest letter that is bracketed, or else a word, or else anywhere; failing that, A."""
    for template in (r"\({}\)", r"\b{}\b", "{}"):
        for index in range(count):
            if re.search(template.format(letter(index)), reply, re.IGNORECASE):
                return index
    return 0


def televal_contains(reply: str, answer: str) -> bool:
    """A run of equal tokens, where each Chinese character is one and Hangul is not split."""
    said, wanted = _televal_tokens(reply), _televal_tokens(answer)
    return any(said[at : at + len(wanted)] == wanted for at in range(len(said) - len(wanted) + 1))


def _televal_tokens(text: str) -> list[str]:
    pieces = []
    for character in unicodedata.normalize("NFD", text):
        kind = unicodedata.category(character)[0]
        # A slip in TELEVAL's ranges also counts U+2001 to U+2EBE, curly quotes among them, as Chinese.
        is_chinese = any(low <= character <= high for low, high in _TELEVAL_CHINESE)
        if kind in "ZC" or (kind == "P" and not is_chinese):
            pieces.append(" ")
        else:
            pieces.append(f" {character} " if is_chinese or kind == "S" else character)
    return "".join(pieces).lower().split()


_TELEVAL_CHINESE = (("\u2001", "\u2ebe"), ("\u3400", "\u4dbf"), ("\u4e00", "\u9fff"), ("\uf900", "\ufaff"))
