# Copies what the programs in `built` need from the conda `environment` into `home`, with its licence notices.
# The layout is the environment's own, in which each library already looks for the others by a relative path.

cmake_policy(VERSION 3.25...4.3)
cmake_path(ABSOLUTE_PATH home)
set(programs netwright netwright-layout netwright-run)
foreach(program ${programs})
    file(RPATH_SET FILE "${home}/bin/${program}" NEW_RPATH "$ORIGIN/../lib:$ORIGIN/../lib/graphviz")
endforeach()

set(plugins
    platforms/libqxcb.so platforms/libqwayland.so platforms/libqoffscreen.so platformthemes/* platforminputcontexts/*
    wayland-shell-integration/libxdg-shell.so wayland-decoration-client/* iconengines/* imageformats/*)
list(TRANSFORM plugins PREPEND "${environment}/lib/qt6/plugins/")
# ONNX Runtime looks for this one when it starts.
file(GLOB modules ${plugins} "${environment}/lib/libonnxruntime_providers_shared.so")
list(TRANSFORM programs PREPEND "${built}/")
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} MODULES ${modules} RESOLVED_DEPENDENCIES_VAR libraries
    CONFLICTING_DEPENDENCIES_PREFIX spelled_twice
    PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util))[.]so")
foreach(name ${spelled_twice_FILENAMES})
    list(APPEND libraries "${environment}/lib/${name}")
endforeach()

# Two fonts for a system that has none, and the tables of keyboards and of dead keys.
set(data fonts/DejaVuSans.ttf fonts/Inconsolata-Regular.ttf share/X11/xkb share/X11/locale)
list(TRANSFORM data PREPEND "${environment}/")

file(REMOVE_RECURSE "${home}/lib" "${home}/share/licenses")
set(copied)
foreach(path ${libraries} ${modules} ${data})
    cmake_path(NORMAL_PATH path)
    cmake_path(RELATIVE_PATH path BASE_DIRECTORY "${environment}" OUTPUT_VARIABLE place)
    if(place MATCHES "^[.][.]")
        message(FATAL_ERROR "${path} is not from the environment, so the program would not run elsewhere.")
    endif()
    file(REAL_PATH "${path}" real)
    cmake_path(GET place PARENT_PATH folder)
    file(MAKE_DIRECTORY "${home}/${folder}")
    if(IS_DIRECTORY "${real}")
        file(COPY "${real}/" DESTINATION "${home}/${place}")
    else()
        file(COPY_FILE "${real}" "${home}/${place}")
    endif()
    cmake_path(RELATIVE_PATH real BASE_DIRECTORY "${environment}" OUTPUT_VARIABLE origin)
    list(APPEND copied "${place}" "${origin}")
endforeach()

# These are compiled into the programs.
list(APPEND copied include/CLI/CLI.hpp include/nlohmann/json.hpp include/flatbuffers/flatbuffers.h include/onnx/onnx_pb.h)
list(REMOVE_DUPLICATES copied)

# A few packages leave their licence to another that has the same one.
function(notices_of name unpacked result)
    set(patterns "${unpacked}/info/licenses/*" "${unpacked}/info/LICENSE*" "${unpacked}/share/licenses/*/*")
    if(name MATCHES "^lib(gcc|stdcxx|sanitizer)$")
        list(APPEND patterns "${unpacked}/../binutils_impl*/info/licenses/COPYING3")
    elseif(name STREQUAL libfreetype6)
        list(APPEND patterns "${unpacked}/../freetype-*/info/licenses/docs/*")
    endif()
    file(GLOB ${result} ${patterns})
    return(PROPAGATE ${result})
endfunction()

set(index "Netwright comes with these packages, as built by conda-forge. The folder of each name holds its licence.\n")
string(APPEND index "The recipe of each, at https://github.com/conda-forge, says where its source code is.\n")
string(APPEND index "The libraries are linked dynamically, and may be replaced by other builds of them.\n\n")
file(GLOB records "${environment}/conda-meta/*.json")
foreach(record ${records})
    file(READ "${record}" package)
    string(JSON files GET "${package}" files)
    foreach(place ${copied})
        string(FIND "${files}" "\"${place}\"" as_file)
        string(FIND "${files}" "\"${place}/" as_folder)
        if(as_file GREATER -1 OR as_folder GREATER -1)
            foreach(field name version license extracted_package_dir)
                string(JSON ${field} GET "${package}" ${field})
            endforeach()
            notices_of(${name} "${extracted_package_dir}" notices)
            if(NOT notices)
                message(WARNING "${name} came with no licence text, or the conda client's cache has been cleaned.")
            endif()
            file(COPY ${notices} DESTINATION "${home}/share/licenses/${name}")
            string(APPEND index "${name} ${version}: ${license}\n")
            break()
        endif()
    endforeach()
endforeach()
file(WRITE "${home}/share/licenses/README.txt" "${index}")
