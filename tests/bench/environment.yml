# The benchmark's baselines. `./dev bench` adds dagre to it from npm.
channels: [conda-forge]
dependencies:
  - python=3.12
  - onnx=1.21.0
  - onnxruntime=1.24.2=*cpu*
  - onnxslim=0.1.90
  - nodejs
