"""The names that people give their columns, for every reader.

In each list the first name is kobench's own, and an earlier name wins over a later one. Case, spaces,
hyphens and underscores make no difference.
"""

from collections.abc import Iterable

from kobench.data.tables.cells import loose_name


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


ID = _names("id key item_id question_id utt_id utterance_id index doc_id 번호 문항번호 문제번호 아이디")
# 문항 comes late, since beside one of the others it holds the number.
QUESTION = _names(
    "question questions prompt query 질문 문제 발문 질문내용 문제내용 문항내용 문항 問題 質問 问题 题目"
)
TRANSCRIPT = _names("text transcript sentence transcription 전사 전사문 텍스트 문장 대본")
ANSWER = _names(
    "answer answers reference ref references ground_truth gold correct_answer "
    "정답 답 답안 모범답안 정답번호 참조 참조문 正解 答案"
)
# Beside a reply, `answer` may be that reply, so a column that can only be the key wins over it.
REFERENCE = ("reference", "ref", *ANSWER, "answer_ko", "target")
OPTIONS = _names("options choices 선택지 선지 보기")
LANGUAGE = _names("language lang 언어")
SPEAKER = _names("speaker speaker_id spk_id spk client_id 화자 화자id 화자번호 발화자")
RECORDING = _names("recording recording_id dialogue_id original_sample_id")
# These give a file's name rather than its path.
AUDIO_NAME = _names("wav_filename audio_filename")
AUDIO = (
    *_names("audio audio_path audio_file audio_filepath file_name path wav 오디오"),
    *AUDIO_NAME,
    *_names("오디오파일 오디오경로 음성파일 음성파일명 음성경로 음성 녹음파일 파일 파일명 파일경로"),
)
PREDICTION = _names(
    "prediction pred response model_prediction answer_prediction model_output hypothesis hyp "
    "filtered_resps resps pred_text 예측 예측값 예측결과 응답 모델응답 모델답변 모델출력 인식결과"
)

_SYNONYMS = (ID, QUESTION, TRANSCRIPT, ANSWER, OPTIONS, LANGUAGE, SPEAKER, AUDIO, PREDICTION)
_SINGLE_NAMES = _names("source_id question_ko answer_ko task instruction gender decision")
_MEANINGS = {loose_name(name): names[0] for names in _SYNONYMS for name in names}
_MEANINGS |= {loose_name(name): name for name in _SINGLE_NAMES}


def meanings(header: Iterable[object]) -> list[str]:
    """Give kobench's name for each different known column among these cells."""
    names = {loose_name(cell) for cell in header if isinstance(cell, str) and len(cell) < 40}
    return [_MEANINGS[name] for name in names if name in _MEANINGS]
