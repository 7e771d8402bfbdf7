# What the tests run exported scripts and the Python package with, and check Python with.
# The package is tested beside an onnx and an ONNX Runtime whose protobuf is not its own.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pytorch-cpu=2.10.0
  - onnx=1.21.0
  - onnxruntime=1.24.2=*cpu*
  - safetensors
  - numpy
  - pytest
  - ruff
  - mypy
