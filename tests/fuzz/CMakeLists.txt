add_executable(fuzz-seeds EXCLUDE_FROM_ALL seeds.cpp)
target_link_libraries(fuzz-seeds PRIVATE test_support)
target_precompile_headers(fuzz-seeds REUSE_FROM test_support)

# It links only with the fuzz preset. The others just lint it.
add_executable(fuzz EXCLUDE_FROM_ALL targets.cpp)
target_link_libraries(fuzz PRIVATE netwright::core)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz PROPERTIES AUTOMOC OFF)
