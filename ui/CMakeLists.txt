set(qt_headers <QApplication> <QBoxLayout> <QDialog> <QLabel> <QPainter> <QPushButton> <QTreeView> <QWidget>)
set(qt_headers ${qt_headers} PARENT_SCOPE)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(netwright_ui STATIC ${sources})
set_target_properties(netwright_ui PROPERTIES AUTOMOC ON)
target_link_libraries(netwright_ui PUBLIC netwright::core Qt6::Widgets PRIVATE Qt6::Svg)
target_compile_definitions(netwright_ui PUBLIC QT_NO_KEYWORDS NETWRIGHT_VERSION="${PROJECT_VERSION}")
target_precompile_headers(netwright_ui PRIVATE ${standard_headers} ${qt_headers})

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB embedded CONFIGURE_DEPENDS ${resources}/themes/* ${resources}/icons/*)
qt_add_resources(netwright_ui embedded BASE ${resources} FILES ${embedded})

# Examples are opened like any other model, so they are files beside the program, not embedded in it.
file(GLOB examples CONFIGURE_DEPENDS ${resources}/examples/*)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/netwright/examples)
foreach(example ${examples})
    configure_file(${example} ${PROJECT_BINARY_DIR}/share/netwright/examples/ COPYONLY)
endforeach()
