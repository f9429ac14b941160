version: 1
title: KoALa-Bench, speech recognition
source: https://github.com/scai-research/KoALa-Bench
licence: CC BY 4.0 (Zeroth); CC0 1.0 (Common Voice); not stated (KsponSpeech)
citation: "KoALa-Bench: Evaluating Large Audio Language Models on Korean Speech Understanding and Faithfulness. arXiv:2604.19782"
tested: text of 305 Zeroth rows
layout: koala
language: ko
task: asr
metric: cer
# These prompts follow the sense of the authors'. Theirs are used where the copy has `prompts.yaml`.
prompts:
  - 음성에서 들리는 말을 그대로 받아쓰세요. 다른 말은 덧붙이지 마세요.
  - 이 녹음의 내용을 한 글자도 바꾸지 말고 글로 옮겨 주세요.
  - 화자가 한 말을 한국어로 전사하십시오. 전사문만 출력하십시오.
  - 방금 들은 문장을 설명 없이 그대로 적어 주세요.
prompt_file:
  path: prompts.yaml
  section: asr
  template: "{prompt}"
protocol:
  wording: paraphrased
  scorer: koala
  over_prompts: best
checked:
  prompt: the authors' code and prompts.yaml
  scorer: the authors' scorer, on real transcripts
  data: the real Zeroth manifest, without audio; the README for the others
published:
  source: the leaderboard of github.com/scai-research/KoALa-Bench (data/leaderboard-data.json at 3ef1fd9)
  note: The authors' code reports the best of the four prompts.
if_missing: The authors' ASR/README.md says how to make it. Give a manifest of another name itself as --data.
subsets:
  zeroth:
    files: ASR/zeroth_korean_test_clean.jsonl
    rows: 457
    metadata: {noise: clean}
    clips: ASR/clean/zeroth_korean
    named_by_speaker: true
    published:
      scores:
        gemini-2.5-flash-lite: 13.60
        Qwen3-Omni-30B-A3B-Instruct: 3.33
        Voxtral-Mini-3B-2507: 40.92
  zeroth-noisy:
    files: ASR/zeroth_korean_test_other.jsonl
    rows: 457
    metadata: {noise: noisy}
    clips: ASR/noise/zeroth_korean
    named_by_speaker: true
    published:
      scores:
        gemini-2.5-flash-lite: 14.56
        Qwen3-Omni-30B-A3B-Instruct: 3.91
        Voxtral-Mini-3B-2507: 39.07
  # Users make these manifests from the publishers' downloads. Each is looked for under the name in the
  # authors' README, and under the one that it had in earlier versions of their repository.
  common-voice:
    files: [ASR/output/commonvoice_test.jsonl, ASR/common_voice_korea_clean.jsonl]
    metadata: {noise: clean}
    clips: ASR/clean/commonVoice
  common-voice-noisy:
    files: ASR/common_voice_korea_other.jsonl
    metadata: {noise: noisy}
    clips: ASR/noise/commonVoice
  ksponspeech-clean:
    files: [ASR/output/ksponspeech_eval_clean.jsonl, ASR/ksponspeech_eval_clean.jsonl]
    published:
      scores:
        gemini-2.5-flash-lite: 83.19
        Qwen3-Omni-30B-A3B-Instruct: 8.46
        Voxtral-Mini-3B-2507: 62.62
  ksponspeech-other:
    files: [ASR/output/ksponspeech_eval_other.jsonl, ASR/ksponspeech_eval_other.jsonl]
    published:
      scores:
        gemini-2.5-flash-lite: 45.14
        Qwen3-Omni-30B-A3B-Instruct: 7.91
        Voxtral-Mini-3B-2507: 56.04
