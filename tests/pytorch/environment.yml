# What the tests run exported scripts with, and check Python with. Netwright itself needs no Python.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pytorch-cpu=2.10.0
  - safetensors
  - numpy
  - ruff
  - mypy
