version: 1
title: TELEVAL, its eleven acoustic conditions at their harshest
source: Tele-AI/TELEVAL
citation: TELEVAL. github.com/Tele-AI/TELEVAL
layout: televal
language: zh
task: qa
metric: contains
overall: televal-robustness
protocol: {scorer: televal}
checked:
  scorer: TELEVAL's matcher, on real replies
  data: TELEVAL's registry of its folders and columns
subsets:
  babble: {files: noise-zh/babble_-5dB-zh/*.parquet}
  white: {files: noise-zh/white_-5dB-zh/*.parquet}
  one-speaker: {files: noise-zh/single_background_speaker_-5dB-zh/*.parquet}
  several-speakers: {files: noise-zh/multi_background_speakers_-5dB-zh/*.parquet}
  scene: {files: noise-zh/complex_env_-5dB-zh/*.parquet}
  reverberant-scene: {files: noise-zh/complex_env_reverb_-5dB-zh/*.parquet}
  clipping: {files: noise-zh/distortion_rate_0.6-zh/*.parquet}
  low-pass: {files: noise-zh/lowpass_filter_100Hz-zh/*.parquet}
  packet-loss: {files: noise-zh/packet_loss_rate_50-zh/*.parquet}
  reverberation: {files: noise-zh/reverb_rt60_3000ms-zh/*.parquet}
  distance: {files: noise-zh/rt60_400ms_distance_5m-zh/*.parquet}
