cmake_minimum_required(VERSION 3.25)
project(Netwright VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# moc needs none of the libraries that a target links.
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(NETWRIGHT_TESTS "Build the tests" ON)
option(NETWRIGHT_PYTHON "Build the Python package, which needs what python/environment.yml lists" OFF)

find_package(Threads REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX 1.22 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(flatbuffers CONFIG REQUIRED)
find_package(onnxruntime CONFIG REQUIRED)
find_package(reproc++ CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(Qt6 6.8 REQUIRED COMPONENTS Widgets Svg)
find_package(PkgConfig REQUIRED)
pkg_check_modules(XxHash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libgvc libcgraph)
find_library(Graphviz_DOT_PLUGIN gvplugin_dot_layout HINTS ${Graphviz_LIBRARY_DIRS} PATH_SUFFIXES graphviz REQUIRED)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
# GCC takes the files of a unit for headers, in which a class must not use types from an anonymous namespace.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

# Most of a file's compile time goes to templates that its neighbours use too, so each folder is compiled as one unit.
# Names in anonymous namespaces must therefore differ within a folder.
option(NETWRIGHT_UNITY "Compile each folder as one unit. Turn it off to rebuild faster after small changes" ON)
function(compile_by_folder target)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "[.]cpp$")
    foreach(source ${sources})
        cmake_path(ABSOLUTE_PATH source)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
    set_target_properties(${target} PROPERTIES
        UNITY_BUILD ${NETWRIGHT_UNITY} UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
endfunction()

# What clang-tidy needs to exist before it can read the sources.
add_custom_target(generated_sources)

add_subdirectory(core)
add_subdirectory(ui)
add_subdirectory(app)
add_subdirectory(packaging)
if(NETWRIGHT_PYTHON)
    add_subdirectory(python)
endif()
if(NETWRIGHT_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
