# clang with libFuzzer and the sanitizers, for `./dev fuzz`.
channels: [conda-forge]
dependencies:
  - clang=22
  - compiler-rt=22
  - llvm-tools=22
