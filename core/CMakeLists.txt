set(standard_headers
    <algorithm> <filesystem> <format> <functional> <map> <memory> <optional> <ranges> <set> <span> <stop_token>
    <string> <unordered_map> <unordered_set> <variant> <vector>)
set(standard_headers ${standard_headers} PARENT_SCOPE)

# The ONNX adapter is compiled apart, so that only it sees the onnx and protobuf headers.
file(GLOB onnx_sources CONFIGURE_DEPENDS formats/onnx/*.cpp)
add_library(netwright_onnx OBJECT ${onnx_sources})
target_include_directories(netwright_onnx PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(netwright_onnx PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
target_precompile_headers(netwright_onnx PRIVATE ${standard_headers} <onnx/onnx_pb.h>)

file(GLOB sources CONFIGURE_DEPENDS base/*.cpp graph/*.cpp formats/*.cpp analysis/*.cpp edits/*.cpp layout/*.cpp
    runtime/*.cpp)
add_library(netwright_core STATIC ${sources})
add_library(netwright::core ALIAS netwright_core)
target_include_directories(netwright_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(netwright_core PUBLIC Threads::Threads PRIVATE netwright_onnx nlohmann_json::nlohmann_json
    PkgConfig::Zip)
target_precompile_headers(netwright_core PRIVATE ${standard_headers})

# Linked into the layout worker, and never into the process that holds the user's edits.
add_library(netwright_dot STATIC layout/graphviz/dot.cpp)
target_include_directories(netwright_dot PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(netwright_dot PRIVATE PkgConfig::Graphviz ${Graphviz_DOT_PLUGIN})

# Likewise for the run worker.
add_library(netwright_onnxruntime STATIC runtime/onnxruntime/session.cpp)
target_link_libraries(netwright_onnxruntime PUBLIC netwright::core
    PRIVATE onnxruntime::onnxruntime nlohmann_json::nlohmann_json)
