set(qt_headers <QApplication> <QBoxLayout> <QDialog> <QLabel> <QPainter> <QPushButton> <QTreeView> <QWidget>)
set(qt_headers ${qt_headers} PARENT_SCOPE)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(netwright_ui STATIC ${sources})
set_target_properties(netwright_ui PROPERTIES AUTOMOC ON)
target_link_libraries(netwright_ui PUBLIC netwright_workers Qt6::Widgets PRIVATE Qt6::Svg)
target_compile_definitions(netwright_ui PUBLIC QT_NO_KEYWORDS NETWRIGHT_VERSION="${PROJECT_VERSION}")
target_precompile_headers(netwright_ui PRIVATE ${standard_headers} ${qt_headers})
compile_by_folder(netwright_ui)
optimise_lightly(netwright_ui)

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB embedded CONFIGURE_DEPENDS ${resources}/themes/* ${resources}/icons/* ${resources}/handout/*)
qt_add_resources(netwright_ui embedded BASE ${resources} FILES ${embedded})

# Examples and lessons are opened like any other file, so they lie beside the program and are not embedded in it.
foreach(kind examples lessons)
    file(GLOB files CONFIGURE_DEPENDS ${resources}/${kind}/*)
    file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/share/netwright/${kind})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/netwright/${kind})
    foreach(file ${files})
        configure_file(${file} ${PROJECT_BINARY_DIR}/share/netwright/${kind}/ COPYONLY)
    endforeach()
endforeach()

# Help shows the manual from there too.
foreach(name docs README.md CHANGELOG.md)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${PROJECT_BINARY_DIR}/share/netwright/${name} SYMBOLIC)
endforeach()
