# The linters. They do not solve beside Qt, so they have an environment of their own.
channels: [conda-forge]
dependencies:
  - clang-tools=22
  - clang=22
