# Everything that building and testing Netwright needs. `./dev` creates it in the user's cache.
channels: [conda-forge]
dependencies:
  - qt6-main=6.12.0
  - graphviz=14.1.2
  - libonnx=1.22.0
  - libprotobuf=7.35.1
  - onnxruntime-cpp=1.24.2=*cpu*
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - libgl-devel
  - zlib
  - ccache
  - mold
  - cli11
  - nlohmann_json
  - libzip
  - flatbuffers
  - xxhash
  - reproc-cpp
