find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# One build serves Python 3.12 and every later one.
file(GLOB sources CONFIGURE_DEPENDS engine/*.cpp)
nanobind_add_module(_engine STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN netwright NOSTRIP ${sources})
set_target_properties(nanobind-static-abi3 PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
set_target_properties(_engine PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/unisolated)
target_link_libraries(_engine PRIVATE netwright_workers)
target_compile_definitions(_engine PRIVATE NETWRIGHT_VERSION="${PROJECT_VERSION}")
compile_by_folder(_engine)

# The package is made up in build/python/netwright, with the program where an installed one would lie.
set(package ${CMAKE_CURRENT_BINARY_DIR}/netwright)
file(MAKE_DIRECTORY ${package}/_program/lib/netwright)
foreach(place bin lib/netwright/bin)
    file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/_program/${place} SYMBOLIC)
endforeach()

file(GLOB modules CONFIGURE_DEPENDS netwright/*.py netwright/py.typed)
add_custom_command(OUTPUT ${package}/__init__.py
    COMMAND ${CMAKE_COMMAND} -E copy ${modules} ${package}
    DEPENDS ${modules} VERBATIM)

set(tools ${CMAKE_CURRENT_SOURCE_DIR}/tools)
add_custom_command(OUTPUT ${package}/_edits.py
    COMMAND Python::Interpreter ${tools}/isolate.py $<TARGET_FILE:_engine> ${package} ${CMAKE_NM}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/netwright/errors.py ${package}
    COMMAND Python::Interpreter ${tools}/write_edits.py ${package}
    DEPENDS _engine tools/isolate.py tools/write_edits.py VERBATIM)
add_custom_target(python_package ALL DEPENDS ${package}/__init__.py ${package}/_edits.py)
add_dependencies(python_package netwright)

set(staged ${CMAKE_CURRENT_BINARY_DIR}/staged)
add_custom_target(wheel
    COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --component program --prefix ${staged}
    COMMAND Python::Interpreter ${tools}/make_wheel.py ${package} ${staged} ${PROJECT_VERSION} ${PROJECT_BINARY_DIR}
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${staged}
    VERBATIM)
add_dependencies(wheel python_package)
