version: 1
title: TELEVAL's twelve tasks
benchmarks:
  - televal
  - televal-robustness
