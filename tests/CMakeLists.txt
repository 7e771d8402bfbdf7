find_package(Qt6 REQUIRED COMPONENTS Test)

add_subdirectory(bench)

set(CMAKE_AUTOMOC ON)
add_compile_definitions(SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" CUSTOM_OPERATORS="$<TARGET_FILE:custom_operators>")
# The tests' own code need not be fast, and compiles in half the time.
add_compile_options(-O0)

add_library(custom_operators MODULE custom_operators/triple.cpp)
target_link_libraries(custom_operators PRIVATE onnxruntime::onnxruntime)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC netwright_ui netwright_dot Qt6::Test PRIVATE onnxruntime::onnxruntime)
target_precompile_headers(test_support PRIVATE ${standard_headers} <QApplication> <QTest>)
compile_by_folder(test_support)

function(add_tool name source)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${name} PRIVATE test_support)
    target_precompile_headers(${name} REUSE_FROM test_support)
endfunction()
add_tool(illustrate manual/illustrate.cpp)
add_tool(fuzz-seeds fuzz/seeds.cpp)

# This links only with the fuzz preset, and the example is built by test_install. Here they are named to be linted.
add_executable(fuzz EXCLUDE_FROM_ALL fuzz/targets.cpp)
target_link_libraries(fuzz PRIVATE netwright::core)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
add_library(example OBJECT EXCLUDE_FROM_ALL ../docs/example/keep_output.cpp)
target_link_libraries(example PRIVATE netwright::core)

file(GLOB tests CONFIGURE_DEPENDS core/*.cpp ui/*.cpp app/*.cpp)
foreach(source ${tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    target_precompile_headers(${name} REUSE_FROM test_support)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen TIMEOUT 600)
endforeach()
set_property(TEST test_install APPEND PROPERTY ENVIRONMENT "NETWRIGHT_CMAKE=${CMAKE_COMMAND}"
    "CMAKE_PREFIX_PATH=${QT6_INSTALL_PREFIX}" "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=${CMAKE_CXX_FLAGS}")

# ./dev test names a Python that has pytest, NumPy, onnx, ONNX Runtime and PyTorch.
if(NETWRIGHT_PYTHON)
    add_test(NAME test_python COMMAND sh -c
        [[exec "$NETWRIGHT_PYTHON" -B -m pytest --quiet -p no:cacheprovider "$0"]] ${CMAKE_CURRENT_SOURCE_DIR}/python)
    set_tests_properties(test_python PROPERTIES TIMEOUT 600
        ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;QT_QPA_PLATFORM=offscreen")
endif()
