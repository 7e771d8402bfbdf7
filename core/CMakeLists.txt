set(standard_headers
    <algorithm> <filesystem> <format> <functional> <map> <memory> <optional> <ranges> <set> <span> <stop_token>
    <string> <unordered_map> <unordered_set> <variant> <vector>)
set(standard_headers ${standard_headers} PARENT_SCOPE)

# For code in which little time is spent. It compiles in two thirds of the time that full optimisation takes.
function(optimise_lightly target)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# The ONNX adapter is compiled apart, so that only it sees the onnx and protobuf headers.
file(GLOB onnx_sources CONFIGURE_DEPENDS formats/onnx/*.cpp)
add_library(netwright_onnx OBJECT ${onnx_sources})
target_include_directories(netwright_onnx PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(netwright_onnx PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
target_precompile_headers(netwright_onnx PRIVATE ${standard_headers} <onnx/onnx_pb.h>)
compile_by_folder(netwright_onnx)

# So are Caffe2's and Paddle's, with the code that protoc makes of their schemas.
file(GLOB proto_sources CONFIGURE_DEPENDS formats/proto/*.cpp formats/caffe2/*.cpp formats/paddle/*.cpp)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
foreach(schema caffe2/caffe2_net paddle/paddle_program)
    cmake_path(GET schema FILENAME name)
    cmake_path(GET schema PARENT_PATH folder)
    add_custom_command(OUTPUT ${generated}/${name}.pb.cc ${generated}/${name}.pb.h
        COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}/formats/${folder} --cpp_out ${generated} ${name}.proto
        DEPENDS formats/${schema}.proto)
    list(APPEND proto_sources ${generated}/${name}.pb.cc)
    list(APPEND proto_headers ${generated}/${name}.pb.h)
endforeach()
add_custom_target(proto_schemas DEPENDS ${proto_headers})
add_dependencies(generated_sources proto_schemas)
add_library(netwright_proto OBJECT ${proto_sources})
add_dependencies(netwright_proto proto_schemas)
target_include_directories(netwright_proto PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(netwright_proto SYSTEM PRIVATE ${generated})
target_link_libraries(netwright_proto PRIVATE protobuf::libprotobuf nlohmann_json::nlohmann_json)
target_precompile_headers(netwright_proto PRIVATE ${standard_headers} <google/protobuf/message.h>)
compile_by_folder(netwright_proto)
optimise_lightly(netwright_proto)

# What passes over every node or every number of a large model is in netwright_core itself, and the rest is here.
file(GLOB sources CONFIGURE_DEPENDS formats/*.cpp formats/flat/*.cpp formats/megengine/*.cpp formats/nni/*.cpp
    formats/ort/*.cpp formats/tflite/*.cpp formats/torch_export/*.cpp)
file(GLOB_RECURSE trees CONFIGURE_DEPENDS edits/*.cpp recipes/*.cpp debug/*.cpp teaching/*.cpp codegen/*.cpp
    web_page/*.cpp)
add_library(netwright_features OBJECT ${sources} ${trees})
target_include_directories(netwright_features PRIVATE ${PROJECT_SOURCE_DIR} ${generated})
target_link_libraries(netwright_features
    PRIVATE absl::strings flatbuffers::flatbuffers nlohmann_json::nlohmann_json PkgConfig::XxHash PkgConfig::Zip)
target_precompile_headers(netwright_features PRIVATE ${standard_headers} <nlohmann/json.hpp>)
compile_by_folder(netwright_features)
optimise_lightly(netwright_features)

file(GLOB sources CONFIGURE_DEPENDS formats/weights/*.cpp formats/onnx/rules/*.cpp layout/*.cpp layout/patching/*.cpp
    runtime/*.cpp runtime/inside/*.cpp runtime/onnx/*.cpp)
file(GLOB_RECURSE trees CONFIGURE_DEPENDS base/*.cpp files/*.cpp graph/*.cpp analysis/*.cpp transform/*.cpp)
add_library(netwright_core STATIC ${sources} ${trees})
add_library(netwright::core ALIAS netwright_core)
set_target_properties(netwright_core PROPERTIES EXPORT_NAME core)
target_compile_features(netwright_core PUBLIC cxx_std_23)
target_include_directories(netwright_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(netwright_core PUBLIC Threads::Threads
    PRIVATE $<BUILD_INTERFACE:netwright_onnx> $<BUILD_INTERFACE:netwright_proto> $<BUILD_INTERFACE:netwright_features>
    $<INSTALL_INTERFACE:ONNX::onnx> $<INSTALL_INTERFACE:ONNX::onnx_proto> $<INSTALL_INTERFACE:protobuf::libprotobuf>
    absl::flat_hash_map absl::flat_hash_set flatbuffers::flatbuffers nlohmann_json::nlohmann_json PkgConfig::XxHash
    PkgConfig::Zip)
target_precompile_headers(netwright_core PRIVATE ${standard_headers})
compile_by_folder(netwright_core)

# Text in other languages is kept in files of its own, so that their tools can check it.
function(embed source name)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} content)
    file(CONFIGURE OUTPUT ${generated}/${name}.inc CONTENT "R\"embedded(@content@)embedded\"" @ONLY)
endfunction()
embed(codegen/helpers.py python_helpers)
foreach(kind html css js)
    embed(../resources/web_page/page.${kind} web_page_${kind})
endforeach()

# The workers' client. The installed library does without it, and so without reproc.
file(GLOB worker_sources CONFIGURE_DEPENDS workers/*.cpp)
add_library(netwright_workers STATIC ${worker_sources})
target_link_libraries(netwright_workers PUBLIC netwright::core PRIVATE reproc++)
compile_by_folder(netwright_workers)

# Linked into the layout worker, and never into the process that holds the user's edits.
add_library(netwright_dot STATIC layout/graphviz/dot.cpp)
target_include_directories(netwright_dot PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(netwright_dot PRIVATE PkgConfig::Graphviz ${Graphviz_DOT_PLUGIN})

# Likewise for the run worker.
file(GLOB session_sources CONFIGURE_DEPENDS runtime/onnxruntime/*.cpp)
add_library(netwright_onnxruntime STATIC ${session_sources})
target_link_libraries(netwright_onnxruntime PUBLIC netwright::core
    PRIVATE onnxruntime::onnxruntime nlohmann_json::nlohmann_json)
compile_by_folder(netwright_onnxruntime)
