version: 1
title: VoiceBench and KVoiceBench, with their overall scores
benchmarks:
  - voicebench
  - kvoicebench
