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

# So is Caffe2's, with the code that protoc makes of its schema.
file(GLOB caffe2_sources CONFIGURE_DEPENDS formats/caffe2/*.cpp)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/caffe2_net.pb.cc ${generated}/caffe2_net.pb.h
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}/formats/caffe2 --cpp_out ${generated} caffe2_net.proto
    DEPENDS formats/caffe2/caffe2_net.proto)
add_custom_target(caffe2_schema DEPENDS ${generated}/caffe2_net.pb.h)
add_dependencies(generated_sources caffe2_schema)
add_library(netwright_caffe2 OBJECT ${caffe2_sources} ${generated}/caffe2_net.pb.cc)
add_dependencies(netwright_caffe2 caffe2_schema)
target_include_directories(netwright_caffe2 PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(netwright_caffe2 SYSTEM PRIVATE ${generated})
target_link_libraries(netwright_caffe2 PRIVATE protobuf::libprotobuf)

file(GLOB sources CONFIGURE_DEPENDS base/*.cpp graph/*.cpp formats/*.cpp analysis/*.cpp edits/*.cpp layout/*.cpp
    runtime/*.cpp)
add_library(netwright_core STATIC ${sources})
add_library(netwright::core ALIAS netwright_core)
target_include_directories(netwright_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(netwright_core PUBLIC Threads::Threads PRIVATE netwright_onnx netwright_caffe2
    nlohmann_json::nlohmann_json PkgConfig::Zip)
target_precompile_headers(netwright_core PRIVATE ${standard_headers})

# Linked into the layout worker, and never into the process that holds the user's edits.
add_library(netwright_dot STATIC layout/graphviz/dot.cpp)
target_include_directories(netwright_dot PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(netwright_dot PRIVATE PkgConfig::Graphviz ${Graphviz_DOT_PLUGIN})

# Likewise for the run worker.
add_library(netwright_onnxruntime STATIC runtime/onnxruntime/session.cpp)
target_link_libraries(netwright_onnxruntime PUBLIC netwright::core
    PRIVATE onnxruntime::onnxruntime nlohmann_json::nlohmann_json)
