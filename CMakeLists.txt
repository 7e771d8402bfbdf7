cmake_minimum_required(VERSION 3.25)
project(Netwright VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(NETWRIGHT_TESTS "Build the tests" ON)

find_package(Threads REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX 1.22 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(onnxruntime CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(Qt6 6.8 REQUIRED COMPONENTS Widgets Svg)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libgvc libcgraph)
find_library(Graphviz_DOT_PLUGIN gvplugin_dot_layout HINTS ${Graphviz_LIBRARY_DIRS} PATH_SUFFIXES graphviz REQUIRED)

if(NOT MSVC)
    add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
endif()

# What clang-tidy needs to exist before it can read the sources.
add_custom_target(generated_sources)

add_subdirectory(core)
add_subdirectory(ui)
add_subdirectory(app)
if(NETWRIGHT_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
