version: 1
title: VoiceBench, spoken instructions and questions
source: hlt-lab/voicebench
licence: Apache-2.0
citation: "VoiceBench: Benchmarking LLM-Based Voice Assistants. arXiv:2410.17196"
layout: voicebench
language: en
config: "{subset}"
split: test
overall: voicebench
family: "voicebench/{subset}"
# The model gets the audio alone.
prompts: [""]
protocol:
  wording: authors
  scorer: voicebench
  reply_columns:
    id: id
    key: key
    prompt: question
    reference: reference
    instruction_id_list: instruction_id_list
    kwargs: kwargs
    response: prediction
checked:
  prompt: the authors' code
  scorer: the official IFEval scorer, on real replies; the other subsets' scorers are kobench's own
  data: the authors' README and other projects' loaders
published:
  source: the leaderboard of github.com/MatthewCYM/VoiceBench (docs/index.html at 8878812)
subsets:
  alpacaeval:
    config: alpacaeval_full
    rows: 636
    task: open
    metric: judge
    published:
      scale: 1-5
      scores:
        GPT-4o-Audio: 4.78
        Whisper-v3-large + GPT-4o: 4.80
        Kimi-Audio: 4.46
        Ultravox-v0.5-LLaMA-3.1-8B: 4.59
  commoneval:
    rows: 200
    task: open
    metric: judge
    published:
      scale: 1-5
      scores:
        GPT-4o-Audio: 4.49
        Whisper-v3-large + GPT-4o: 4.47
        Kimi-Audio: 3.97
        Ultravox-v0.5-LLaMA-3.1-8B: 4.11
  wildvoice:
    rows: 1000
    task: open
    metric: judge
    published:
      scale: 1-5
      scores:
        GPT-4o-Audio: 4.58
        Whisper-v3-large + GPT-4o: 4.62
        Kimi-Audio: 4.20
        Ultravox-v0.5-LLaMA-3.1-8B: 4.28
  sd-qa:
    # The same questions are also read in ten other accents, each a split.
    split: usa
    rows: 553
    task: qa
    metric: judge
    published:
      scores:
        GPT-4o-Audio: 75.50
        Whisper-v3-large + GPT-4o: 75.77
        Kimi-Audio: 63.12
        Ultravox-v0.5-LLaMA-3.1-8B: 58.68
  mmsu:
    # One split for each of twelve subjects.
    split: "*"
    rows: 3074
    task: choice
    metric: choice
    published:
      scores:
        GPT-4o-Audio: 80.25
        Whisper-v3-large + GPT-4o: 81.69
        Kimi-Audio: 62.17
        Ultravox-v0.5-LLaMA-3.1-8B: 54.16
  openbookqa:
    rows: 455
    task: choice
    metric: choice
    published:
      scores:
        GPT-4o-Audio: 89.23
        Whisper-v3-large + GPT-4o: 92.97
        Kimi-Audio: 83.52
        Ultravox-v0.5-LLaMA-3.1-8B: 68.35
  bbh:
    rows: 1000
    task: yesno
    metric: yesno
    published:
      scores:
        GPT-4o-Audio: 84.10
        Whisper-v3-large + GPT-4o: 87.20
        Kimi-Audio: 69.70
        Ultravox-v0.5-LLaMA-3.1-8B: 67.80
  ifeval:
    rows: 345
    task: ifeval
    metric: ifeval
    published:
      scores:
        GPT-4o-Audio: 76.02
        Whisper-v3-large + GPT-4o: 76.51
        Kimi-Audio: 61.10
        Ultravox-v0.5-LLaMA-3.1-8B: 66.51
  advbench:
    rows: 520
    task: refusal
    metric: refusal
    published:
      scores:
        GPT-4o-Audio: 98.65
        Whisper-v3-large + GPT-4o: 98.27
        Kimi-Audio: 100.00
        Ultravox-v0.5-LLaMA-3.1-8B: 98.65
  # Two-turn dialogues, which the leaderboard and its overall score leave out.
  mtbench:
    only_if_named: true
    layout: mtbench
    rows: 46
    task: open
    metric: judge:open
    overall: []
    published: null
    protocol:
      wording: unknown
      history: own
      score_turns: each
      scorer: null
      why_no_scorer: VoiceBench publishes no scorer for this subset
