# What builds the Python package and its wheel. The program itself needs no Python.
channels: [conda-forge]
dependencies:
  - python=3.12
  - nanobind=2.12.0
  - patchelf=0.19.2
  - wheel
  - pip
