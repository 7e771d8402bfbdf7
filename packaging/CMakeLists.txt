include(CMakePackageConfigHelpers)

# The program keeps to a folder of its own, so that its libraries stay out of other programs' way.
set(home lib/netwright)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS netwright netwright-layout netwright-run DESTINATION ${home}/bin)
install(DIRECTORY ../resources/examples ../resources/lessons DESTINATION ${home}/share/netwright)

install(PROGRAMS launcher.sh DESTINATION bin RENAME netwright)
install(FILES netwright.desktop DESTINATION share/applications)
install(FILES ../resources/icons/netwright.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES netwright.xml DESTINATION share/mime/packages)
install(FILES completion/netwright.bash DESTINATION share/bash-completion/completions RENAME netwright)
install(FILES completion/netwright.zsh DESTINATION share/zsh/site-functions RENAME _netwright)
install(FILES completion/netwright.fish DESTINATION share/fish/vendor_completions.d)

# Libraries from a conda environment are copied in. Those of a distribution are left to it.
if(EXISTS ${QT6_INSTALL_PREFIX}/conda-meta)
    install(FILES qt.conf DESTINATION ${home}/bin)
    install(FILES fonts.conf DESTINATION ${home})
    install(CODE "set(environment [[${QT6_INSTALL_PREFIX}]])
                  set(CMAKE_OBJDUMP [[${CMAKE_OBJDUMP}]])
                  set(built [[${CMAKE_RUNTIME_OUTPUT_DIRECTORY}]])
                  set(home \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${home}\")")
    install(SCRIPT bundle.cmake)
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
install(TARGETS netwright_core EXPORT netwright-targets ARCHIVE DESTINATION lib INCLUDES DESTINATION include/netwright)
install(DIRECTORY ../core DESTINATION include/netwright FILES_MATCHING PATTERN *.h)
install(EXPORT netwright-targets NAMESPACE netwright:: DESTINATION lib/cmake/netwright)
write_basic_package_version_file(netwright-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES netwright-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/netwright-config-version.cmake
    DESTINATION lib/cmake/netwright)

set(CPACK_GENERATOR TGZ)
string(TOLOWER netwright-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_PACKAGE_FILE_NAME)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};Netwright;program;/")
include(CPack)
