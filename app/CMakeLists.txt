add_executable(netwright-layout layout_worker.cpp)
target_link_libraries(netwright-layout PRIVATE netwright_dot)

add_executable(netwright-run run_worker.cpp)
target_link_libraries(netwright-run PRIVATE netwright_onnxruntime)

file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
add_executable(netwright main.cpp command.cpp command_line.cpp completion.cpp output.cpp running.cpp run_report.cpp
    sizes.cpp ${commands})
target_link_libraries(netwright PRIVATE netwright_ui CLI11::CLI11 nlohmann_json::nlohmann_json)
target_precompile_headers(netwright PRIVATE ${standard_headers} <nlohmann/json.hpp>)
compile_by_folder(netwright)
optimise_lightly(netwright)
add_dependencies(netwright netwright-layout netwright-run)
